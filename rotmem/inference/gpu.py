"""The NVIDIA GPUs of this machine, asked of nvidia-smi because torch takes seconds to import."""

import csv
import os
import subprocess
from dataclasses import dataclass

QUERY = "--query-gpu=index,uuid,name,memory.free,memory.total"
EMBEDDER_MIB = 1536


@dataclass(frozen=True)
class Gpu:
    name: str
    free_mib: int
    total_mib: int


def gpus() -> list[Gpu]:
    """The GPUs that report their memory, as CUDA_VISIBLE_DEVICES selects and orders them."""
    command = ["nvidia-smi", QUERY, "--format=csv,noheader,nounits"]
    try:
        listing = subprocess.run(command, capture_output=True, text=True, timeout=20, check=True)
    except OSError, subprocess.SubprocessError:
        return []
    rows = [
        row
        for row in csv.reader(listing.stdout.splitlines(), skipinitialspace=True)
        if len(row) == 5 and row[3].isdigit() and row[4].isdigit()
    ]
    if (visible := os.environ.get("CUDA_VISIBLE_DEVICES")) is not None:
        wanted = visible.replace(",", " ").split()
        rows = [row for key in wanted for row in rows if row[0] == key or row[1].startswith(key)]
    return [Gpu(name, int(free), int(total)) for _, _, name, free, total in rows]


def has_room_for_embedder() -> bool:
    """A model server that was started first may hold nearly all of the GPU."""
    return any(gpu.free_mib >= EMBEDDER_MIB for gpu in gpus()[:1])
