"""Queries with thousands of cuts, names or variations: they give what Python gives, and their plans grow in step."""

import json
import random
import re
import textwrap
import threading
from collections import Counter
from types import SimpleNamespace

import numpy as np
import pyarrow as pa
import pytest

import grid_inputs
import orthant
from harness import build, query, run
from test_limits import LIMITS

ROWS, MANY, COLUMNS = 120, 2000, 40


def each(count, lines):
    """`lines` for each cut: {i} is its number, {t} a threshold that rises to 0.5, and {c} one of the columns."""
    return "".join(lines.format(i=i, t=0.5 * i / count, c=f"c{i % COLUMNS}") + "\n" for i in range(count))


def indented(code):
    return textwrap.indent(code, "    ")


CUT = "if not x > {t}:\n    return\ncount('cut {i}')"
NAMED = "ok{i} = x > {t}\nif not ok{i}:\n    continue\ncount(f'cut {i} {{v}}')"

ANYWHERE = {
    "cuts": lambda n: each(n, CUT),
    "one count at the end": lambda n: each(n, "if x <= {t}:\n    return") + "count('left')",
    "cuts that all pass": lambda n: each(n, "if x < -{t}:\n    return\ncount('cut {i}')"),
    "loop": lambda n: f"for i in range({n}):\n    if x < i / {2 * n}:\n        return\n    count(f'cut {{i}}')",
    "named first": lambda n: each(n, "ok{i} = x > {t}") + each(n, "if not ok{i}:\n    return\ncount('cut {i}')"),
    "named, and read last": lambda n: (
        each(n, "y{i} = x - {t}\nif y{i} < 0:\n    return") + each(n, "count('cut {i}', weight=y{i})")
    ),
    "columns": lambda n: each(n, "if {c} < {t} / 20 and x < 0.9:\n    return\ncount('cut {i}')"),
    "running weight": lambda n: (
        "w = x\n" + each(n, "if x < {t}:\n    return\nw *= 1 + {c} / 999\ncount('cut {i}', weight=w)")
    ),
    "flag": lambda n: "ok = True\n" + each(n, "ok = ok and x > {t}\nif ok:\n    count('cut {i}')"),
    "tally": lambda n: "k = 0\n" + each(n, "if x > {t}:\n    k += 1") + "count('k', weight=k)",
    "elif": lambda n: (
        "if x < 0:\n    k = -1\n" + each(n, "elif x < {t}:\n    k = {i}") + "else:\n    return\ncount('k', weight=k)"
    ),
    "dict": lambda n: (
        "cuts = {" + each(n, "'cut {i}': x > {t},") + "}\n"
        "for name in cuts:\n"
        "    if not cuts[name] or name not in cuts or 'other' in cuts or cuts.get('other', 0):\n"
        "        return\n    count(name)"
    ),
    "functions": lambda n: each(n, "def f{i}(a):\n    return a > {t}\nif not f{i}(x):\n    return\ncount('cut {i}')"),
    "in a function": lambda n: (
        "def first_failed():\n" + indented(each(n, "if x < {t}:\n    return {i}")) + "    return -1\n"
        "count('k', weight=first_failed())"
    ),
    "passing a function": lambda n: (
        "def passes():\n" + indented(each(n, "if x < {t}:\n    return False\ncount('cut {i}')")) + "    return True\n"
        "if passes():\n    count('all')"
    ),
    "in variations": lambda n: "for v in (1, 2):\n" + indented(each(n // 2, NAMED)),
    "merged after variations": lambda n: (
        "k = 0\nfor v in (1, 2):\n"
        + indented(each(n // 2, "if x * v < {t}:\n    continue\nk += v"))
        + "count('k', weight=k)"
    ),
    "variations": lambda n: (
        f"for i in range({n}):\n    if x * (1 + i / {n}) > 0.6:\n        count(f'v{{i}}', weight=c0 * i)"
    ),
}

ON_EVENTS = {
    "guarded index": lambda n: each(n, "if not (len(Jet) > 0 and Jet[0].pt > {t}):\n    return\ncount('cut {i}')"),
    "index that could fail": lambda n: (
        "if len(Jet) < 1:\n    return\n" + each(n, "if Jet[0].pt < {t}:\n    return\ncount('cut {i}', weight=x)")
    ),
    "index in a function": lambda n: (
        "def first_failed():\n" + indented(each(n, "if Jet[0].pt < {t}:\n    return {i}")) + "    return -1\n"
        "if len(Jet) > 0:\n    count('k', weight=first_failed())"
    ),
    "passing a function with an index": lambda n: (
        "def passes():\n"
        + indented(each(n, "if len(Jet) < 1 or Jet[0].pt < {t}:\n    return False"))
        + "    return x > 0.1\n"
        "if passes():\n    count('all')"
    ),
    "any jet": lambda n: each(n, "if not any(j.pt > {t} and j.eta < 0.9 for j in Jet):\n    return\ncount('cut {i}')"),
    "in a loop over jets": lambda n: (
        "for j in Jet:\n" + indented(each(n, "if j.pt + x < {t}:\n    continue\ncount('cut {i}')"))
    ),
    "shrinking list": lambda n: (
        "jets = Jet\n" + each(n, "jets = [j for j in jets if j.pt > {t}]\ncount('cut {i}', weight=len(jets))")
    ),
    "shrinking list, with cuts": lambda n: (
        "jets = Jet\n"
        + each(n, "jets = [j for j in jets if j.pt > {t}]\nif not jets:\n    return\ncount('cut {i}')")
        + "count('eta', weight=sum(j.eta for j in jets))"
    ),
}
QUERIES = ANYWHERE | ON_EVENTS


def make_rows():
    rng = random.Random(1)
    return [
        {
            "x": rng.random(),
            "Jet": [SimpleNamespace(pt=rng.random(), eta=rng.random()) for _ in range(rng.randrange(4))],
        }
        | {f"c{i}": rng.random() for i in range(COLUMNS)}
        for _ in range(ROWS)
    ]


DATA = make_rows()
FLAT = {name: [row[name] for row in DATA] for name in DATA[0] if name != "Jet"}


@pytest.fixture(scope="module")
def events(tmp_path_factory):
    jets = {f"Jet_{field}": [[getattr(j, field) for j in row["Jet"]] for row in DATA] for field in ("pt", "eta")}
    return build(tmp_path_factory.mktemp("events"), FLAT | jets, "--leaf-size", 32)


@pytest.fixture(scope="module")
def grid(tmp_path_factory):
    folder = tmp_path_factory.mktemp("grid")
    variables = {name: (("a", "b"), np.reshape(values, (10, -1))) for name, values in FLAT.items()}
    return grid_inputs.build(folder, grid_inputs.write(folder / "in.nc", variables), "--leaf-shape", "a=4,b=8")[0]


def in_python(code):
    """The sum of weights of each count that some row reaches."""
    sums = Counter()
    scope = {"count": lambda name, weight=1: sums.update({name: weight})}
    # CPython cannot nest thousands of branches, so an elif chain becomes a loop that is left at the first.
    if "elif" in code:
        chain, rest = code.split("else:\n    return\n")
        branches = chain.replace("elif", "    break\nif")
        code = "while True:\n" + indented(branches + "    break\nreturn\n") + rest
    exec("def body():\n" + indented(code), scope)
    for row in DATA:
        scope.update(row)
        scope["body"]()
    return dict(sums)


def ask(dataset, folder, code, *options):
    """Through a file, since long queries do not fit an argument."""
    (folder / "query.py").write_text(code)
    return run("query", dataset, folder / "query.py", *options, env={"ORTHANT_CACHE": str(folder / "cache")}).stdout


def sums(dataset, folder, code, *options):
    results = json.loads(ask(dataset, folder, code, "--json", *options))["results"]
    return {name: result.get("sumw", result["count"]) for name, result in results.items() if result["count"]}


@pytest.mark.parametrize("case", QUERIES)
def test_answers_are_those_of_python(events, grid, tmp_path, case):
    code = QUERIES[case](MANY)
    expected = pytest.approx(in_python(code))
    assert sums(events, tmp_path, code, "--threads", 2) == expected
    assert sums(grid if case in ANYWHERE else events, tmp_path, code, "--no-prune") == expected


@pytest.mark.parametrize("case", QUERIES)
def test_ten_times_the_query_is_at_most_twelve_times_the_plan(events, tmp_path, case):
    small, large = (ask(events, tmp_path, QUERIES[case](n), "--explain").count("\n") for n in (MANY // 10, MANY))
    assert large <= 12 * small


def test_a_long_cut_flow_is_one_table(events, tmp_path):
    assert ask(events, tmp_path, each(MANY, CUT)).count("Cut-flow") == 1


def test_a_row_that_fails_far_down_is_named(events, tmp_path):
    (tmp_path / "query.py").write_text(each(MANY, CUT) + "count('jets', weight=Jet[2].pt)")
    first = next(i for i, row in enumerate(DATA) if row["x"] > 0.5 and len(row["Jet"]) < 3)
    message = run("query", events, tmp_path / "query.py", status=None).stderr
    assert f"line {3 * MANY + 1}" in message and f"row {first}" in message


def test_the_first_row_that_fails_is_named_whichever_check_it_fails(events, tmp_path):
    lengths = [len(row["Jet"]) for row in DATA]
    assert lengths.index(1) != lengths.index(0)
    for first, second in ((0, 1), (1, 0)):
        code = (
            f"if len(Jet) == {first}:\n    total('a', Jet[1].pt)\nif len(Jet) == {second}:\n    total('b', Jet[1].eta)"
        )
        message = run("query", events, "-e", code, status=None).stderr
        assert re.search(rf"row {min(lengths.index(0), lengths.index(1))}\b", message)


def test_vectors_that_are_freed_within_a_batch_change_no_answer(tmp_path):
    """Each variation alone is a small plan, which frees nothing."""
    rng = np.random.default_rng(1)
    offsets = np.append(0, np.cumsum(rng.integers(0, 6, 9000))).astype("i4")
    fields = ("pt", "eta", "phi", "mass")
    jets = {f"Jet_{field}": pa.ListArray.from_arrays(offsets, rng.random(offsets[-1], "f4")) for field in fields}
    dataset = build(tmp_path, jets | {"x": rng.random(9000), "tag": rng.choice(["a", "b", ""], 9000)})
    body = """
    jets = sorted([replace(j, pt=j.pt * (1 + i / 20)) for j in Jet if j.eta > i / 40], key=lambda j: -j.pt)
    for a, b in combinations(jets, 2):
        hist(f"mass {i}", p4(a, b).mass, (20, 0, 4), by=tag)
    if len(jets) > 1 and (x > 0.5 or jets[1].pt > 0.4):
        best = max(combinations(jets, 2), key=lambda pair: p4(pair).pt)
        top(f"top {i}", 3, best[0].pt, tag=tag, all=[sin(j.phi + x) for j in jets], cosine=cos(x + i % 3))
        hist(f"sine {i}", sin(x + i % 4), (20, -1, 1))
"""
    together = query(dataset, "for i in range(12):" + body, "--threads", 1)["results"]
    alone = [query(dataset, f"for i in [{i}]:" + body)["results"] for i in range(12)]
    assert together == {name: result for results in alone for name, result in results.items()}


def test_remembered_conditions_and_an_index_change_no_answer(tmp_path):
    dataset = build(tmp_path, FLAT, "--leaf-size", 4, "--abstract", "tags", "--index", "x,c0")
    code = each(MANY, "if not x * x > 2 * {t} or c0 == {t}:\n    return\ncount('cut {i}')")
    expected = in_python(code)
    assert sums(dataset, tmp_path, code, "--remember") == expected
    assert sums(dataset, tmp_path, code) == expected


def test_bounds_of_a_long_cut_flow_hold(events, tmp_path):
    code = each(MANY, CUT)
    results = json.loads(ask(events, tmp_path, code, "--json", "--approximate"))["results"]
    for name, count in in_python(code).items():
        low, high = results[name]["bounds"]["count"]
        assert low <= count <= high


def test_from_a_python_thread_with_a_small_stack(events):
    code, found = ON_EVENTS["any jet"](MANY), []
    before = threading.stack_size(256 << 10)
    try:
        thread = threading.Thread(target=lambda: found.append(orthant.open(events).query(code)))
        thread.start()
    finally:
        threading.stack_size(before)
    thread.join()
    assert found[0][f"cut {MANY - 1}"].count == in_python(code)[f"cut {MANY - 1}"]


@pytest.mark.parametrize("step", ["y = y * 1.00001", "y = y + 1 if x > 0.5 else y", "y = y * 0.5 + a"])
def test_a_chain_near_the_limit_fits_the_stack(grid, tmp_path, step):
    start, steps = ("a", 25_000) if "a" in step else ("x", 10_000 if "if" in step else LIMITS["CHAIN"] - 100)
    code = f"y = {start}\nfor i in range({steps}):\n    {step}\nif y + x > 0.5:\n    count('c')"
    remembered = sums(grid, tmp_path, code, "--remember", "--threads", 2)
    assert remembered["c"] and remembered == sums(grid, tmp_path, code) == sums(grid, tmp_path, code, "--no-prune")
