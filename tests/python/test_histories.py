"""Indexes, regions and remembered conditions stay true through any order of changes, and in every earlier version.

ORTHANT_SEEDS=N runs the first N seeds, and ORTHANT_SEEDS=A:B those from A up to B.
"""

import copy
import os

import numpy as np
import pytest

import orthant
from harness import run
from random_tags import Cuts, random_tags
from test_find import SCRIPTS, Field, assert_same, find
from test_indexes import outcome

SEEDS = range(*map(int, os.environ.get("ORTHANT_SEEDS", "1").split(":")))


def moved(path):
    """To a copy of the newest version alone."""
    run("gc", path, "--keep", 1, "--grace", 0)
    run("copy", path, copy := path.with_name(path.name + "c"))
    run("verify", copy)
    return copy


@pytest.mark.parametrize("seed", SEEDS)
def test_events(seed, tmp_path):
    random, path = np.random.default_rng(seed), tmp_path / "events"
    table = random_tags(random, 6000, part=2)
    index = {"tags": {"index": "run,event,x,y,name,changing,rare,small,[hl]*"}}
    orthant.build(path, table, leaf_size=16, abstracts=index)
    cuts = Cuts(random, table.to_pylist())
    codes = [cuts.query() for _ in range(12)] + ["if abs(x - y) < 0.01: select('found', id=id)"]

    def answer(dataset, code, **options):
        try:
            return outcome(dataset, code, **options)
        except orthant.QueryError as error:  # its column has been dropped
            return str(error), 0

    def more(size, **options):
        return orthant.build(
            path, random_tags(random, size, int(random.integers(10**9)), random.integers(3)), **options
        )

    def without_late():
        run("drop", path, "late")
        return orthant.open(path)

    changes = [
        lambda: more(int(random.integers(1, 2000)), append=True),
        lambda: more(500, append=True, sort_by="x"),
        lambda: orthant.build(path, table.take(random.permutation(len(table))), replace=True, leaf_size=16),
        lambda: orthant.open(path).define("x", "-x", replace=True),
        lambda: orthant.open(path).define("event", "event if small > 1 else id", replace=True),
        lambda: orthant.open(path).define("last", "id % 1000", replace=True),
        without_late,
        lambda: orthant.open(path).reorganize(sort_by=str(random.choice(["plain", "-id", "(small, y)"]))),
        lambda: orthant.open(path).reorganize(leaf_size=int(random.choice([8, 16, 25]))),
        lambda: orthant.open(moved(path)),
    ]
    skipped = 0
    for step, change in enumerate(random.permutation(changes)):
        dataset = change()
        path = tmp_path / os.path.basename(dataset.location)
        assert [one["current"] for one in dataset.info["abstracts"]] == [True]
        for code in codes:
            (found, leaves), (expected, all_leaves) = answer(dataset, code), answer(dataset, code, no_prune=True)
            assert found == expected, (step, code)
            skipped += 4 * leaves < all_leaves
            assert answer(dataset, code, remember=True)[0] == expected
    assert skipped > 20


@pytest.mark.parametrize("seed", SEEDS)
def test_grids(seed, tmp_path):
    random, field, end = np.random.default_rng(seed), Field(seed, (70, 8, 18)), 20
    path, earlier, defined = field.build(tmp_path, end=end), [], set()
    for number, script in enumerate(SCRIPTS):
        orthant.open(path).classify(f"r{number}", script)
    conditions = [
        "abs(v - lat / 60) < 0.004",
        "land and abs(v - row.shift(time=1).v) < 0.01",
        "time.day == int(v * 300)",
    ]
    for change in random.permutation(
        ["append", "append", "overlap", "replace", "v", "land", "leaves", "spread", "move"]
    ):
        dataset = orthant.open(path)
        if change in ("append", "overlap"):
            first, end = end - 5 * (change == "overlap"), end + int(random.integers(1, 15))
            field.v[first:] = np.roll(field.v[first:], 1, axis=2)
            raw = copy.copy(field)  # as it is before the definitions
            raw.v, raw.land = (
                -field.v if "v" in defined else field.v,
                1 - field.land if "land" in defined else field.land,
            )
            run("build", path, raw.file(tmp_path, first, end), "--append", "--overlap", "last")
        elif change == "replace":
            defined.clear()
            field.v = np.roll(field.v, 3, axis=0)
            orthant.build(path, field.file(tmp_path, 0, end), replace=True, leaf_shape="time=4,lat=4,lon=8")
        elif change == "v":
            field.v = -field.v
            dataset.define("v", "-v", replace=True)
        elif change == "land":
            field.land = 1 - field.land
            dataset.define("land", "1 - land", replace=True)
        elif change == "leaves":
            dataset.reorganize(leaf_size=int(random.integers(8, 90)), scheme=str(random.choice(["kd", "quadtree"])))
        elif change == "spread":
            dataset.reorganize(spread=4, order="hilbert")
        else:
            path, earlier = moved(path), []
        defined.add(change)
        dataset = orthant.open(path)
        expected = [field.regions(field.scores(script, end)) for script in SCRIPTS]
        earlier.append((f"{path}@{dataset.info['version']}", expected[0]))
        for number, regions in enumerate(expected):
            assert_same(find(path, f"r{number}"), regions)
        for code in (f"if {condition}: select('s', t=time, v=v)" for condition in conditions):
            for version in dataset, orthant.open(earlier[0][0]):
                assert outcome(version, code, remember=True)[0] == outcome(version, code, no_prune=True)[0], change
    for version, regions in earlier:
        assert_same(find(version, "r0"), regions)
