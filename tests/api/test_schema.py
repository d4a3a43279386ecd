"""schemathesis against every route: no request is answered with a server error.

SCHEMA_EXAMPLES=100 pytest tests/api/test_schema.py  # a larger run
"""

import os
import subprocess
import sys
from pathlib import Path

from tests.running import PENS

EXAMPLES = os.environ.get("SCHEMA_EXAMPLES")
HOOKS = Path(__file__).with_name("schema_hooks.py")


def test_no_request_gets_a_500(make_daemon, tmp_path):
    daemon = make_daemon().up()  # its own, as the run erases things
    with daemon.client() as client:
        client.ingest(PENS)
        solve_id = client.solve("What is 6 times 7?").id
    hooks = {"SCHEMATHESIS_HOOKS": str(HOOKS), "SOLVE_ID": solve_id}
    options = {
        "header": f"Authorization: Bearer {daemon.key}",
        "checks": "not_a_server_error",
        "exclude-path": "/v1/reembed",  # it would download whatever model it is told to
        "phases": "coverage,fuzzing,stateful" if EXAMPLES else "fuzzing",
        "max-examples": EXAMPLES or 5,
        "seed": 1,
        "request-timeout": 120,
        "generation-database": "none",
        "suppress-health-check": "all",
    }
    command = [sys.executable, "-m", "schemathesis.cli", "run", f"{daemon.url}/openapi.json"]
    command += [f"--{name}={value}" for name, value in options.items()]
    done = subprocess.run(
        command, capture_output=True, text=True, cwd=tmp_path, env=os.environ | hooks
    )
    print(done.stdout)
    assert done.returncode == 0, done.stderr
    assert '"level": "error"' not in (daemon.home.logs / "rotmem.log").read_text()
