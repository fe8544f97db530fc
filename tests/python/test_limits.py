"""Every stated limit on events and queries: what is just within it works, and what is past it is refused."""

import re

import numpy as np
import pyarrow as pa
import pytest

from harness import ROOT, build, query, run
from input_files import types, write

LONG_LIST = 5794  # the shortest with more than 2^24 pairs


def stated_limits():
    header = (ROOT / "src/base/limits.h").read_text()
    found = re.findall(r"ORTHANT_MAX_(\w+) = (\d+)(?: << (\d+))?,", header)
    return {name: int(number) << int(shift or 0) for name, number, shift in found}


LIMITS = stated_limits()


@pytest.fixture(scope="module")
def dataset(tmp_path_factory):
    return build(tmp_path_factory.mktemp("limits"), {"n": [0, 1], "x": [0.25, 0.75], "hits": [[1, 2], [3]]})


def ask(dataset, tmp_path, code, status):
    """Through a file, since long queries do not fit an argument."""
    (tmp_path / "query.py").write_text(code)
    return run("query", dataset, tmp_path / "query.py", status=status)


def blocks(depth):
    return "".join(" " * i + f"if x > {-i}:\n" for i in range(depth - 1)) + " " * (depth - 1) + "count('c')"


def calls(depth):
    inner = "".join(f"def f{i}(a):\n    return f{i - 1}(a)\n" for i in range(1, depth))
    return f"def f0(a):\n    return a\n{inner}total('t', f{depth - 1}(x))"


def listed(word, count):
    return ", ".join([word] * count)


# The limit's name, and a query of a given size.
EXACT = {
    "bytes": ("QUERY_BYTES", lambda size: "count('c') #".ljust(size, "-")),
    "brackets": ("NESTING", lambda size: f"y = {'(' * size}x{')' * size}\ntotal('t', y)"),
    "blocks": ("NESTING", blocks),
    "calls": ("NESTING", calls),
    "clauses": ("NESTING", lambda size: f"total('t', [h for h in hits{' if h' * (size - 1)}])"),
    "unrolled": ("UNROLLED", lambda size: f"for i in range({size}):\n    pass\ncount('c')"),
    "bins": ("BINS", lambda size: f"hist('h', x, ({size}, 0, 1))"),
    "keys": ("KEYS", lambda size: f"count('c', by=({listed('n', size)}))"),
    "top": ("TOP", lambda size: f"top('t', {size}, x)"),
    "combination": ("COMBINATION_SIZE", lambda size: f"for c in combinations(hits, {size}):\n    count('c')"),
    "lists": ("LIST_DEPTH", lambda size: f"select('s', v={'[' * size}x{']' * size})"),
    "row items": ("ROW_ITEMS", lambda size: f"for i in range(n * {size}):\n    count('c', by=n)"),
}


@pytest.mark.parametrize("case", EXACT)
def test_a_limit_is_exact(dataset, tmp_path, case):
    name, make = EXACT[case]
    ask(dataset, tmp_path, make(LIMITS[name]), status=0)
    assert f"limit of {LIMITS[name]}" in ask(dataset, tmp_path, make(LIMITS[name] + 1), status=2).stderr


PAST = [
    ("OPERATIONS", "for i in range(90000):\n    total('t', sin(x * i) + cos(x + i) * tan(x - i))"),
    ("CHAIN", "y = x\nfor i in range(90000):\n    y = sin(y)\ntotal('t', y)"),
    ("UNROLLED", "for i in range(10 ** 15):\n    count('c')"),
    ("UNROLLED", "for i in range(999):\n    for j in range(999):\n        pass\ncount('c')"),
    ("UNROLLED", "total('t', len(combinations(range(60), 16)))"),
    ("UNROLLED", "r = range(99)\ntotal('t', len(product(r, r, r, r, r, r, r, r, r, r, r, r)))"),
    ("BINS", "hist('h', x, (4000, 0, 1), x, (4000, 0, 1))"),
    ("BINS", "hist('h', x, (6000000, 0, 1), by=n)"),
    ("QUERY_BINS", "for i in range(9999):\n    hist(f'h{i}', x, (3000, 0, 1), x, (3000, 0, 1))"),
    ("GROUPS", "for i in range(n * 10000001):\n    count('c', by=i)"),
    ("ROW_ITEMS", "for i in range(n << 62):\n    total('t', i)"),
    ("ROW_ITEMS", f"for a, b in combinations(range(n * {LONG_LIST}), 2):\n    total('t', a * b)"),
    ("ROW_ITEMS", "for c in combinations(range(n * 9999), 16):\n    total('t', c[0])"),
]


@pytest.mark.parametrize(("name", "code"), PAST)
def test_far_past_a_limit(dataset, tmp_path, name, code):
    assert f"limit of {LIMITS[name]}" in ask(dataset, tmp_path, code, status=2).stderr


@pytest.mark.parametrize(
    "expression",
    ["-" * 50000 + "x", "not " * 50000 + "x", "x" + " + x" * 50000, "x" + " ** x" * 50000, "x" + ".a" * 50000],
    ids=lambda text: text[:8],
)
def test_depth_without_brackets_is_refused_too(dataset, tmp_path, expression):
    assert "limit" in ask(dataset, tmp_path, f"total('t', {expression})", status=2).stderr


def test_a_fourth_axis_is_refused(dataset, tmp_path):
    ask(dataset, tmp_path, f"hist('h', {listed('x, (2, 0, 1)', LIMITS['AXES'])})", status=0)
    assert "hist()" in ask(dataset, tmp_path, f"hist('h', {listed('x, (2, 0, 1)', LIMITS['AXES'] + 1)})", 2).stderr


def test_the_limit_on_items_is_for_one_row_and_not_for_a_batch(tmp_path):
    rows, length = 40, 1000
    dataset = build(tmp_path, {"hits": [list(range(length))] * rows})
    result = query(dataset, "for a, b in combinations(hits, 2):\n    total('t', b - a)")["results"]["t"]
    assert result["count"] == rows * length * (length - 1) // 2 > LIMITS["ROW_ITEMS"]
    assert result["sum"] == rows * (length**3 - length) // 6


def test_lists_nested_too_deep_are_left_out(tmp_path):
    nested = [pa.array([1])]
    for _ in range(LIMITS["LIST_DEPTH"] + 1):
        nested.append(pa.ListArray.from_arrays([0, 1], nested[-1]))
    done = run("build", tmp_path / "d", write(tmp_path / "in.arrow", {"fits": nested[-2], "deep": nested[-1]}))
    assert "left out column 'deep'" in done.stderr
    assert types(tmp_path / "d")["fits"].count("list<") == LIMITS["LIST_DEPTH"]


def test_leaf_size_and_threads(tmp_path):
    source = write(tmp_path / "in.arrow", {"n": np.arange(3)})
    run("build", tmp_path / "d", source, "--leaf-size", LIMITS["LEAF_ROWS"])
    assert query(tmp_path / "d", "total('t', n)", "--threads", LIMITS["THREADS"])["results"]["t"]["sum"] == 3
    for option, name in [("--leaf-size", "LEAF_ROWS"), ("--threads", "THREADS")]:
        done = run("build", tmp_path / "e", source, option, LIMITS[name] + 1, status=2)
        assert f"limit of {LIMITS[name]}" in done.stderr


def test_every_limit_is_in_the_manual():
    manual = (ROOT / "docs/reference/limits.md").read_text()
    rows = dict(re.findall(r"^\| `(\w+)` \| ([\d,]+) \|", manual, re.MULTILINE))
    assert {name: rows.get(name) for name in LIMITS} == {name: f"{value:,}" for name, value in LIMITS.items()}
