"""Results of every kind keep to --memory together, and spilling changes no answer."""

import subprocess
import time

import numpy as np
import pytest

from harness import BINARY, build, environment, query, run

ROWS = 400_000

# Each takes some 100 MB or more if nothing spills.
LARGE = {
    "a column of strings": "select('s', name=name)",
    "string keys": "count('c', by=name)",
    "top with strings": f"top('t', {ROWS // 2}, x, name=name)",
    "many selections": "for i in range(1200):\n    if n % 60 == i % 60:\n        select(f's{i}', n=n)",
    "many quantiles": "for i in range(1200):\n    if n % 60 == i % 60:\n        quantiles(f'q{i}', x + i, [0.5])",
    "many groups": "for i in range(200):\n    if n % 50 == i % 50:\n        stats(f'g{i}', n, by=n)",
    "many histograms": "for i in range(400):\n    if n % 99 == 0:\n        hist(f'h{i}', x, (20000, 0, 1 + i))",
}


@pytest.fixture(scope="module")
def dataset(tmp_path_factory):
    names = [f"/store/data/{'Run2016' * 10}/{n:012}.root" for n in range(ROWS)]
    columns = {"n": np.arange(ROWS), "x": np.random.default_rng(1).random(ROWS), "name": names}
    return build(tmp_path_factory.mktemp("memory"), columns)


def private_megabytes(pid):
    with open(f"/proc/{pid}/status") as status:
        return next((int(line.split()[1]) for line in status if line.startswith("RssAnon")), 0) / 1024


def watched(dataset, code, tmp_path, *options):
    """The readable results, and the most private memory that the command is seen to hold. It has few descriptors."""
    command = ["prlimit", "--nofile=64", BINARY, "query", dataset, "-e", code, "--threads", "2", *options]
    # AddressSanitizer, if it is built in, must not hold on to freed memory.
    extra = {"TMPDIR": str(tmp_path), "ASAN_OPTIONS": "quarantine_size_mb=0"}
    peak = 0
    with open(tmp_path / "out", "w") as out, subprocess.Popen(command, env=environment(extra), stdout=out) as process:
        while process.poll() is None:
            peak = max(peak, private_megabytes(process.pid))
            time.sleep(0.002)
    assert process.returncode == 0
    return (tmp_path / "out").read_text().rpartition("Read ")[0], peak


@pytest.mark.parametrize("case", LARGE)
def test_results_keep_to_the_memory(dataset, tmp_path, case):
    whole, unbounded = watched(dataset, LARGE[case], tmp_path)
    spilled, bounded = watched(dataset, LARGE[case], tmp_path, "--memory", "8M")
    assert spilled == whole
    assert bounded < 40 < unbounded
    assert [path.name for path in tmp_path.iterdir()] == ["out"]


def test_every_spilled_value_is_the_same(dataset):
    code = """
if n % 10 == 0:
    select("s", name=name, both=[name, "b"])
    count("c", by=(n % 3, name))
    top("t", 2, x, name=name, by=n // 100)
    for i in range(40):
        quantiles(f"q{i}", x + i, [0.1, 0.9], by=n % 70)
"""
    assert query(dataset, code, "--memory", "1K")["results"] == query(dataset, code)["results"]


def test_a_small_query_needs_no_temporary_file(dataset, tmp_path):
    query(
        dataset,
        "hist('h', x, (9, 0, 1), by=n % 3)",
        "--memory",
        "1K",
        "--threads",
        2,
        env={"TMPDIR": str(tmp_path / "gone")},
    )


@pytest.mark.parametrize("case", ["string keys", "many selections", "many histograms"])
def test_with_nowhere_to_spill_the_cure_is_named(dataset, tmp_path, case):
    done = run("query", dataset, "-e", LARGE[case], "--memory", "1M", env={"TMPDIR": str(tmp_path / "gone")}, status=1)
    assert "set TMPDIR" in done.stderr
