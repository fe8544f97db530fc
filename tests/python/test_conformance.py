"""The conformance suites, through the command."""

import subprocess
import sys

import pytest

from harness import environment
from suites import CHECK, need_data

CONFIGURATIONS = {
    "default": ([], {}),
    "small leaves": (["--build-args=--leaf-size 64"], {}),
    "one thread, no pruning": (["--query-args=--threads 1 --no-prune"], {}),
    "baseline": ([], {"ORTHANT_ISA": "baseline"}),
}

ORDERS = {order: ([f"--build-args=--order {order} --leaf-size 300"], {}) for order in ("hilbert", "row-major")}
SUITES = {
    "events": (["events.toml"], CONFIGURATIONS),
    "event traps": (["traps.toml", "-k", "^events"], CONFIGURATIONS),
    "grids": (["grids.toml"], CONFIGURATIONS | ORDERS),
    "grid traps": (["traps.toml", "-k", "^(?!events)"], CONFIGURATIONS | ORDERS),
    "event inputs": (["inputs.toml", "-k", "^events"], CONFIGURATIONS),
    "grid inputs": (["inputs.toml", "-k", "^grids"], CONFIGURATIONS),
}

# Reading ROOT files takes nearly all the time, and no configuration changes what the reader is asked or answers.
REPLAYING_PYTHON = """#!/bin/sh -e
cd "$(dirname "$0")"
cat > request
answer=$(sha256sum < request | cut -c1-32)
[ -f "$answer" ] || { "$REAL_PYTHON" "$@" < request > partial; mv partial "$answer"; }
exec cat "$answer"
"""


@pytest.mark.parametrize(("suite", "configurations"), SUITES.values(), ids=SUITES)
def test_suite_in_every_configuration(request, tmp_path, suite, configurations):
    need_data(request, suite[0])
    reads_events = suite[-1] in ("events.toml", "^events")
    python = tmp_path / "python"
    python.write_text(REPLAYING_PYTHON)
    python.chmod(0o755)
    for name, (options, settings) in configurations.items():
        command = [*CHECK, *suite, *options]
        replaying = {"ORTHANT_PYTHON": str(python), "REAL_PYTHON": sys.executable} if reads_events else {}
        env = environment(replaying | settings)
        env.pop("HDF5_PLUGIN_PATH", None)  # importing netCDF4 sets it, and a user's shell does not
        done = subprocess.run(command, env=env, capture_output=True, text=True, check=False)
        assert done.returncode == 0, f"{name}:\n{done.stdout}{done.stderr}"
