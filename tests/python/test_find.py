"""Regions that `abstract --classify` keeps and `find` searches must be those that SciPy labels.

ORTHANT_SEEDS=N runs the first N seeds.
"""

import json
import os
import warnings

import numpy as np
import pytest
from scipy import ndimage
from scipy.sparse import coo_array, csgraph

import orthant
from grid_inputs import CUBE, build, write
from harness import build as build_events
from harness import query, run

SEEDS = range(*map(int, os.environ.get("ORTHANT_SEEDS", "4").split(":")))
SCRIPTS = {
    "v > 1": lambda v, land: v > 1,
    "(v - 0.5) / 2": lambda v, land: (v - 0.5) / 2,
    "if not land:\n    continue\n0.25 if v < 0 else v": lambda v, land: land * np.where(v < 0, 0.25, v),
    "min(v, row.shift(time=1).v) - 0.25": lambda v, land: np.minimum(v, shifted(v, 1)) - 0.25,
    "v > 0.5 and row.shift(time=-1).v > 0.5": lambda v, land: (v > 0.5) & (shifted(v, -1) > 0.5),
}


def shifted(v, steps):
    moved = np.roll(v, -steps, 0)
    moved[-1 if steps > 0 else 0] = np.nan
    return moved


class Field:
    """Daily, from 2000-01-01 in a calendar of 360 days."""

    def __init__(self, seed, shape=None, wraps=None, smooth=1.0):
        rng = np.random.default_rng(seed)
        shape = shape or (rng.integers(30, 70), rng.integers(4, 14), rng.choice([12, 18, 24]))
        self.wraps = seed % 4 != 3 if wraps is None else wraps
        noise = ndimage.gaussian_filter(rng.standard_normal(shape), smooth * rng.uniform(0.4, 1.3), mode="wrap")
        self.v = (noise / noise.std()).astype("f4")
        self.v[rng.random(shape) < 0.02] = np.nan
        self.land = (rng.random(shape[1:]) < 0.5).astype("i4")
        self.lat = np.linspace(-60, 60, shape[1])[:: rng.choice([1, -1])]
        self.lon = np.arange(shape[2]) * (360 / shape[2] if self.wraps else 5.0) - rng.choice([0, 180])

    def file(self, folder, first=0, end=None):
        days = np.arange(len(self.v), dtype=float)[first:end]
        variables = {
            "time": (("time",), days, {"units": "days since 2000-01-01", "calendar": "360_day"}),
            "lat": (("lat",), self.lat, {"units": "degrees_north"}),
            "lon": (("lon",), self.lon, {"units": "degrees_east"}),
            "v": (CUBE, self.v[first:end]),
            "land": (CUBE[1:], self.land),
        }
        return write(folder / f"days_{first}_{end}.nc", variables)

    def build(self, folder, *options, end=None):
        return build(folder, self.file(folder, 0, end), "--leaf-shape", "time=4,lat=4,lon=8", *options)[0]

    def scores(self, script, end=None):
        return np.nan_to_num(np.clip(SCRIPTS[script](self.v[:end].astype(float), self.land).astype(float), 0, 1))

    def labelled(self, scores):
        """The indices of each region's cells."""
        labels, count = ndimage.label(scores > 0)
        meet = (labels[..., 0] > 0) & (labels[..., -1] > 0) & self.wraps
        links = coo_array((np.ones(meet.sum()), (labels[..., 0][meet], labels[..., -1][meet])), (count + 1,) * 2)
        joined = csgraph.connected_components(links, directed=False)[1]
        return list(ndimage.value_indices(np.where(labels, joined[labels], -1), ignore_value=-1).values())

    def columns_of(self, region):
        """From the western edge eastwards."""
        columns, width = np.unique(region[2]), len(self.lon)
        gaps = np.flatnonzero(np.diff(columns) > 1)
        return np.arange(columns[gaps[0] + 1], columns[gaps[0]] + width + 1) % width if len(gaps) else columns

    def described(self, region, scores):
        lats, columns = self.lat[region[1]], self.columns_of(region)
        bounds = {
            "time": [date(region[0].min()), date(region[0].max())],
            "lat": [lats.min(), lats.max()],
            "lon": [self.lon[columns[0]], self.lon[columns[-1]]],
        }
        return {"cells": len(region[0]), "certainty": scores[region].max(), "bounds": bounds}

    def regions(self, scores):
        return [self.described(region, scores) for region in self.labelled(scores)]


def date(day):
    return f"{2000 + day // 360}-{day // 30 % 12 + 1:02}-{day % 30 + 1:02}T00:00:00"


def searched(dataset, *arguments):
    return json.loads(run("find", dataset, *arguments, "--json").stdout)


def find(dataset, *arguments):
    (result,) = searched(dataset, *arguments)["results"].values()
    return result["regions"]


def assert_same(found, expected):
    def key(region):
        return -region["cells"], region["certainty"], *region["bounds"].values()

    assert [region["cells"] for region in found] == sorted((region["cells"] for region in expected), reverse=True)
    assert sorted(found, key=key) == sorted(expected, key=key)


@pytest.mark.parametrize("seed", SEEDS)
def test_regions_are_those_that_scipy_labels_after_appends_too(seed, tmp_path):
    field = Field(seed)
    cuts = sorted(np.random.default_rng(seed).choice(np.arange(2, len(field.v)), 3, replace=False))
    dataset = field.build(tmp_path, end=cuts[0])
    for number, script in enumerate(SCRIPTS):
        run("abstract", dataset, f"r{number}", "--classify", script, "--threads", 1 + number % 3)
    for first, end in zip([0, *cuts], [*cuts, None], strict=True):
        if first:
            assert not run("build", dataset, field.file(tmp_path, first, end), "--append").stderr
        for number, script in enumerate(SCRIPTS):
            assert_same(find(dataset, f"r{number}"), field.regions(field.scores(script, end)))
    assert_same(find(f"{dataset}@2"), field.regions(field.scores("v > 1", cuts[0])))
    run("verify", dataset)


@pytest.mark.parametrize("seed", SEEDS)
def test_searches_give_the_regions_whose_boxes_they_meet(seed, tmp_path):
    field, rng, script = Field(seed, (100, 16, 24), smooth=0.5), np.random.default_rng(seed), "(v - 0.5) / 2"
    field.v -= 0.75
    dataset = field.build(tmp_path, "--abstract", "warm", "--classify", script)
    scores = field.scores(script)
    labelled = field.labelled(scores)
    everything = [(field.described(region, scores), field.lon[field.columns_of(region)]) for region in labelled]
    sizes = set()
    for _ in range(12):
        days, (south, north) = sorted(rng.integers(0, 100, 2)), sorted(rng.integers(-70, 70, 2))
        west, east, least, cells = *rng.integers(-360, 360, 2), rng.random() / 2, sorted(rng.integers(1, 9, 2))
        first, last, lats = date(days[0]), date(days[1]), field.lat[(field.lat >= south) & (field.lat <= north)]
        span = 360 if east - west >= 360 else (east - west) % 360
        boxes = [region["bounds"] for region, _ in everything]
        limits = {
            f"--at=time={first[:10]}..{last[:10]}": [b["time"][0] <= last and b["time"][1] >= first for b in boxes],
            f"--at=time={first[:7]}": [b["time"][0][:7] <= first[:7] <= b["time"][1][:7] for b in boxes],
            f"--at=lat={south}..{north}": [((lats >= b["lat"][0]) & (lats <= b["lat"][1])).any() for b in boxes],
            f"--at=lon={west}..{east}": [((lons - west) % 360 <= span).any() for _, lons in everything],
            f"--min-certainty={least}": [region["certainty"] >= least for region, _ in everything],
            f"--min-cells={cells[0]}": [region["cells"] >= cells[0] for region, _ in everything],
            f"--max-cells={cells[1]}": [region["cells"] <= cells[1] for region, _ in everything],
        }
        chosen = [list(limits)[rng.integers(2)], *(flag for flag in list(limits)[2:] if rng.random() < 0.4)]
        passes = np.all([limits[flag] for flag in chosen], axis=0)
        expected = [region for (region, _), is_wanted in zip(everything, passes, strict=True) if is_wanted]
        assert_same(find(dataset, *chosen), expected)
        sizes.add(len(expected))
    assert len(sizes) > 3


def test_a_search_reads_a_corner_of_the_tree_and_no_cell(tmp_path):
    field = Field(0, (96, 64, 96), smooth=0.01)
    dataset = build(tmp_path, field.file(tmp_path), "--abstract", "hot", "--classify", "v > 1.8")[0]
    whole = searched(dataset)
    corner = searched(dataset, "--at", "time=2000-01-03", "--at", "lat=50..", "--at", "lon=355..5")["scan"]
    assert whole["scan"]["leaves_total"] > 50 and corner["leaves_read"] <= 8
    assert whole["scan"]["bytes_read"] < 10 * len(whole["results"]["hot"]["regions"])
    table = query(f"{dataset}#hot", "total('cells', cells)\nstats('lat', lat_high)\nstats('day', time_low)")["results"]
    assert table["cells"]["sum"] == (field.v > 1.8).sum()
    assert (table["lat"]["max"], table["day"]["min"], table["day"]["max"]) == (60, 0, 95)


def spoil_cells(dataset, packs):
    """Zeroes those of the packs that hold only v."""
    for path in packs:
        content = path.read_bytes()
        path.write_bytes(bytes(len(content)))
        if run("query", dataset, "-e", "count('n', by=(time, lat, lon, land))", status=None).returncode:
            path.write_bytes(content)
    run("query", dataset, "-e", "stats('v', v)", status=1)


def test_an_append_reads_only_from_the_regions_at_the_old_end(tmp_path):
    field = Field(1, (64, 8, 24))
    field.v[40] = 0
    dataset = field.build(tmp_path, "--pack-size", "1K", "--abstract", "hot", "--classify", "v > 1", end=8)
    first_packs = list(dataset.glob("*.pack"))
    run("build", dataset, field.file(tmp_path, 8, 50), "--append")
    spoil_cells(dataset, first_packs)
    run("build", dataset, field.file(tmp_path, 50), "--append")
    assert_same(find(dataset), field.regions(field.scores("v > 1")))


def test_lossy_nodes_that_cannot_score_are_not_read(tmp_path):
    field = Field(1, (32, 8, 24))
    field.v[:16] = np.minimum(field.v[:16], 0.7)
    dataset = field.build(tmp_path, "--pack-size", "1K", "--error-bound", "v=0.1", end=16)
    first_packs = list(dataset.glob("*.pack"))
    run("build", dataset, field.file(tmp_path, 16), "--append")
    spoil_cells(dataset, first_packs)
    run("abstract", dataset, "r", "--classify", "v > 1")
    assert assert_bounds_hold(field, dataset, "v > 1")


def test_regions_follow_their_variables(tmp_path):
    field = Field(2)
    dataset = field.build(tmp_path)
    run("define", dataset, "limit", "-e", "1 + 0 * lat")
    run("abstract", dataset, "hot", "--classify", "v > limit * scale", "--set", "scale=1")
    assert_same(find(dataset), field.regions(field.scores("v > 1")))
    run("define", dataset, "limit", "-e", "lat / 30", "--replace")
    assert_same(find(dataset), field.regions((field.v > field.lat[:, None] / 30).astype(float)))
    assert "'hot' is dropped" in run("drop", dataset, "limit").stderr


def lies_in(region, around):
    inner, outer = region["bounds"], around["bounds"]
    from_west = [(edge - outer["lon"][0]) % 360 for edge in (*inner["lon"], outer["lon"][1])]
    return (
        region["cells"] <= around["cells"]
        and all(outer[d][0] <= inner[d][0] and inner[d][1] <= outer[d][1] for d in ("time", "lat"))
        and max(from_west) == from_west[-1]
    )


def assert_bounds_hold(field, dataset, script):
    """Each true region is part of one that is found, and the best of its parts has that one's certainty."""
    scores = field.scores(script)
    found, truth = find(dataset, "r"), field.regions(scores)
    for true in truth:
        assert any(true["certainty"] <= one["certainty_high"] and lies_in(true, one) for one in found)
    for one in found:
        assert not one["certainty_low"] or any(
            one["certainty_low"] <= true["certainty"] <= one["certainty_high"] and lies_in(true, one) for true in truth
        )
    assert sum(one["sure_cells"] for one in found) <= (scores > 0).sum() <= sum(one["cells"] for one in found)
    return found


@pytest.mark.parametrize("seed", SEEDS)
def test_on_lossy_cells_the_true_certainty_lies_in_the_interval(seed, tmp_path):
    field, bound = Field(seed), [0.3, 0.02, 0.1][seed % 3]
    dataset = field.build(tmp_path, "--error-bound", f"v={bound}", end=21)
    for number, script in enumerate(SCRIPTS):
        run("abstract", dataset, "r", "--classify", script, "--replace")
        if not number:
            run("build", dataset, field.file(tmp_path, 21), "--append")
        found = assert_bounds_hold(field, dataset, script)
        # The bounds are no wider than the error makes them: between the scores of cells that much colder and warmer.
        exact, counts = field.v, []
        for change in -2.001 * bound, 2.001 * bound:
            field.v = exact + change
            counts.append((field.scores(script) > 0).sum())
        field.v = exact
        sure, possible = (sum(one[name] for one in found) for name in ("sure_cells", "cells"))
        if "continue" not in script:  # its score does not rise with v
            assert 0 < counts[0] <= sure < possible <= counts[1], script


@pytest.mark.parametrize("seed", SEEDS)
def test_each_lossy_region_bounds_the_best_of_its_own_cells(seed, tmp_path):
    """Blobs lie apart on a cold ground, so that each is one region, whatever the error."""
    field, rng, bound = Field(seed, (40, 12, 24), wraps=True), np.random.default_rng(seed), 0.2
    blobs = np.ix_(*(np.arange(length) % 4 < 3 for length in field.v.shape))
    field.v[:] = -3
    field.v[blobs] = rng.uniform(0.51, 1.5, field.v[blobs].shape) + rng.random((10, 3, 6)).repeat(3, 0).repeat(
        3, 1
    ).repeat(3, 2)
    dataset = field.build(tmp_path, "--error-bound", f"v={bound}", "--abstract", "r", "--classify", "(v - 0.5) / 2")
    truth = {tuple(map(tuple, one["bounds"].values())): one for one in field.regions(field.scores("(v - 0.5) / 2"))}
    found = find(dataset)
    assert len(found) == len(truth) == 180
    for one in found:
        true = truth[tuple(map(tuple, one["bounds"].values()))]
        assert (
            one["certainty_low"] <= true["certainty"] <= one["certainty_high"] <= one["certainty_low"] + bound * 1.001
        )
        assert one["sure_cells"] <= true["cells"] <= one["cells"]
    assert find(dataset, "--min-certainty", 0.8) == [one for one in found if one["certainty_high"] >= 0.8]


def test_lossy_regions_hold_through_another_layout_and_an_append_to_it(tmp_path):
    field, script = Field(1), "(v - 0.5) / 2"
    dataset = field.build(tmp_path, "--error-bound", "v=0.2", "--abstract", "r", "--classify", script, end=21)
    run("reorganize", dataset, "--leaf-shape", "time=16,lat=3,lon=5")
    run("build", dataset, field.file(tmp_path, 21), "--append")
    assert assert_bounds_hold(field, dataset, script)


def test_a_lossy_copy_stands_in_for_its_variable(tmp_path):
    field, script = Field(3), "(v - 0.5) / 2"
    dataset = field.build(tmp_path, end=21)
    run("abstract", dataset, "small", "--error-bound", "v=0.2", "--transform", "dct")
    orthant.open(dataset).classify("r", script, copy="small")
    run("build", dataset, field.file(tmp_path, 21), "--append")
    assert any(one["certainty_low"] < one["certainty_high"] for one in assert_bounds_hold(field, dataset, script))
    assert "lossy copy" in run("abstract", dataset, "s", "--classify", script, "--from", "r", status=2).stderr
    assert "has no regions" in run("find", dataset, "small", status=2).stderr


def test_regions_outlast_their_copy_and_may_be_older_than_it(tmp_path):
    field, script = Field(3), "(v - 0.5) / 2"
    dataset = field.build(tmp_path, "--abstract", "r", "--classify", script, end=10)
    run("abstract", dataset, "small", "--error-bound", "v=0.2")
    run("abstract", dataset, "r", "--classify", script, "--from", "small", "--replace")
    run("abstract", dataset, "small", "--drop")
    assert find(dataset) == find(f"{dataset}@3")
    said = run("build", dataset, field.file(tmp_path, 10, 20), "--append").stderr
    assert "'r' is out of date" in said and "no abstract 'small'" in said
    run("abstract", dataset, "small", "--error-bound", "v=0.1")
    assert not run("build", dataset, field.file(tmp_path, 20), "--append").stderr
    assert assert_bounds_hold(field, dataset, script)


@pytest.mark.parametrize("lossy", [[], ["--error-bound", "v=0.05"]])
def test_a_script_reads_another_grid_until_its_own_changes(lossy, tmp_path):
    field, normal = Field(2, (40, 8, 12)), Field(2, (40, 8, 12))
    normal.v, script = np.roll(normal.v, 3, axis=2), "v - normal.v - 1"
    other = normal.build(tmp_path, *lossy)
    dataset = field.build(tmp_path, end=25)

    def assert_true(end):
        scores = np.nan_to_num(np.clip(field.v.astype(float) - normal.v - 1, 0, 1))[:end]
        found = find(dataset)
        if not lossy:
            return assert_same(found, field.regions(scores))
        assert 0 < sum(one["sure_cells"] for one in found) < (scores > 0).sum() < sum(one["cells"] for one in found)

    run("abstract", dataset, "r", "--classify", script, "--with", f"normal={other}")
    assert not run("reorganize", dataset, "--leaf-size", 50).stderr
    assert_true(25)
    assert not run("build", dataset, field.file(tmp_path, 25, 30), "--append").stderr
    assert_true(30)
    away = other.rename(tmp_path / "away")
    said = run("build", dataset, field.file(tmp_path, 30), "--append").stderr
    assert "'r' is out of date" in said and "--with normal" in said
    away.rename(other)
    assert "made from other data" in run("find", dataset, status=1).stderr
    orthant.open(dataset).classify("r", script, normal=orthant.open(other), replace=True)
    assert_true(40)
    assert "--classify" in run("abstract", dataset, "p", "--pyramid", "--with", f"normal={other}", status=2).stderr


def test_regions_keep_the_calibration_files_of_their_script(tmp_path):
    field, mask = Field(1), tmp_path / "mask.json"
    mask.write_text('{"1": [[0, 5]]}')
    dataset = field.build(tmp_path, "--abstract", "r", "--classify", f"certified('{mask}', 1, 1) and v > 1", end=10)
    mask.unlink()
    assert not run("build", dataset, field.file(tmp_path, 10, 20), "--append").stderr
    mask.write_text('{"2": [[0, 5]]}')
    run("build", dataset, field.file(tmp_path, 20), "--append")
    assert_same(find(dataset), field.regions(field.scores("v > 1")))


def test_odd_names_strings_and_bare_indices(tmp_path):
    scores = np.array([[0, 0.5, 0], [0.25, 0, 0], [0.75, 0, 1]])
    odd = 'a "b" é'
    variables = {odd: ((odd,), ["north", "a..b", "south"]), "p": ((odd, "step"), scores)}
    dataset = build(tmp_path, write(tmp_path / "odd.nc", variables), "--abstract", "r", "--classify", "p")[0]
    assert find(dataset, f"--at={odd}=a..b") == [
        {"cells": 2, "certainty": 0.75, "bounds": {odd: ["a..b", "south"], "step": [0, 0]}}
    ]
    assert [one["certainty"] for one in find(dataset, "--at=step=1..")] == [0.5, 1]


def peaks(block):
    """Cells that stand above their neighbours' mean, as regions of their own."""
    around = (block.v.shift(lon=1) + block.v.shift(lon=-1) + block.v.shift(time=1)) / 3
    assert (np.diff(block.lon) > 0).all()
    labels, count = ndimage.label(block.v.astype(float) - around > 1)
    return [(labels == number, 0.75) for number in range(1, count + 1)]


@pytest.mark.parametrize("wraps", [True, False])
def test_a_python_function_sees_blocks_with_a_halo(wraps, tmp_path):
    field = Field(5, (20, 6, 12), wraps, smooth=0.3)
    dataset = orthant.open(field.build(tmp_path))
    west, east = np.roll(field.v, 1, 2), np.roll(field.v, -1, 2)
    if not wraps:
        west[..., 0] = east[..., -1] = np.nan
    expected = field.regions(0.75 * (field.v.astype(float) - (west + east + shifted(field.v, -1)) / 3 > 1))
    assert len(expected) > 20
    for block in None, {"time": 7, "lon": 5}:
        dataset = dataset.classify("peaks", peaks, "v", halo={"time": 1, "lon": 1}, block=block, replace=True)
        assert_same(find(dataset.location), expected)
    dataset = dataset.classify("hot", lambda block: (block.v > 1).T, columns="v", block={"lat": 4})
    assert_same(find(dataset.location, "hot"), field.regions(field.scores("v > 1")))


def test_an_append_leaves_a_python_function_s_regions_out_of_date(tmp_path):
    field = Field(6)
    location = field.build(tmp_path, end=20)
    orthant.open(location).classify("hot", lambda block: block.v > 1, columns="v")
    run("define", location, "other", "-e", "land + 1")
    assert_same(find(location), field.regions(field.scores("v > 1", 20)))
    assert "'hot' is out of date" in run("build", location, field.file(tmp_path, 20), "--append").stderr
    for command in ("find", location), ("query", f"{location}#hot", "-e", "count('n')"):
        done = run(*command, status=None)
        assert done.returncode and "made from other data" in done.stderr
    orthant.open(location).classify("hot", lambda block: block.v > 1, columns="v", replace=True)
    assert_same(find(location), field.regions(field.scores("v > 1")))


def test_python_finds_what_the_command_does(tmp_path):
    field, limit = Field(4), 0.5
    dataset = orthant.open(field.build(tmp_path)).classify("warm", lambda cell: (cell.v - limit) / 2)
    found = dataset.find(time=("2000-01-05", "2000-01"), lon=(300, 40), lat=slice(0, None), min_certainty=0.1)
    flags = "--at=time=2000-01-05..2000-01", "--at=lon=300..40", "--at=lat=0..", "--min-certainty=0.1"
    expected = find(dataset.location, *flags)
    frame = found.to_pandas()
    assert expected and list(frame.cells) == [one["cells"] for one in expected]
    assert list(found.lon_low) == [one["bounds"]["lon"][0] for one in expected]
    assert str(frame.time_high[0])[:10] == expected[0]["bounds"]["time"][1][:10]
    assert len(dataset.find("warm", min_cells=10**9).to_pandas()) == 0
    nearest = find(dataset.location, f"--at=lon={field.lon[2]}..{field.lon[2]}")
    assert list(dataset.find(lon=field.lon[2] + 361).cells) == [one["cells"] for one in nearest]
    assert "warm" in repr(found) and "certainty" in found._repr_html_()


def test_python_classifiers_that_go_wrong_change_nothing(tmp_path):
    dataset = orthant.open(Field(0).build(tmp_path))
    for function, options, error, message in [
        (lambda block: 1 / 0, {}, ZeroDivisionError, "division"),
        (lambda block: np.ones(3), {}, orthant.DataError, "the shape"),
        (lambda block: [(block.v > 1, 7)], {}, orthant.DataError, "from 0 to 1"),
        (lambda block: None, {}, orthant.DataError, "pairs of a mask"),
        (peaks, {"halo": {"x": 1}}, orthant.UsageError, "the dimensions are time, lat, lon"),
        (peaks, {"block": {"lat": 0}}, orthant.UsageError, "from 1"),
    ]:
        with pytest.raises(error, match=message):
            dataset.classify("r", function, columns="v", **options)
    assert orthant.open(dataset.location).info["version"] == 1
    with warnings.catch_warnings(record=True) as heard:
        warnings.simplefilter("always")
        orthant.open(Field(0).build(tmp_path, "--error-bound", "v=0.1")).classify("r", lambda block: [], columns="v")
    assert any("'v' is lossy" in str(warning.message) for warning in heard)


def test_mistakes_are_named(tmp_path):
    dataset = Field(0).build(tmp_path)
    assert "has no regions" in run("find", dataset, status=2).stderr
    for script, status, message in [
        ("'hot'", 2, "number"),
        ("w > 1", 2, "'w'"),
        ("count('n')", 2, "cannot fill results"),
        ("v > 1 // land", 1, "zero"),
    ]:
        assert message in run("abstract", dataset, "r", "--classify", script, status=status).stderr
    events = build_events(tmp_path, {"x": [1.0]})
    assert "for grids" in run("abstract", events, "r", "--classify", "x > 0", status=2).stderr
    run("abstract", dataset, "none", "--classify", "v > 100")
    assert find(dataset) == find(f"{dataset}#none") == []
    for constant, count in ("0", 0), ("True", 1), ("nan", 0):
        run("abstract", dataset, "none", "--classify", constant, "--replace")
        assert len(find(dataset)) == count
    for flag, message in {
        "--at=height=3": "one of time, lat, lon",
        "--at=time=2000-01-31": "360_day calendar",
        "--at=time=June": "no date",
        "--at=lat=3:5": "LOW..HIGH",
        "--at=lat=5..3": "backwards",
        "--at=lon=5..": "both ends",
        "--min-certainty=50": "from 0 to 1",
    }.items():
        assert message in run("find", dataset, flag, status=2).stderr
    run("abstract", dataset, "land", "--classify", "land")
    assert "one of: none, land" in run("find", dataset, status=2).stderr
    assert "lon_high" in run("find", dataset, "land").stdout
