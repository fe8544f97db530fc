"""Indexes of tags: they change what is read, and never an answer or an error.

ORTHANT_SEEDS=N runs the first N seeds, and ORTHANT_SEEDS=A:B those from A up to B.
"""

import json
import os
import re

import numpy as np
import pytest

import orthant
from harness import query, run
from orthant import queries
from random_tags import TAGS, Cuts, random_tags
from servers import Orthant

SEEDS = range(*map(int, os.environ.get("ORTHANT_SEEDS", "2").split(":")))
ROWS, LEAF = 300_000, 1024


def outcome(dataset, code, **options):
    opened = dataset.__opened__()
    try:
        results = queries.run(opened, queries.script_for(opened, code, {}), **options)
    except orthant.DataError as error:
        return str(error), 0
    return json.loads(results.to_json())["results"], results.scan["leaves_read"]


@pytest.mark.parametrize("seed", SEEDS)
def test_an_index_changes_no_answer_and_no_error(seed, tmp_path):
    random = np.random.default_rng(seed)
    path, rows, plain = tmp_path / "indexed.ort", [], None
    leaf = int(random.choice([16, 50, 64]))
    for part, size in enumerate([9000, *random.integers(1, 3000, 2), 40]):
        table = random_tags(random, size, len(rows), part)
        rows += table.to_pylist()
        dataset = orthant.build(path, table, append=part > 0, leaf_size=leaf)
        plain = orthant.build(tmp_path / "plain.ort", table, append=part > 0, leaf_size=leaf)
        if not part:
            dataset.abstract("tags", index=[tag for tag in TAGS if tag != "late"] + ["[lr]*[en]"])
    cuts, helped, failed = Cuts(random, rows), 0, 0
    for code in (cuts.query() for _ in range(120)):
        (found, leaves), (_, leaves_without) = outcome(dataset, code), outcome(plain, code)
        assert found == outcome(dataset, code, no_prune=True)[0], code
        assert leaves <= leaves_without
        helped += 2 * leaves < leaves_without
        failed += isinstance(found, str)
    assert helped > 20
    assert failed > 5


@pytest.fixture(scope="module")
def events():
    random = np.random.default_rng(1)
    return {
        "run": random.integers(1000, 1040, ROWS),
        "event": random.permutation(ROWS) // 3 * 9973,  # each number is in three runs, or so
        "x": random.random(ROWS),
        **{f"flag{i}": random.integers(0, 8, ROWS) * 1001 + 3**i for i in range(5)},
        "rising": np.arange(ROWS),
    }


@pytest.fixture(scope="module")
def indexed(events, tmp_path_factory):
    path = tmp_path_factory.mktemp("indexes") / "events.ort"
    orthant.build(path, events, leaf_size=LEAF)
    run("abstract", path, "tags", "--index", "run, event", "--index", "x,flag*,rising")
    return path


def pick(events, rows):
    pairs = [(int(events["run"][row]), int(events["event"][row])) for row in rows]
    found = [
        i for i, pair in enumerate(zip(events["run"].tolist(), events["event"].tolist(), strict=True)) if pair in pairs
    ]
    return f"if (run, event) in {pairs}: select('found', row=rising)", found


def test_picking_events_reads_their_leaves_alone(events, indexed):
    code, rows = pick(events, range(5, ROWS, 29_000))
    found, without = query(indexed, code), query(f"{indexed}@1", code)
    assert found["results"] == without["results"]
    assert found["scan"]["leaves_read"] == len({row // LEAF for row in rows})
    assert found["scan"]["bytes_read"] < without["scan"]["bytes_read"] / 3
    assert query(indexed, code, "--no-prune")["scan"]["leaves_read"] == found["scan"]["leaves_total"]
    assert re.search(
        r'index "tags" confines D\d+ to 11 of 293 leaves', run("query", indexed, "-e", code, "--explain").stdout
    )


def test_many_pairs_are_a_table_that_the_index_still_follows(events, indexed):
    code, rows = pick(events, range(5, ROWS, 7_500))
    found = query(indexed, code)
    assert found["results"]["found"]["columns"]["row"] == rows
    assert found["scan"]["leaves_read"] == len({row // LEAF for row in rows})
    chosen = range(5, ROWS, 100)
    pairs = list(zip(events["run"][chosen].tolist(), events["event"][chosen].tolist(), strict=True))
    assert len(run("query", indexed, "-e", f"if (run, event) in {pairs}: count('n')", "--explain").stdout) < 3000


def test_tables_of_tuples_answer_as_python_does(tmp_path):
    random, size = np.random.default_rng(2), 20_000
    columns = {
        "a": random.integers(-9, 9, size),
        "s": random.choice(list("pqrstu"), size),
        "b": random.permutation(size) % 900,
    }
    rows = list(zip(*(column.tolist() for column in columns.values()), strict=True))
    dataset = orthant.build(tmp_path / "events.ort", {**columns, "i": range(size)}, leaf_size=64)
    dataset = dataset.abstract("tags", index="a,s,b")
    listed = rows[::500] + rows[:1] + [(99, "p", 1), (1, "z", 1), (1, "p", -1)]
    weights = {key: number for number, key in enumerate(listed)}
    for cut in (
        "(a, s, b) in L",
        "(a, s, b) not in L",
        "(a, s, i % 900) in L",
        "(a, s, b) in L or b == 7",
        "(1, s, b) in L",
    ):
        found = dataset.query(f"if {cut}: select('r', i=i)", L=listed)["r"].to_pandas()["i"].tolist()
        holds = eval(f"lambda a, s, b, i: {cut}", {"L": weights})
        assert found == [i for i, row in enumerate(rows) if holds(*row, i)], cut
    total = dataset.query("total('t', W.get((a, s, b), -1))", W=weights)["t"].sum
    assert total == sum(weights.get(row, -1) for row in rows)
    # A later member fails only where the earlier ones match.
    code = "if (a, 1 // (a - 3)) in L: count('n')"
    assert dataset.query(code, L=[(4, k) for k in range(40)])["n"].count == np.sum(columns["a"] == 4)
    with pytest.raises(orthant.DataError, match="zero"):
        dataset.query(code, L=[(3, k) for k in range(40)])


@pytest.mark.parametrize(
    ("cut", "is_used"),
    [
        ("0.5 < x < 0.50002", True),
        ("x > 0.5 and run == 1003 and x < 0.501", True),
        ("x > 0.75 and " + " and ".join(f"flag{i} == {3**i}" for i in range(5)), True),
        ("x > 0.5", False),
        ("run == 1003", False),
        ("rising == 123456", False),
        ("sin(x * 1000) == 0.5", False),
    ],
)
def test_the_index_is_used_only_where_it_is_cheaper(indexed, cut, is_used):
    code = f"if {cut}: count('n')"
    found, without = query(indexed, code), query(f"{indexed}@1", code)
    assert found["results"] == without["results"]
    plan = run("query", indexed, "-e", code, "--explain").stdout
    assert f'index "tags" is {"used" if is_used else "not used"}' in plan
    assert found["scan"]["bytes_read"] < (0.7 if is_used else 1.2) * without["scan"]["bytes_read"] + 20_000


def test_a_served_index_fetches_little(events, indexed):
    code, _ = pick(events, [77, 200_000])
    with Orthant(indexed.parent) as server:
        url = f"{server.url}/{indexed.name}"
        found, without = query(url, code), query(url, code, "--no-prune")
    assert found["results"] == without["results"]
    assert found["scan"]["bytes_fetched"] < without["scan"]["bytes_fetched"] / 3


def test_scripts_use_the_index(events, indexed):
    number = int(events["event"][9])
    found = orthant.open(indexed).arrays("rising", where=f"event == {number}")
    assert found["rising"].tolist() == np.flatnonzero(events["event"] == number).tolist()


def size_of(path):
    return sum(file.stat().st_size for file in path.glob("*.index"))


def test_appends_index_only_the_end_and_outlive_gc_and_copy(events, tmp_path):
    path = tmp_path / "events.ort"
    part = {name: events[name] for name in ("run", "event", "rising")}
    first = ROWS - 2000
    orthant.build(
        path, {k: v[:first] for k, v in part.items()}, leaf_size=LEAF, abstracts={"tags": {"index": "run,event"}}
    )
    before = size_of(path)
    for start in range(first, ROWS, 100):
        dataset = orthant.build(path, {k: v[start : start + 100] for k, v in part.items()}, append=True)
    assert size_of(path) < 1.2 * before
    assert dataset.info["abstracts"][0]["facts"]["segments"] <= 7
    run("gc", path, "--keep", 1, "--grace", 0)
    run("copy", path, tmp_path / "copy.ort")
    run("verify", tmp_path / "copy.ort")
    code, rows = pick(events, [3, first + 50, ROWS - 1])
    found = query(tmp_path / "copy.ort", code)
    assert found["results"] == query(path, code, "--no-prune")["results"]
    assert found["scan"]["leaves_read"] <= len(rows) + 2


def test_a_column_defined_anew_is_indexed_anew(events, tmp_path):
    dataset = orthant.build(tmp_path / "events.ort", {"event": events["event"][:50_000]}, leaf_size=256)
    dataset = dataset.define("tag", "event").abstract("tags", index="tag").define("tag", "event + 1", replace=True)
    results = dataset.query(f"if tag == {events['event'][7] + 1}: count('n')")
    assert results["n"].count == np.sum(events["event"][:50_000] == events["event"][7])
    assert results.scan["leaves_read"] <= 3


def test_a_damaged_index_is_an_error(events, tmp_path):
    path = tmp_path / "events.ort"
    dataset = orthant.build(path, {"event": events["event"][:50_000]}, leaf_size=256)
    before = set(path.iterdir())
    dataset.abstract("tags", index="event")
    largest = max(set(path.iterdir()) - before, key=lambda file: file.stat().st_size)
    largest.chmod(0o644)
    largest.write_bytes(b"\xff\xff\xff" + largest.read_bytes()[3:])
    code = f"if event == {events['event'][7]}: count('n')"
    assert "index 'tags' (--no-prune does without it)" in run("query", path, "-e", code, status=1).stderr
    run("query", path, "-e", code, "--no-prune")
    run("verify", path, status=1)


@pytest.mark.parametrize(
    ("columns", "message"),
    [("evnt", "no column matches --index 'evnt'"), ("Jet.pt", "'Jet_pt' holds lists"), ("a,", "matches --index ''")],
)
def test_what_cannot_be_indexed_is_refused(tmp_path, columns, message):
    orthant.build(tmp_path / "events.ort", {"a": [1], "Jet_pt": [[1.0]]})
    assert message in run("abstract", tmp_path / "events.ort", "tags", "--index", columns, status=2).stderr


def test_too_many_columns_are_refused(tmp_path):
    dataset = orthant.build(tmp_path / "events.ort", {f"c{i}": [i] for i in range(1025)})
    with pytest.raises(orthant.UsageError, match="past the limit of 1024"):
        dataset.abstract("tags", index="*")
