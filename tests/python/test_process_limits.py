"""Open datasets share one process: its limit on descriptors, and its forks. A fault of the process is not damage."""

import errno
import subprocess
import sys

import numpy as np
import pytest

from harness import build, environment, query, run
from servers import Orthant

SCAN = "total('t', x * x)"

MANY_DATASETS = """
import resource, sys, orthant
resource.setrlimit(resource.RLIMIT_NOFILE, (256, 256))
datasets = [orthant.open(sys.argv[1]) for _ in range(16)]
print(*{round(dataset.query(sys.argv[2])["t"].sum, 3) for dataset in datasets})
"""

FORKS = """
import os, sys, orthant
dataset = orthant.open(sys.argv[1])
dataset.query("if i < 10: total('t', x * x)")
children = []
for number in range(3):
    if not (child := os.fork()):
        if number:
            os.write(1, f"{dataset.query(sys.argv[2])['t'].sum:.3f}\\n".encode())
        del dataset
        sys.exit()
    children.append(child)
assert [os.waitpid(child, 0)[1] for child in children] == [0, 0, 0]
print(f"{dataset.query(sys.argv[2])['t'].sum:.3f}")
"""


@pytest.fixture(scope="module")
def many_packs(tmp_path_factory):
    columns = {"x": np.random.default_rng(0).random(600_000), "i": np.arange(600_000)}
    dataset = build(tmp_path_factory.mktemp("packs"), columns, "--leaf-size", 256, "--pack-size", "64K")
    assert len(list(dataset.glob("*.pack"))) > 64
    return dataset


@pytest.fixture(scope="module")
def expected(many_packs):
    return pytest.approx(query(many_packs, SCAN)["results"]["t"]["sum"], abs=1e-3)


def sums(program, dataset, env=None):
    command = [sys.executable, "-c", program, str(dataset), SCAN]
    done = subprocess.run(command, env=environment(env), capture_output=True, text=True, timeout=120, check=False)
    assert done.returncode == 0, done.stderr
    return [float(word) for word in done.stdout.split()]


def test_open_datasets_share_one_bound_on_files(many_packs, expected):
    assert sums(MANY_DATASETS, many_packs) == [expected]


@pytest.mark.parametrize("cache_size", ["0", "1G"])
def test_open_datasets_share_one_bound_on_connections(many_packs, expected, cache_size):
    with Orthant(many_packs.parent) as server:
        assert sums(MANY_DATASETS, f"{server.url}/dataset", {"ORTHANT_CACHE_SIZE": cache_size}) == [expected]


def test_forked_children_and_their_parent_read_one_open_dataset(many_packs, expected, place):
    run("copy", many_packs, f"{place}/d")
    assert sums(FORKS, f"{place}/d") == [expected] * 3


@pytest.mark.parametrize(
    ("number", "cure"), [(errno.EACCES, "ask its owner"), (errno.EMFILE, "ulimit -n"), (errno.ENOMEM, "free some")]
)
@pytest.mark.parametrize("kind", ["pack", "index"])
def test_verify_takes_no_fault_of_the_environment_for_damage(many_packs, faults, number, cure, kind):
    done = run("verify", many_packs, env=faults(many_packs, at=f"open *.{kind}*", kind=number), status=1)
    assert not done.stdout and "damage" not in done.stderr
    assert cure in done.stderr and done.stderr.count("\n") == 1


@pytest.mark.parametrize("package", ["cryptography", "distributed"])
def test_a_cluster_names_the_package_that_it_lacks(tmp_path, package):
    (tmp_path / f"{package}.py").write_text(f"raise ModuleNotFoundError('hidden', name='{package}')")
    env = {"PYTHONPATH": f"{tmp_path}:{environment().get('PYTHONPATH', '')}", "XDG_STATE_HOME": str(tmp_path / "keys")}
    options = ["--local", 1, "--cache", tmp_path / "disk", "--cache-size", "1M"]
    message = run("cluster", "start", tmp_path / "state", *options, env=env, status=1).stderr
    assert f"pip install '{package}>=" in message and message.count("\n") == 1 and not (tmp_path / "keys").exists()
