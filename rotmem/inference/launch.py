"""One run of the vLLM child: its command line, its log, its end and why it failed."""

import logging
import os
import re
import signal
import subprocess
import sys
import threading
from collections import deque
from collections.abc import Sequence
from contextlib import suppress
from logging.handlers import RotatingFileHandler
from pathlib import Path

from rotmem import reaper
from rotmem.errors import ModelDown
from rotmem.inference.gpu import EMBEDDER_MIB, Gpu

LEAST_MIB = 2048
LOG_BYTES = 10 * 2**20

_NO_MEMORY = re.compile(
    r"Error.*(Free memory on device|No available memory|out of memory|available KV cache memory)"
)
_ERROR = re.compile(r"\b\w*(?:Error|Exception|error): .+")


def memory_arguments(gpu: Gpu, given: Sequence[str]) -> list[str]:
    """vLLM's share of the GPU, unless the user gave one. Its default wants an idle GPU."""
    if any(arg.replace("_", "-").startswith("--gpu-memory-utilization") for arg in given):
        return []
    if gpu.free_mib < EMBEDDER_MIB + LEAST_MIB:
        raise _no_memory(gpu)
    share = min(0.9, (gpu.free_mib - EMBEDDER_MIB) / gpu.total_mib)
    return ["--gpu-memory-utilization", f"{share:.3f}"]


class Launch:
    def __init__(self, arguments: Sequence[str], api_key: str, gpu: Gpu, log: Path) -> None:
        self._gpu = gpu
        self._log = log
        self._tail: deque[str] = deque(maxlen=500)
        log.parent.mkdir(parents=True, exist_ok=True)
        file = RotatingFileHandler(log, maxBytes=LOG_BYTES, backupCount=2, encoding="utf-8")
        vllm = [sys.executable, "-P", "-m", "vllm.entrypoints.cli.main", "serve", *arguments]
        environment = {
            "VLLM_HOST_IP": "127.0.0.1",
            **os.environ,
            "VLLM_NO_USAGE_STATS": "1",
            "VLLM_API_KEY": api_key,
            "PYTHONUNBUFFERED": "1",
            # vLLM compiles kernels with programs of its own environment, which may not be active.
            "PATH": os.pathsep.join([str(Path(sys.executable).parent), *os.get_exec_path()]),
        }
        self._process = subprocess.Popen(
            reaper.command(vllm),
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
            errors="replace",
            env=environment,
            start_new_session=True,
        )
        self._copier = threading.Thread(target=self._copy_output, args=[file], daemon=True)
        self._copier.start()

    @property
    def running(self) -> bool:
        return self._process.poll() is None

    def stop(self) -> None:
        self._process.terminate()
        with suppress(subprocess.TimeoutExpired):
            self._process.wait(reaper.GRACE_SECONDS + 1)
        # The reaper does this itself, unless it was the one that was killed.
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(self._process.pid, signal.SIGKILL)
        self._process.wait()
        self._copier.join(1)

    def failure(self) -> ModelDown:
        """Why a child that has been stopped never became ready."""
        lines = list(self._tail)
        if any(map(_NO_MEMORY.search, lines)):
            return _no_memory(self._gpu)
        # The engine's error comes first; the later ones only say that the engine failed.
        errors = (found[0] for found in map(_ERROR.search, lines) if found)
        cause = next(errors, lines[-1] if lines else "it was killed")[:300].rstrip(".")
        return ModelDown(
            f"vLLM did not start ({cause}): see {self._log}, "
            "and check model.name and model.vllm_args."
        )

    def _copy_output(self, file: RotatingFileHandler) -> None:
        assert self._process.stdout
        with self._process.stdout as output:
            for line in filter(None, map(str.rstrip, output)):
                self._tail.append(line[:1000])
                file.handle(logging.makeLogRecord({"msg": line}))
                if "%|" in line:  # a progress bar, as of the download
                    with suppress(OSError):
                        print(line, file=sys.stderr)
        file.close()


def _no_memory(gpu: Gpu) -> ModelDown:
    return ModelDown(
        f"The GPU has too little free memory for the model ({gpu.name}: {gpu.free_mib:,} of "
        f"{gpu.total_mib:,} MiB free): stop what else uses it, choose a smaller model.name, "
        "or put a lower --max-model-len in model.vllm_args."
    )
