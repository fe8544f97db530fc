"""Each limit at its real size, under a cap on memory and CPU time: the work just within it succeeds, and one step past
it is refused with the limit's number."""

import contextlib
import gzip
import json
import resource
import socket
import subprocess

import numpy as np
import pyarrow as pa
import pytest

import grid_inputs
import servers
from harness import BINARY, FULL, environment, run
from input_files import write
from test_limits import EXACT, LIMITS

pytestmark = pytest.mark.skipif(not FULL, reason="needs ORTHANT_FULL_TESTS=1")

GIGABYTES, CPU_SECONDS = 4, 120


def capped(*words):
    caps = ["prlimit", f"--data={GIGABYTES << 30}", f"--cpu={CPU_SECONDS}"]
    command = [*caps, BINARY, *map(str, words), "--threads", "2"]
    return subprocess.run(command, env=environment(), capture_output=True, text=True, check=False)


def check(attempt, within, past, stated, status=2):
    """`attempt` gives the words of a command of some size."""
    done = capped(*attempt(within))
    assert done.returncode == 0, done.stderr[:500]
    refusal = capped(*attempt(past))
    assert refusal.returncode == status and str(stated) in refusal.stderr, refusal.stderr[:500]
    return done.stdout


def check_exact(attempt, name, stated=None, status=2):
    return check(attempt, LIMITS[name], LIMITS[name] + 1, stated or LIMITS[name], status)


@pytest.fixture(scope="module")
def events(tmp_path_factory):
    folder = tmp_path_factory.mktemp("limits")
    run("build", folder / "d", write(folder / "in.arrow", {"n": [0, 1], "x": [0.25, 0.75], "hits": [[1, 2], [3]]}))
    return folder / "d"


@pytest.fixture
def asking(tmp_path):
    def attempt_of(dataset, make, *options):
        def attempt(size):
            (tmp_path / "query.py").write_text(make(size))
            return "query", dataset, tmp_path / "query.py", *options

        return attempt

    return attempt_of


def grid_of_axes(tmp_path, **lengths):
    variables = {name: ((name,), np.arange(length, dtype="i4")) for name, length in lengths.items()}
    return grid_inputs.build(tmp_path, grid_inputs.write(tmp_path / "in.nc", variables))[0]


QUERIES = {
    **{case: (make, LIMITS[name], LIMITS[name] + 1, LIMITS[name]) for case, (name, make) in EXACT.items()},
    "operations": (
        lambda size: f"for i in range({size}):\n    total('t', sin(x * i) + cos(x + i) * tan(x - i))",
        45_000,
        56_000,
        LIMITS["OPERATIONS"],
    ),
    "chain": (lambda size: f"y = x\nfor i in range({size}):\n    y = sin(y)\ntotal('t', y)", 59_990, 60_000, 60_000),
    "depth": (lambda size: f"total('t', x{' + x' * size})", 990, 1000, 1000),
    "all bins": (lambda size: f"for i in range({size}):\n    hist(f'h{{i}}', x, (9999998, 0, 1))", 10, 11, 10**8),
    "groups": (lambda size: f"for i in range(n * {size}):\n    count('c', by=i)", 10**7, 10**7 + 1, 10**7),
    "pairs": (lambda size: f"for a, b in combinations(range(n * {size}), 2): total('t', a * b)", 5793, 5794, 2**24),
    "triplets": (lambda size: f"for c in combinations(range(n * {size}), 3): total('t', sum(c))", 466, 467, 2**24),
    "full top": (lambda size: f"for i in range(n * 10000005): top('t', {size}, i)", 10**7, 10**7 + 1, 10**7),
    "product": (lambda size: f"for c in product({'hits, ' * size}): total('t', c[0])", 16, 17, 16),
}


@pytest.mark.parametrize("case", QUERIES)
def test_queries(events, asking, case):
    make, within, past, stated = QUERIES[case]
    check(asking(events, make), within, past, stated)


@pytest.mark.parametrize("pack", [bytes, lambda text: gzip.compress(text, 1)], ids=["plain", "gzip"])
def test_calibration_bytes(events, asking, tmp_path, pack):
    def make(size):
        (tmp_path / "mask").write_bytes(pack(b'{"1": [[1, 1]]}'.ljust(size)))
        return "total('t', certified('mask', n, n))"

    printed = check_exact(asking(events, make, "--json"), "CALIBRATION_BYTES", "256 MB")
    assert json.loads(printed)["results"]["t"]["sum"] == 1


def test_certified_runs(events, asking, tmp_path):
    def make(size):
        (tmp_path / "mask").write_text(json.dumps({run: [[1, 1], [5, 9]] for run in range(size)}))
        return f"total('t', certified('mask', n + {size - 2}, n))"

    assert json.loads(check_exact(asking(events, make, "--json"), "CERTIFIED_RUNS"))["results"]["t"]["sum"] == 1


def test_formula_steps(events, asking, tmp_path):
    def make(size):
        data = {"nodetype": "formula", "parser": "TFormula", "expression": "-x" + "+x" * size, "variables": ["x"]}
        real = {"name": "x", "type": "real"}
        correction = {"name": "c", "version": 1, "inputs": [real], "output": real, "data": data}
        (tmp_path / "file").write_text(json.dumps({"schema_version": 2, "corrections": [correction]}))
        return "total('t', correction('file', 'c', x))"

    printed = check(asking(events, make, "--json"), 2047, 2048, LIMITS["FORMULA_STEPS"])
    assert json.loads(printed)["results"]["t"]["sum"] == 2046


def test_lattice_groups(asking, tmp_path):
    grid = grid_of_axes(tmp_path, a=512, b=512, c=513)
    check(asking(grid, lambda size: f"count('n', by=(a, b, c % {size}))"), 512, 513, LIMITS["GROUPS"])


def test_axis_steps_and_table_bytes(asking, tmp_path):
    steps = LIMITS["AXIS_STEPS"]
    grid = grid_of_axes(tmp_path, **{f"a{length}": length for length in (steps, steps + 1)})
    check_exact(asking(grid, lambda size: f"if near(a{size}, 7.2): count('n')"), "AXIS_STEPS")
    many = asking(grid, lambda size: f"y = float(a{steps})\nfor i in range({size}): y = sqrt(y)\ntotal('t', y)")
    check(many, 28, 32, "1024 MB")


def test_loop_cells(asking, tmp_path):
    grid = grid_of_axes(tmp_path, a=10**5, b=10**5, c100000=10**5, c100001=10**5 + 1)
    attempt = asking(grid, lambda size: f"if a == 5 and b < 7 and c{size} < 3: count('n')", "--json")
    assert json.loads(check(attempt, 10**5, 10**5 + 1, "1e+15"))["results"]["n"]["count"] == 21


def test_a_join_past_the_steps_of_an_axis(tmp_path):
    def attempt(size):
        grid = grid_of_axes(tmp_path, a=size)
        return "query", grid, "--with", f"other={grid}", "-e", "total('t', other.a - a)"

    check_exact(attempt, "AXIS_STEPS")


def test_dimensions(asking, tmp_path):
    grid = grid_of_axes(tmp_path, **dict.fromkeys("abcdefghi", 2))
    check(asking(grid, lambda size: f"total('t', {' + '.join('abcdefghi'[:size])})"), 8, 9, 8)


def test_leaf_rows(tmp_path):
    source = write(tmp_path / "in.arrow", {"n": np.arange(LIMITS["LEAF_ROWS"] + 1)})
    check_exact(lambda size: ("build", tmp_path / str(size), source, "--leaf-size", size), "LEAF_ROWS")
    done = capped("query", tmp_path / str(LIMITS["LEAF_ROWS"]), "-e", "total('t', n % 2)", "--json")
    assert json.loads(done.stdout)["results"]["t"]["sum"] == LIMITS["LEAF_ROWS"] // 2


def test_chunk_values(tmp_path):
    def attempt(size):
        lists = pa.LargeListArray.from_arrays([*range(0, size - 1, 1 << 16), size], np.ones(size, "i1"))
        return (
            "build",
            tmp_path / str(size),
            write(tmp_path / "in.arrow", {"v": lists}),
            "--leaf-size",
            8192,
            "--memory",
            "8G",
        )

    check_exact(attempt, "CHUNK_VALUES", status=1)
    done = capped("query", tmp_path / str(LIMITS["CHUNK_VALUES"]), "-e", "total('t', sum(v))", "--json")
    assert done.returncode == 0, done.stderr
    assert json.loads(done.stdout)["results"]["t"]["sum"] == LIMITS["CHUNK_VALUES"]


OPTIONS = {
    "ABSTRACTS": lambda size: [word for i in range(size) for word in ("--abstract", f"a{i}", "--index", "c0")],
    "ABSTRACT_NAME": lambda size: ["--abstract", "a" * size, "--index", "c0"],
    "INDEXED_COLUMNS": lambda size: ["--abstract", "a", "--index", ",".join(f"c{i}" for i in range(size))],
    "PACK_GROUPS": lambda size: [word for i in range(size) for word in ("--pack-columns", f"c{i}")],
}


@pytest.mark.parametrize("name", OPTIONS)
def test_options_of_a_build(tmp_path, name):
    source = write(tmp_path / "in.arrow", {f"c{i}": [i, 0] for i in range(LIMITS["INDEXED_COLUMNS"] + 1)})
    check_exact(lambda size: ("build", tmp_path / str(size), source, *OPTIONS[name](size)), name)
    run("verify", tmp_path / str(LIMITS[name]))


def test_mirrors(events):
    with servers.Orthant(events.parent) as server:
        check_exact(lambda size: ("info", ",".join([f"{server.url}/d"] * size)), "MIRRORS")


def test_requests(events):
    with servers.Orthant(events.parent) as server:
        for size, status in [(LIMITS["REQUEST_BYTES"] - 2048, 200), (LIMITS["REQUEST_BYTES"], 431)]:
            assert servers.fetch(f"{server.url}/d/head", {"Note": "x" * size}).status == status


def test_connections(events):
    most = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    if most < 4 * LIMITS["CONNECTIONS"]:
        pytest.skip("needs a higher limit on open files")
    resource.setrlimit(resource.RLIMIT_NOFILE, (most, most))
    with servers.Orthant(events.parent, "--timeout", "10m") as server, contextlib.ExitStack() as links:
        answers = []
        for _ in range(LIMITS["CONNECTIONS"] + 1):
            link = links.enter_context(socket.create_connection(("127.0.0.1", server.port), timeout=30))
            with contextlib.suppress(ConnectionError):
                link.sendall(b"HEAD /d/head HTTP/1.1\r\nHost: here\r\n\r\n")
                answers.append(link.recv(1000)[:12])
        assert answers.count(b"HTTP/1.1 200") == LIMITS["CONNECTIONS"]


def test_stripe_bytes(tmp_path):
    cells = LIMITS["STRIPE_BYTES"] // 8
    for rows in (cells, cells + 1):
        source = write(tmp_path / "in.arrow", {"x": np.zeros(rows)})
        run("build", tmp_path / str(rows), source, "--leaf-size", 1 << 20)
    with servers.Orthant(tmp_path) as server:
        within, past = (servers.fetch(f"{server.url}/{rows}/stripe.npy?column=x") for rows in (cells, cells + 1))
    assert within.status == 200 and len(within.body) > LIMITS["STRIPE_BYTES"]
    assert past.status == 400 and str(LIMITS["STRIPE_BYTES"]).encode() in past.body
