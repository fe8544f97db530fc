"""Many small appends take disk in proportion to their number, and give what one build of the same data gives."""

import shutil

import numpy as np
import pyarrow as pa
import pytest

import grid_inputs
import orthant
from harness import ROOT, query, run
from tape_library import Library

LOOKING_AHEAD = "(v - row.shift(time=1).v - 1) / 8"


def disk(dataset):
    return sum(path.stat().st_size for path in dataset.iterdir())


def some_events(number, rows=20):
    """Nulls, a column that comes and goes, and ints that outgrow their chunk's type come at various appends."""
    random = np.random.default_rng(number)
    lengths = random.integers(0, 9, rows)
    columns = {
        "event": np.arange(rows) + number * rows,
        "met": random.normal(size=rows).astype("f4"),
        "large": random.integers(0, 2**30 if number < 24 or number % 2 else 2**40, rows),
        "huge": random.integers(0, 2**64 if number == 15 else 2**20, rows, np.uint64),
        "maybe": pa.array(random.integers(0, 10**6, rows), mask=random.random(rows) < (0.3 if number % 7 == 6 else 0)),
        "word": [f"μ{value}" for value in random.integers(0, 10**9, rows)],
        "Jet_pt": [random.random(length).tolist() for length in lengths],
        "Jet_eta": [random.random(length).tolist() for length in lengths],
    }
    return pa.table(columns | ({"rare": random.random(rows)} if number % 5 else {}))


def append_events(location, numbers, **options):
    for number in numbers:
        orthant.build(location, some_events(number), append=True, **options)


def assert_events(location, count):
    expected = pa.concat_tables(map(some_events, range(count)), promote_options="default")
    names = [name for name in expected.column_names if name not in ("rare", "huge")]
    got = orthant.open(location)
    assert got.arrays(names).to_list() == expected.select(names).to_pylist()
    assert got.arrays(["huge"])["huge"].to_list() == expected["huge"].to_pylist()
    if count > 1:
        rare = query(location, "select('s', rare=row.get('rare', -1.0))")["results"]["s"]["columns"]["rare"]
        assert rare == expected["rare"].fill_null(-1).to_pylist()


def field(steps, lats=6, lons=8):
    values = np.random.default_rng(1).normal(size=(steps, lats, lons)).astype("f4")
    return np.where(values < -2, np.nan, values)


def write_steps(path, values, first, end, time_last=False):
    _, lats, lons = values.shape
    cube = ("lat", "lon", "time") if time_last else grid_inputs.CUBE
    cells = values[first:end].transpose(1, 2, 0) if time_last else values[first:end]
    variables = {
        "time": (("time",), np.arange(first, end) + 0.0, {"units": "days since 2000-01-01"}),
        "lat": (("lat",), np.linspace(-60, 60, lats), {"units": "degrees_north"}),
        "lon": (("lon",), np.arange(lons) * 360 / lons, {"units": "degrees_east"}),
        "v": (cube, cells),
        "n": (cube, np.nan_to_num(cells * 10**6, nan=-1).astype("i4"), {"_FillValue": -1}),
    }
    return grid_inputs.write(path, variables)


def append_steps(location, folder, values, steps, time_last=False, **options):
    """The options are for the first step."""
    for step in steps:
        source = write_steps(folder / f"{step}.nc", values, step, step + 1, time_last)
        orthant.build(location, source, append=True, **({} if step else options))


def cells(location, name="v"):
    return orthant.open(location).to_xarray()[name].transpose(*grid_inputs.CUBE).values


@pytest.mark.parametrize("abstracts", [None, {"tags": {"index": "event,met"}}])
def test_events_take_disk_in_proportion(tmp_path, abstracts):
    append_events(tmp_path / "d", range(10), abstracts=abstracts)
    few = disk(tmp_path / "d")
    append_events(tmp_path / "d", range(10, 100))
    assert disk(tmp_path / "d") <= 12 * few
    assert query(tmp_path / "d", "if event == 1234: count('n')")["results"]["n"]["count"] == 1


@pytest.mark.parametrize("abstract", [None, {"classify": "v - 0.8"}, {"classify": LOOKING_AHEAD}, {"reduce": "time=3"}])
def test_grids_take_disk_in_proportion(tmp_path, abstract):
    abstracts = abstract and {"a": abstract}
    values = field(100, 4, 6)
    append_steps(tmp_path / "d", tmp_path, values, range(10), abstracts=abstracts)
    few = disk(tmp_path / "d")
    append_steps(tmp_path / "d", tmp_path, values, range(10, 100))
    assert disk(tmp_path / "d") <= 12 * few


@pytest.mark.parametrize("leaf_size", [8, 700])
def test_every_version_of_events_stays_whole(tmp_path, leaf_size):
    dataset = tmp_path / "d"
    append_events(dataset, range(50), leaf_size=leaf_size)
    for version in (1, 11, 12, 16, 19, 26, 35, 36, 50):
        assert_events(f"{dataset}@{version}", version)
    assert [source["rows"] for source in orthant.open(dataset).info["sources"]] == [20] * 50
    pairs = query(dataset, "for jet in Jet: total('t', jet.pt * jet.eta)")["results"]["t"]["sum"]
    rows = orthant.open(dataset).arrays(["Jet_pt", "Jet_eta"])
    assert pairs == pytest.approx(np.sum(rows["Jet_pt"] * rows["Jet_eta"]))


@pytest.mark.parametrize("leaf_size", [32, 8192])
def test_gc_copy_and_other_changes_keep_the_bases_of_patches(place, tmp_path, leaf_size):
    place = f"{place}/d"
    append_events(place, range(30), leaf_size=leaf_size)
    run("copy", place, tmp_path / "copy")
    run("gc", place, "--keep", 1, "--grace", 0)
    for location in (place, tmp_path / "copy"):
        run("verify", location)
        assert_events(location, 30)
    append_events(place, range(30, 33))
    run("define", place, "twice", "-e", "2 * met")
    append_events(place, range(33, 35))
    run("drop", place, "twice")
    run("gc", place, "--keep", 1, "--grace", 0)
    assert_events(place, 35)
    assert len(orthant.open(place).info["sources"]) == 35


def test_a_lost_object_is_found_by_verify(tmp_path):
    dataset = tmp_path / "d"
    append_events(dataset, range(30))
    run("gc", dataset, "--keep", 1, "--grace", 0)
    objects = sorted(dataset.glob("*.index"))
    assert 1 < len(objects) < 30
    for path in objects:
        path.rename(tmp_path / "aside")
        found = run("verify", dataset, status=1)
        assert path.name in found.stdout + found.stderr
        (tmp_path / "aside").rename(path)


@pytest.mark.parametrize("time_last", [False, True])
@pytest.mark.parametrize("leaf_shape", ["time=40,lat=4,lon=8", "time=1,lat=3,lon=8"])
def test_every_version_of_a_grid_stays_whole(tmp_path, time_last, leaf_shape):
    dataset, values = tmp_path / "d", field(60)
    append_steps(dataset, tmp_path, values, range(60), time_last, leaf_shape=leaf_shape)
    for version in (11, 12, 15, 27, 40, 41, 60):
        np.testing.assert_array_equal(cells(f"{dataset}@{version}"), values[:version])
    run("gc", dataset, "--keep", 1, "--grace", 0)
    run("verify", dataset)
    np.testing.assert_array_equal(cells(dataset), values)
    np.testing.assert_array_equal(cells(dataset, "n"), np.trunc(values * 10**6))


def test_a_cluster_reads_patches_and_appends_to_them(cluster, tmp_path):
    dataset, values = tmp_path / "d", field(30)
    append_steps(dataset, tmp_path, values, range(26))
    for step in range(26, 30):
        source = write_steps(tmp_path / f"{step}.nc", values, step, step + 1)
        run("build", dataset, source, "--append", "--cluster", cluster.state)
    np.testing.assert_array_equal(cells(dataset), values)
    far = query(dataset, "if v > 0: count('n')", "--cluster", cluster.state)
    assert far["results"]["n"]["count"] == (values > 0).sum()


def test_patches_stay_when_packs_go_to_tape(tmp_path, monkeypatch):
    library = Library(tmp_path / "library").create(tape_bytes=10**6)
    monkeypatch.setenv("ORTHANT_TAPE_COMMAND", library.command)
    append_events(tmp_path / "d", range(50), leaf_size=700)
    run("archive", tmp_path / "d", tmp_path / "front")
    append_events(tmp_path / "d", range(50, 52))
    assert_events(tmp_path / "d", 52)


def test_lossy_values_and_reductions_follow(tmp_path):
    dataset, values = tmp_path / "d", field(33)
    abstracts = {"means": {"reduce": "time=2"}, "small": {"error_bound": "v=0.001"}}
    append_steps(dataset, tmp_path, values, range(33), abstracts=abstracts)
    np.testing.assert_allclose(cells(f"{dataset}#small"), values, rtol=0, atol=0.001)
    whole = orthant.build(tmp_path / "whole", write_steps(tmp_path / "all.nc", values, 0, 33), abstracts=abstracts)
    np.testing.assert_array_equal(cells(f"{dataset}#means"), cells(f"{whole.location}#means"))


@pytest.mark.parametrize("time_last", [False, True])
@pytest.mark.parametrize("script", ["(v - 0.1) / 4", "(v - 0.6) / 4", "(v - 1.2) / 4", LOOKING_AHEAD])
def test_regions_are_those_of_one_build(tmp_path, time_last, script):
    """At the lowest threshold one region lasts throughout; at the others many meet across steps and the seam."""
    values, steps = field(48, 12, 10), [1, 2, 3, 8, *range(9, 40), 45, 48]
    abstracts = {"hot": {"classify": script}}
    for first, end in zip([0, *steps], steps, strict=False):
        source = write_steps(tmp_path / f"{first}.nc", values, first, end, time_last)
        grown = orthant.build(tmp_path / "d", source, append=True, abstracts=abstracts)
    source = write_steps(tmp_path / "all.nc", values, 0, 48, time_last)
    whole = orthant.build(tmp_path / "whole", source, abstracts=abstracts)
    tables = [orthant.open(f"{dataset.location}#hot").arrays().to_list() for dataset in (grown, whole)]
    assert sorted(map(repr, tables[0])) == sorted(map(repr, tables[1]))
    assert grown.info["abstracts"][0]["facts"] == whole.info["abstracts"][0]["facts"]


def test_floats_are_not_appended_to_ints_that_they_cannot_hold(tmp_path):
    def step(day, value):
        variables = {"time": (("time",), [day], {"units": "days since 2000-01-01"}), "v": (("time",), [value])}
        return grid_inputs.write(tmp_path / f"{day}.nc", variables)

    for name, first, second in [
        ("events", {"v": [2**53 + 1]}, {"v": [0.5]}),
        ("grid", step(0, 2**53 + 1), step(1, 0.5)),
    ]:
        orthant.build(tmp_path / name, first, leaf_size=1)
        with pytest.raises(orthant.Error, match="ints beyond"):
            orthant.build(tmp_path / name, second, append=True)


def test_a_dataset_of_format_1_keeps_it_until_it_changes(tmp_path):
    old = shutil.copytree(ROOT / "tests/fixtures/format-1/grid", tmp_path / "old")
    run("gc", old, "--keep", 1, "--grace", 0)
    run("copy", old, tmp_path / "copy")
    assert [orthant.open(location).info["format"] for location in (old, tmp_path / "copy")] == [1, 1]
    run("abstract", old, "hot", "--drop")
    assert orthant.open(old).info["format"] == 2
