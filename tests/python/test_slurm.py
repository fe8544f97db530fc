"""A real Slurm cluster of four nodes, each with its own disk, and an origin behind HTTP.

ORTHANT_FULL_TESTS=1 runs 30 mixtures of failures and the conformance suites; ORTHANT_SEEDS=A:B chooses the mixtures.
"""

import contextlib
import os
import random
import shutil
import signal
import subprocess
import time

import numpy as np
import pytest

from clusters import Cluster, Slurm, assert_same, wait_for
from harness import FULL, build, environment, query, run
from suites import CHECK, need_data

SEEDS = range(*map(int, os.environ.get("ORTHANT_SEEDS", "30" if FULL else "2").split(":")))
TASKS, TASK_ROWS = 80, 4096
EVERYTHING = """hist('h', x, (20, -3, 3), by=n % 3); stats('s', y); quantiles('q', x, [0.5]); top('t', 5, y, n=n)
if x > 3: select('rows', n=n, y=y)"""
MISHAPS = ["killed", "returns", "wiped", "corrupted", "added", "front end", "second job"]
needs_full = pytest.mark.skipif(not FULL, reason="needs ORTHANT_FULL_TESTS=1")


@pytest.fixture
def slurm():
    if not Slurm.can_run():
        pytest.skip("needs Slurm, and root's right to make namespaces")
    with Slurm() as running:
        yield running


@pytest.fixture
def cluster(slurm, tmp_path):
    with Cluster(tmp_path, prefix=slurm.prefix) as made:
        yield made


@pytest.fixture(scope="module")
def events(tmp_path_factory):
    rng, rows = np.random.default_rng(7), TASKS * TASK_ROWS
    columns = {"n": np.arange(rows), "x": rng.normal(size=rows), "y": rng.random(rows)}
    return build(tmp_path_factory.mktemp("events"), columns, "--leaf-size", 1024, "--pack-size", "128K")


def start(cluster, slurm, cache_size="64M", task_size=TASK_ROWS):
    options = ["--threads", 1, "--timeout", "6s", "--task-size", task_size]
    nodes = cluster.start("--slurm", "--nodes", 4, "--cache", slurm.local, "--cache-size", cache_size, *options)
    assert [node["name"] for node in nodes] == [f"{name}/0" for name in Slurm.NODES]


def assert_warm(scan):
    assert scan["bytes_origin"] == 0 and scan["bytes_local"] >= 0.95 * (scan["bytes_local"] + scan["bytes_peer"]) > 0


def spoil(disk, rng):
    for path in disk.rglob("*"):
        if path.is_file() and (data := bytearray(path.read_bytes())) and rng.random() < 0.7:
            for _ in range(1 + len(data) // 20000):
                data[rng.randrange(len(data))] ^= 0x55
            path.write_bytes(data[: rng.randrange(len(data))] if rng.random() < 0.2 else data)


def tasks_run(cluster):
    return {(name, node["process"], node["server"]): node["tasks"] for name, node in cluster.nodes().items()}


def await_nodes(cluster, count):
    wait_for(lambda: len(cluster.nodes()) == count, f"{count} nodes", 2)


def run_with_mishaps(cluster, slurm, url, expected, seed):
    """Every mishap comes once in two seeds. The front end is held while they are staged, so that the job lasts."""
    rng = random.Random(seed)
    mishaps = random.Random(seed // 2).sample(MISHAPS, len(MISHAPS))[seed % 2 :: 2]
    nodes = dict(zip([m for m in mishaps if m in MISHAPS[:5]], rng.sample(Slurm.NODES, 4), strict=False))
    if "added" in nodes:
        slurm.do("kill-node", nodes["added"])
        shutil.rmtree(slurm.disk(nodes["added"]) / "0")
    process, job = cluster.begin_and_hold(url, EVERYTHING, commits=rng.randint(1, 6))
    for mishap, node in nodes.items():
        if mishap != "added":
            slurm.do("kill-node", node)
        if mishap == "wiped":
            shutil.rmtree(slurm.disk(node) / "0")
        if mishap == "corrupted":
            spoil(slurm.disk(node), rng)
    second = cluster.begin(url, EVERYTHING) if "second job" in mishaps else None
    if is_early := rng.random() < 0.5 and "front end" not in mishaps:
        process.send_signal(signal.SIGCONT)
    for mishap, node in nodes.items():
        if mishap != "killed":
            slurm.do("start-node", node)
    if not is_early:
        await_nodes(cluster, 4 - ("killed" in nodes))
    if "front end" in mishaps:
        process.kill()
        process.wait()
        left = TASKS - len(cluster.committed_tasks(job))
        before = not second and tasks_run(cluster)
        answer = cluster.ask("resume", job)
        if before and (after := tasks_run(cluster)).keys() == before.keys():
            assert sum(after.values()) - sum(before.values()) <= left + answer["scan"]["tasks_rerun"]
    else:
        process.send_signal(signal.SIGCONT)
        answer = cluster.answer(process)
    assert_same(expected, answer["results"])
    assert cluster.committed_tasks(job) == list(range(TASKS))
    if second:
        assert_same(expected, cluster.answer(second)["results"])
    if "killed" in nodes:
        slurm.do("start-node", nodes["killed"])
    print(seed, mishaps, answer["scan"], flush=True)


def test_the_answer_is_exact_whatever_fails(cluster, slurm, events):
    url, expected = slurm.serve(events.parent) + events.name, query(events, EVERYTHING)["results"]
    start(cluster, slurm)
    cold, warm = (cluster.query(url, EVERYTHING) for _ in range(2))
    assert_same(expected, warm["results"])
    assert cold["scan"]["bytes_origin"] > 0.9 * sum(pack.stat().st_size for pack in events.glob("*.pack"))
    assert_warm(warm["scan"])
    for seed in SEEDS:
        if seed != SEEDS[0]:
            await_nodes(cluster, 4)
        run_with_mishaps(cluster, slurm, url, expected, seed)


@needs_full
def test_disks_outlast_the_cluster_and_keep_to_their_size(cluster, slurm, events):
    url, expected = slurm.serve(events.parent) + events.name, query(events, EVERYTHING)["results"]
    start(cluster, slurm)
    cluster.query(url, EVERYTHING)
    cluster.stop()
    start(cluster, slurm)
    assert_warm(scan := cluster.query(url, EVERYTHING)["scan"])
    print(scan)
    cluster.stop()

    size = sum(pack.stat().st_size for pack in events.glob("*.pack")) // 16  # a quarter, on all four together
    start(cluster, slurm, size)
    for _ in range(2):
        process, largest = cluster.begin(url, EVERYTHING), 0
        while process.poll() is None:
            largest = max(largest, *(bytes_under(slurm.disk(node)) for node in Slurm.NODES))
        answer = cluster.answer(process)
        assert_same(expected, answer["results"])
        assert size / 4 < largest <= size and answer["scan"]["bytes_origin"] > 2 * 4 * size


@needs_full
def test_workers_get_whole_nodes_also_from_within_a_job(cluster, slurm):
    cluster.prefix += ["salloc", "--nodes=1", "--ntasks=1", "env", "SLURM_EXPORT_ENV=NONE"]
    nodes = cluster.start("--slurm", "--nodes", 2, "--cache", slurm.local, "--cache-size", "1M")
    cluster.prefix = slurm.prefix
    assert [node["threads"] for node in nodes] == [2, 2]
    asked = [*slurm.prefix, "squeue", "--name=orthant", "--noheader", "--format=%C %m"]
    assert subprocess.check_output(asked, text=True).splitlines() == ["2 0"] * 2
    cluster.stop()
    wait_for(lambda: not subprocess.check_output(asked), "the nodes to be given back", 0.2)

    options = ["--slurm", "--nodes", 1, "--cache", slurm.local, "--cache-size", "1M", "--slurm-option=--mem-per-cpu=9"]
    waiting = cluster.spawn("cluster", "start", cluster.state, *options, "--slurm-option=--begin=now+1hour")
    wait_for(lambda: subprocess.check_output(asked), "a job in the queue", 0.2)
    waiting.send_signal(signal.SIGINT)
    cluster.finish(waiting, status=1)
    wait_for(lambda: not subprocess.check_output(asked), "the job to leave the queue", 0.2)


@needs_full
def test_commands_that_write_commit_once_when_a_node_dies(cluster, slurm, events, tmp_path):
    def losing(node, *words):
        process = cluster.spawn(*words, "--cluster", cluster.state)
        wait_for(lambda: process.poll() is not None or any(cluster.state.glob("*.commit")), "a commit")
        slurm.do("kill-node", node)
        cluster.finish(process)

    files, near, far = [events.parent / "events.parquet"] * 16, tmp_path / "near", tmp_path / "far"
    start(cluster, slurm)
    losing("n1", "build", far, *files, "--repeat", "--leaf-size", 1024)
    losing("n2", "abstract", far, "tags", "--index", "x")
    run("build", near, *files, "--repeat", "--leaf-size", 1024)
    run("abstract", near, "tags", "--index", "x")
    assert run("info", far, "--json").stdout == run("info", near, "--json").stdout
    expected, answer = (query(dataset, "if x > 4: select('rows', n=n, y=y)") for dataset in (near, far))
    assert answer["results"] == expected["results"] and answer["scan"]["leaves_read"] == expected["scan"]["leaves_read"]


def bytes_under(folder):
    """Of the files that are there both before and after the count, and so all at one time."""
    sizes = {}
    for path in folder.rglob("*"):
        with contextlib.suppress(FileNotFoundError):
            sizes[path] = path.stat().st_size * path.is_file()
    time.sleep(0.02)
    return sum(size for path, size in sizes.items() if path.exists())


@needs_full
@pytest.mark.parametrize("suite", ["events.toml", "grids.toml", "traps.toml"])
def test_conformance(request, cluster, slurm, tmp_path, suite):
    need_data(request, suite)
    (served := tmp_path / "served").mkdir()
    places = ["--dataset", f"{served}/{{name}}", "--read-from", slurm.serve(served) + "{name}"]
    start(cluster, slurm, "1G", 1 << (16 if suite == "grids.toml" else 8))
    options = [
        "--build-args=--leaf-size 128" * (suite != "grids.toml"),
        f"--query-args=--cluster {cluster.state}",
    ]
    command = [
        *slurm.prefix,
        *CHECK,
        suite,
        *places,
        *filter(None, options),
    ]
    done = subprocess.run(command, env=environment(cluster.env), capture_output=True, text=True, check=False)
    print(done.stdout[-200:])
    assert done.returncode == 0, done.stdout + done.stderr
    assert sum(node["tasks"] for node in cluster.nodes().values()) > 20
