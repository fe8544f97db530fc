"""--sort-by: the same events, in the order that Python's sorted() gives them.

ORTHANT_SEEDS=N runs the first N seeds, and ORTHANT_SEEDS=A:B those from A up to B.
"""

import math
import os

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import orthant
from harness import query, run
from random_tags import Cuts, random_tags
from test_indexes import outcome

SEEDS = range(*map(int, os.environ.get("ORTHANT_SEEDS", "2").split(":")))


def number(x):
    return (1, 0) if x is None or math.isnan(x) else (0, x)


KEYS = {
    "run": lambda row: row["run"],
    "(run, -event)": lambda row: (row["run"], -row["event"]),
    "x": lambda row: number(row["x"]),
    "rare, y": lambda row: (row["rare"], number(row["y"])),
    "(row.get('name', '?'), small)": lambda row: ("?" if row["name"] is None else row["name"], row["small"]),
    "(small, run, common, small, small, run, event)": lambda row: [row[k] for k in ("small", "run", "common", "event")],
    "if not Jet: continue\n-max(Jet_pt)": lambda row: (0, -max(row["Jet_pt"])) if row["Jet_pt"] else (1, 0),
}


def contents(dataset):
    """Absent values are nulls here, and NaN is made comparable."""
    return [repr(row) for row in dataset.arrays().tolist()]


@pytest.mark.parametrize("seed", SEEDS)
def test_sorted_equals_unsorted(seed, tmp_path):
    random = np.random.default_rng(seed)
    path, rows = tmp_path / "events.ort", []
    for part in range(3):
        table = random_tags(random, int(random.integers(300, 700)), len(rows), part)
        rows += table.to_pylist()
        texts = [[None if k == 3 else "é\0" * k for k in range(n)] for n in random.integers(0, 5, len(table))]
        marks = [[[n % 2 == 0] * n] * (n % 3) for n in random.integers(0, 5, len(table)).tolist()]
        table = table.append_column("texts", pa.array(texts)).append_column("marks", pa.array(marks))
        dataset = orthant.build(path, table, append=part > 0, leaf_size=32)
    unsorted = dataset.define("twice", "2 * id").abstract("tags", index="run,event,x")
    before, order, cuts = contents(unsorted), list(range(len(rows))), Cuts(random, rows)
    for script, key in KEYS.items():
        dataset = orthant.open(path).reorganize(sort_by=script)
        order.sort(key=lambda i, key=key: key(rows[i]))
        assert contents(dataset) == [before[i] for i in order], script
        for code in (f"if {cuts.cut()}: total('sum', twice, by=row.get('late', -1))" for _ in range(8)):
            found, before_sorting = outcome(dataset, code)[0], outcome(unsorted, code, no_prune=True)[0]
            assert found == outcome(dataset, code, no_prune=True)[0], code
            # A query that fails names its first failing row, which sorting changes.
            assert found == before_sorting if isinstance(found, dict) else isinstance(before_sorting, str), code


def write(path, **columns):
    pq.write_table(pa.table(columns), path)
    return path


def selected(dataset, fields):
    return query(dataset, f"select('s', {fields})")["results"]["s"]["columns"]


def test_friends_and_files_stay_with_their_events_and_appends_follow(tmp_path):
    path = tmp_path / "events.ort"
    a, b, c = (write(tmp_path / f"{name}.parquet", k=k) for name, k in [("a", [5, 1, 3]), ("b", [4, 2]), ("c", [9, 0])])
    friend = write(tmp_path / "friend.parquet", f=[50, 10, 30, 40, 20])
    run("build", path, a, b, "--friend", friend, "--sort-by", "k", "--leaf-size", 2)
    assert selected(path, "k=k, f=f, file=row.file") == {
        "k": [1, 2, 3, 4, 5],
        "f": [10, 20, 30, 40, 50],
        "file": [f"{name}.parquet" for name in "ababa"],
    }
    run("build", path, c, "--append")
    said = run("build", path, c, "--append", "--repeat", "--sort-by", "k").stdout
    assert "2 events written" in said
    assert "9 events and 2 columns" in said
    assert selected(path, "k=k")["k"] == [1, 2, 3, 4, 5, 9, 0, 0, 9]
    info = orthant.open(path).info
    assert info["sorted"] == [{"by": "k", "first": 0, "rows": 5}, {"by": "k", "first": 7, "rows": 2}]
    assert ([source["rows"] for source in info["sources"]], info["leaf_size"]) == ([3, 2, 2, 2], 2)
    assert "sorted by" in run("info", path).stdout
    assert "at row 1\n" in run("query", path, "-e", "total('t', 1 // (k - 2))", status=1).stderr
    assert "at row 5 (event 0 of" in run("query", path, "-e", "total('t', 1 // (k - 9))", status=1).stderr

    run("reorganize", path, "--sort-by", "-k")
    assert selected(path, "k=k")["k"] == [9, 9, 5, 4, 3, 2, 1, 0, 0]
    assert orthant.open(path).info["sorted"] == [{"by": "-k", "first": 0, "rows": 9}]
    assert selected(f"{path}@1", "k=k")["k"] == [1, 2, 3, 4, 5]


def test_strings_sort_by_code_point(tmp_path):
    names = ["b", "", "a\0", "a", "é", "a\0b", "a\1", "Z", *("long" * 20 + end for end in "cab"), "long" * 20, "😀"]
    dataset = orthant.build(tmp_path / "events.ort", {"name": names, "i": range(len(names))}, sort_by="(name, -i)")
    assert dataset.arrays()["name"].tolist() == sorted(names)


def test_a_function_sorts_for_a_workload_and_a_cut_reads_little(tmp_path):
    values, centre = np.random.default_rng(0).random(100_000), 0.5
    cut = "if abs(x - 0.5) < 0.005: mean('y', y)"
    dataset = orthant.build(tmp_path / "events.ort", {"x": values, "y": 1 - values}, leaf_size=512)
    before = dataset.query(cut)

    def falling(row):
        return centre - row.x

    after = dataset.reorganize(cut, sort_by=falling, leaf_size=512)
    assert after.query(cut)["y"].mean == pytest.approx(before["y"].mean)
    assert after.query(cut).scan["bytes_read"] < 0.05 * before.scan["bytes_read"]
    assert after.info["sorted"][0]["rows"] == len(values)


def test_no_events_can_be_sorted(tmp_path):
    assert orthant.build(tmp_path / "events.ort", {"k": np.zeros(0)}, sort_by="k").info["rows"] == 0


@pytest.mark.parametrize(
    ("script", "status", "message"),
    [
        ("kk", 2, "kk"),
        ("k +", 2, "--sort-by"),
        ("Jet_pt", 2, "cannot be sorted by"),
        ("(k, (k, k))", 2, "cannot be sorted by"),
        ("k, k, k, k, k, k, k, k, k", 2, "past the limit of 8"),
        ("Jet[0].pt", 1, "out of range at row 1"),
    ],
)
def test_a_bad_script_changes_nothing(tmp_path, script, status, message):
    dataset = orthant.build(tmp_path / "events.ort", {"k": [2, 1], "Jet_pt": [[1.0], []]})
    files = set((tmp_path / "events.ort").iterdir())
    assert message in run("reorganize", dataset.location, "--sort-by", script, status=status).stderr
    assert set((tmp_path / "events.ort").iterdir()) == files


def test_a_large_build_finds_a_misspelt_column_before_it_reads_values(tmp_path):
    spoilt, path = tmp_path / "spoilt.parquet", tmp_path / "events.ort"
    pq.write_table(pa.table({"k": np.arange(4_300_000)}), spoilt, compression="none", use_dictionary=False)
    with spoilt.open("r+b") as file:
        file.seek(4)
        file.write(bytes(100))
    (workload := tmp_path / "query.py").write_text("total('t', kk)")
    for options in ["--sort-by", "kk"], ["--workload", workload], ["--abstract", "tags", "--index", "kk"]:
        assert "'kk'" in run("build", path, spoilt, *options, status=2).stderr
    # A column that only a later file has is no mistake, so this one gets as far as the values.
    later = write(tmp_path / "later.parquet", kk=[1])
    assert "spoilt" in run("build", path, spoilt, later, "--sort-by", "kk if k < 0 else k", status=1).stderr
