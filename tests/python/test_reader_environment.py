"""A fault of the environment is no damage: it gets one line with its cure, and --skip-bad drops no file for it."""

import errno
import os
import re
import tomllib

import pytest

from harness import ROOT, run
from input_files import write
from orthant.environment import LEAST_VERSIONS, environment_fault

FAILING_OPEN = """
import sys
def fail(event, arguments):
    if event == "open" and str(arguments[0]).endswith("b.ttree"):
        raise {}
sys.addaudithook(fail)
"""
FAULTS = {
    "missing uproot": ("import sys; sys.modules['uproot'] = None", "'uproot' is missing.*pip install 'uproot>=5.7.8'"),
    "missing pyarrow": ("import sys; sys.modules['pyarrow'] = None", "'pyarrow' is .*pip install"),
    "old uproot": ("import uproot; uproot.__version__ = '5.7.7'", "uproot 5.7.7 is too old.*pip install"),
    "memory": (FAILING_OPEN.format("MemoryError"), "out of memory.*ulimit -v"),
    "permission": (FAILING_OPEN.format(f"OSError({errno.EACCES}, '')"), "b.ttree.*Permission denied; get the"),
    "open files": (FAILING_OPEN.format(f"OSError({errno.EMFILE}, '')"), "ulimit -n"),
    "disk": (FAILING_OPEN.format(f"ValueError() from OSError({errno.EIO}, '')"), "check the disk"),
}


@pytest.mark.parametrize(("prelude", "cure"), FAULTS.values(), ids=FAULTS)
def test_no_file_is_skipped_for_it(tmp_path, prelude, cure):
    (tmp_path / "sitecustomize.py").write_text(prelude)
    env = {"PYTHONPATH": os.pathsep.join([str(tmp_path), os.environ.get("PYTHONPATH", "")])}
    files = write(tmp_path / "a.parquet", {"x": [1]}), write(tmp_path / "b.ttree", {"x": [2]})
    (line,) = run("build", tmp_path / "dataset", *files, "--skip-bad", env=env, status=1).stderr.splitlines()
    assert re.search(cure, line) and "damaged" not in line
    assert not (tmp_path / "dataset").exists()


def test_what_a_damaged_file_causes_is_no_fault_of_the_environment():
    for error in (OSError(errno.EINVAL, "Invalid argument"), OSError("Couldn't deserialize thrift"), KeyError("x")):
        assert environment_fault(error) is None
    assert environment_fault(OSError("Memory mapping file failed: Cannot allocate memory")).no_memory


def test_the_least_versions_are_those_of_the_package():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    required = {*project["dependencies"], *project["optional-dependencies"]["cluster"]}
    assert {f"{name}>={version}" for name, version in LEAST_VERSIONS.items()} <= required
