"""The versions of the embedded database. Nothing is started or changed."""

import re
import subprocess
from pathlib import Path

from rotmem.errors import DatabaseDown
from rotmem.store.database import Row
from rotmem.store.embedded import binary, unprivileged


def embedded() -> Row:
    program = Path(binary("postgres"))
    command = unprivileged([str(program), "--version"])
    done = subprocess.run(command, capture_output=True, text=True, cwd="/")
    if done.returncode:
        cause = " ".join(done.stderr.split())
        raise DatabaseDown(f"The embedded Postgres does not run here ({cause}): set database.url.")
    controls = (path.read_text("utf-8") for path in program.parents[1].rglob("vector.control"))
    vector = re.search(r"default_version = '(.+)'", "".join(controls))
    return {"postgres": done.stdout.split()[2], "pgvector": vector and vector[1]}
