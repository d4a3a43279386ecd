import asyncio
import json
import os
import signal
import subprocess
import sys
from pathlib import Path

import psutil
import pytest

from rotmem.config import ModelSettings
from rotmem.errors import ModelDown
from rotmem.inference import Gpu, gpus, open_model
from tests.inference.driving import collect, started, until
from tests.scripted import ANSWER

pytestmark = pytest.mark.anyio
ROOT = Path(__file__).parents[2]


class Machine:
    """A folder that plays a machine with a GPU and vLLM."""

    def __init__(self, folder):
        self.folder = folder
        self.show_gpus("0, GPU-aa, Big Card, 12000, 24000")
        (cli := folder / "vllm/entrypoints/cli").mkdir(parents=True)
        (folder / "vllm/__init__.py").touch()
        (cli / "main.py").write_text("from tests.inference.stand_in import main\nmain()")
        (folder / "runs").touch()

    def show_gpus(self, listing):
        (self.folder / "nvidia-smi").write_text(f"#!/bin/sh\necho '{listing}'")
        (self.folder / "nvidia-smi").chmod(0o755)

    def runs(self):
        return [json.loads(line) for line in (self.folder / "runs").read_text().splitlines()]

    def alive(self):
        return [pid for run in self.runs() for pid in run["pids"] if is_alive(pid)]


def is_alive(pid):
    try:
        return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


@pytest.fixture
def machine(tmp_path, monkeypatch):
    machine = Machine(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setenv("PATH", str(tmp_path), prepend=os.pathsep)
    monkeypatch.setenv("PYTHONPATH", f"{tmp_path}{os.pathsep}{ROOT}")
    monkeypatch.setenv("STAND_IN_FOLDER", str(tmp_path))
    monkeypatch.delenv("CUDA_VISIBLE_DEVICES", raising=False)
    return machine


def test_gpus_are_those_that_cuda_would_see(machine, monkeypatch):
    machine.show_gpus("0, GPU-aa, A, 1, 2\n1, GPU-bb, B, 3, 4\n2, GPU-cc, C, [N/A], [N/A]")
    assert gpus() == [Gpu("A", 1, 2), Gpu("B", 3, 4)]
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "GPU-b,0")
    assert gpus() == [Gpu("B", 3, 4), Gpu("A", 1, 2)]
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
    assert gpus() == []
    assert open_model(ModelSettings(), machine.folder).kind == "transformers"


async def test_the_child_serves_on_loopback_and_stops_with_the_model(machine):
    async with started(machine.folder, vllm_args=["--max-model-len", "4096"]) as model:
        assert (model.kind, model.name) == ("vllm", "Qwen/Qwen3-4B")
        assert (await model.ping()).ready
        assert (await collect(model)).text == ANSWER
    (run,) = machine.runs()
    command = " ".join(run["arguments"])
    assert "--gpu-memory-utilization 0.436 --max-model-len 4096" in command
    assert "--host 127.0.0.1" in command and run["usage_stats_off"] == "1"
    await until(lambda: not machine.alive())


@pytest.mark.parametrize("victim", [0, 1], ids=["reaper", "server"])
async def test_a_child_that_dies_is_replaced(machine, victim):
    async with started(machine.folder) as model:
        os.kill(machine.runs()[0]["pids"][victim], signal.SIGKILL)
        await until(lambda: len(machine.runs()) == 2)
        assert machine.alive() == machine.runs()[1]["pids"]
        async with asyncio.timeout(20):
            while not (info := await model.ping()).ready:
                assert "being restarted" in info.detail
                await asyncio.sleep(0.05)
        assert (await collect(model)).text == ANSWER


async def test_a_failed_restart_is_reported_and_tried_again(machine):
    async with started(machine.folder) as model:
        (machine.folder / "last-words").write_text("OSError: no space left")
        os.kill(machine.runs()[0]["pids"][1], signal.SIGKILL)
        async with asyncio.timeout(20):
            while "no space left" not in (await model.info()).detail:
                await asyncio.sleep(0.05)
            (machine.folder / "last-words").unlink()
            while not (await model.info()).ready:
                await asyncio.sleep(0.05)


async def test_nothing_outlives_a_killed_daemon(machine):
    code = (
        "import asyncio, pathlib, sys; from tests.inference.driving import started\n"
        "async def main():\n"
        "    async with started(pathlib.Path(sys.argv[1])): await asyncio.sleep(60)\n"
        "asyncio.run(main())"
    )
    with subprocess.Popen([sys.executable, "-c", code, machine.folder]) as daemon:
        try:
            await until(lambda: len(machine.alive()) == 3)
        finally:
            daemon.kill()
    await until(lambda: not machine.alive())


async def test_a_start_that_is_given_up_leaves_nothing(machine):
    (machine.folder / "never-ready").touch()
    starting = asyncio.create_task(open_model(ModelSettings(), machine.folder).start())
    await until(machine.runs)
    starting.cancel()
    await until(lambda: starting.done() and not machine.alive())


@pytest.mark.parametrize(
    ("words", "said"),
    [
        ("ValueError: Free memory on device is low", "too little free memory.*12,000 of 24,000"),
        ("vllm: error: unrecognized arguments: --x", r"unrecognized arguments.*vllm\.log"),
    ],
)
async def test_a_failed_start_names_its_cause(machine, words, said):
    (machine.folder / "last-words").write_text(f"{words}\nRuntimeError: the engine failed")
    with pytest.raises(ModelDown, match=said):
        await open_model(ModelSettings(), machine.folder).start()
    assert words in (machine.folder / "vllm.log").read_text()
    await until(lambda: not machine.alive())


async def test_a_full_gpu_is_refused_before_any_start(machine):
    machine.show_gpus("0, GPU-aa, Big Card, 900, 24000")
    with pytest.raises(ModelDown, match=r"too little free memory.*900 of 24,000 MiB"):
        await open_model(ModelSettings(), machine.folder).start()
    assert machine.runs() == []
