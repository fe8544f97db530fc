"""The numbers of one NetCDF file or Zarr store mean what their writer meant."""

import datetime
import json
import subprocess
import sys

import netCDF4
import numpy as np
import pytest
import xarray as xr
import zarr

from grid_inputs import build, cells, listed, write
from harness import environment, query, run

f4, i2 = np.float32, np.int16
X, TIME = ("x",), ("time",)


def built(tmp_path, variables, **storage):
    return build(tmp_path, write(tmp_path / "a.nc", variables, **storage))[0]


def types(dataset):
    return {item["name"]: item["type"] for item in json.loads(run("info", dataset, "--json").stdout)["variables"]}


@pytest.mark.parametrize("dtype", ["i1", "u1", "i2", "u2"])
@pytest.mark.parametrize("packing", [{"scale_factor": f4(0.01)}, {"scale_factor": f4(-0.3), "add_offset": f4(273.15)}])
def test_small_integers_with_float32_packing_unpack_as_in_xarray(tmp_path, dtype, packing):
    limits = np.iinfo(dtype)
    stored = np.random.default_rng(0).integers(limits.min, limits.max, 5000).astype(dtype)
    dataset = built(tmp_path, {"v": (X, stored, packing | {"_FillValue": stored[7]})})
    with xr.open_dataset(tmp_path / "a.nc") as file:
        assert (cells(dataset, "v"), types(dataset)["v"]) == (listed(file.v), "float32")


def test_what_is_unpacked_in_float32_takes_no_more_room_than_its_integers(tmp_path):
    stored = np.random.default_rng(0).integers(-20, 21, (200, 200)).cumsum(0).cumsum(1).astype(i2)
    sizes = [
        sum(pack.stat().st_size for pack in built(tmp_path, {"v": (("y", "x"), stored, packing)}).glob("*.pack"))
        for packing in ({}, {"scale_factor": f4(0.01), "add_offset": f4(273.15)})
    ]
    assert sizes[1] < 1.02 * sizes[0]


@pytest.mark.parametrize(
    ("stored", "packing"),
    [
        (np.int32([100]), {"scale_factor": f4(0.01)}),
        (i2([100]), {"scale_factor": f4(0.01), "add_offset": 0.0}),
        (i2([100]), {"scale_factor": float(f4(0.01))}),
    ],
)
def test_other_packing_unpacks_in_float64(tmp_path, stored, packing):
    assert cells(built(tmp_path, {"v": (X, stored, packing)}), "v") == [100 * float(f4(0.01))]


def test_a_limit_on_unpacked_values_is_rounded_as_they_are(tmp_path):
    attributes = {"scale_factor": f4(0.1), "valid_max": 0.1}
    assert cells(built(tmp_path, {"v": (X, i2([1, 2]), attributes)}), "v") == [float(f4(0.1)), None]


@pytest.mark.parametrize(
    ("values", "attributes"),
    [
        (f4([4, 8]), {"valid_min": f4(1e20), "valid_max": f4(-1e20)}),
        (f4([4, 8]), {"valid_range": f4([9, 0])}),
        (np.int8([4, 8]), {"valid_range": np.int8([0, -1])}),
        (i2([2, 4]), {"scale_factor": 2.0, "valid_range": [9.0, 0.0]}),
    ],
)
def test_an_inverted_range_marks_nothing(tmp_path, values, attributes):
    assert cells(built(tmp_path, {"v": (X, values, attributes)}), "v") == [4, 8]


def test_a_range_takes_no_coordinate_away(tmp_path):
    narrow = {"valid_range": f4([-89, 89])}
    variables = {
        "x": (X, f4([90, 0, -90]), narrow | {"bounds": "edges"}),
        "edges": (("x", "n"), f4([[90, 45], [45, -45], [-45, -90]]), narrow),
        "east": (X, f4([350, 0, -999]), narrow | {"units": "degrees_east"}),
        "altitude": (X, f4([100, 0, 1]), narrow),
        "v": (X, f4([100, 0, 1]), narrow | {"coordinates": "east altitude"}),
    }
    dataset = built(tmp_path, variables)
    assert {name: cells(dataset, name) for name in variables} == {
        "x": [90, 0, -90],
        "edges": [90, 45, 45, -45, -45, -90],
        "east": [350, 0, None],
        "altitude": [100, 0, 1],
        "v": [None, 0, 1],
    }


@pytest.mark.parametrize(
    "encoding",
    [
        {"dtype": "f4", "_FillValue": 1e20},
        {"dtype": "i2", "_FillValue": -999, "scale_factor": 0.5},
        {"dtype": "u1", "_FillValue": 0},
        {"dtype": "f8"},
    ],
)
def test_the_fill_value_of_zarr_2_marks_missing_cells(tmp_path, encoding):
    data = xr.Dataset({"v": ("x", [1, np.nan, 3]), "count": ("x", [0, 1, 0])}, {"x": [0, 1, 2]})
    data.to_zarr(tmp_path / "a.zarr", zarr_format=2, encoding={"v": encoding})
    dataset, _ = build(tmp_path, tmp_path / "a.zarr")
    assert [cells(dataset, name) for name in ("v", "count", "x")] == [[1, None, 3], [0, 1, 0], [0, 1, 2]]


def test_the_default_fill_of_zarr_python_is_data(tmp_path):
    root = zarr.create_group(tmp_path / "a.zarr", zarr_format=2)
    root.create_array("bare", data=np.array([0.0, 1.0]))
    root.create_array("x", data=np.array([0.0, 1.0]), attributes={"_ARRAY_DIMENSIONS": ["x"]})
    root.create_array("v", data=np.array([0.0, -9.0]), attributes={"_ARRAY_DIMENSIONS": ["x"], "_FillValue": -9})
    dataset, _ = build(tmp_path, tmp_path / "a.zarr")
    assert [cells(dataset, name) for name in ("bare", "x", "v")] == [[0, 1], [0, 1], [0, None]]


def test_zarr_has_no_default_fill_for_integers(tmp_path):
    xr.Dataset({"v": ("x", np.uint16([65535, 1]))}).to_zarr(tmp_path / "a.zarr", consolidated=False)
    assert cells(build(tmp_path, tmp_path / "a.zarr")[0], "v") == [65535, 1]


def stamps(tmp_path, values, units):
    return cells(built(tmp_path, {"time": (TIME, values, {"units": units})}), "time")


@pytest.mark.parametrize(
    "store",
    [
        f4,
        lambda days: f4(days).astype(float),
        lambda days: np.round(days, 4),
        lambda days: np.floor(days * 1e6) / 1e6,
        lambda days: days[0] + np.cumsum(np.diff(days, prepend=days[0]).round(12)),
    ],
    ids=["float32", "widened", "printed", "cut short", "summed"],
)
@pytest.mark.parametrize(("first_day", "minutes"), [(0, 60), (60000, 60), (60000, 10), (9000, 15), (20, 1)])
def test_times_stored_as_rounded_fractions(tmp_path, store, first_day, minutes):
    steps = [datetime.timedelta(first_day, minutes=minutes * i) for i in range(1, 50)]
    days = np.array([step / datetime.timedelta(1) for step in steps])
    expected = [(datetime.datetime(1850, 1, 1) + step).isoformat() for step in steps]
    assert stamps(tmp_path, store(days), "days since 1850-01-01") == expected


@pytest.mark.parametrize(
    ("values", "units", "expected"),
    [
        (f4([1704074400]), "seconds since 1970-01-01", ["2024-01-01T02:00:00"]),
        ([1704074368.0], "seconds since 1970-01-01", ["2024-01-01T01:59:28"]),
        (f4([1 / 12, 5 / 12, 7 / 12]), "years since 2000-01-01", [f"2000-0{m}-01T00:00:00" for m in (2, 6, 8)]),
        ([0.001, 0.002], "days since 2000-01-01", ["2000-01-01T00:01:26", "2000-01-01T00:02:52"]),
        ([0.1, 0.2], "days since 2000-01-01", ["2000-01-01T02:24:00", "2000-01-01T04:48:00"]),
        ([59.9995], "seconds since 2000-01-01", ["2000-01-01T00:00:59"]),
        ([20000131.041666666, 20000229.5], "day as %Y%m%d.%f", ["2000-01-31T01:00:00", "2000-02-29T12:00:00"]),
        (np.int32([20000131]), "day as %Y%m%d", ["2000-01-31T00:00:00"]),
        ([200004.5], "month as %Y%m.%f", ["2000-04-16T00:00:00"]),
        ([20000132.0], "day as %Y%m%d.%f", [20000132]),
    ],
)
def test_only_what_was_rounded_is_corrected(tmp_path, values, units, expected):
    assert stamps(tmp_path, values, units) == expected


@pytest.mark.parametrize(("units", "first"), [("days since 2000-01-01", f4(0)), ("day as %Y%m%d.%f", 20000101.0)])
def test_corrected_times_and_their_bounds_survive_an_export(tmp_path, units, first):
    days = first + (np.arange(9) / 24).astype(np.asarray(first).dtype)
    time = (TIME, days[:-1], {"units": units, "bounds": "edges"})
    run(
        "subset",
        built(tmp_path, {"time": time, "edges": (("time", "n"), np.c_[days[:-1], days[1:]])}),
        tmp_path / "b.nc",
    )
    again, _ = build(tmp_path, tmp_path / "b.nc")
    hours = [f"2000-01-01T0{hour}:00:00" for hour in range(9)]
    assert (cells(again, "time"), cells(again, "edges")[1::2]) == (hours[:-1], hours[1:])


@pytest.mark.parametrize(
    ("origin", "expected"),
    [
        ("since 30-JUN-2001 12:15:00", "2001-06-30T12:15:00"),
        ("since 2001-Jun-30", "2001-06-30T00:00:00"),
        ("since June 30, 2001 12:15", "2001-06-30T12:15:00"),
        ("since 20010630T121500", "2001-06-30T12:15:00"),
        ("since 20010630 1215", "2001-06-30T12:15:00"),
        ("since 200106301215", "2001-06-30T12:15:00"),
        ("since 2001-06-30T121500+0100", "2001-06-30T11:15:00"),
        ("since 200106", "2001-06-01T00:00:00"),
        ("since 2001/06/30 12:15:00 0:00", "2001-06-30T12:15:00"),
        ("since 01-01-2000", "2000-01-01T00:00:00"),
        ("since 30.06.2001", "2001-06-30T00:00:00"),
        ("after 2001-06-30", "2001-06-30T00:00:00"),
        ("since 02-03-2000", 0),
        ("since 01-JAN-90", 0),
        ("since 2000-032", 0),
        ("since 2000.5", 0),
        ("since 2001-06-30 12 15", 0),
    ],
)
def test_a_reference_date_is_read_right_or_not_at_all(tmp_path, origin, expected):
    assert stamps(tmp_path, [0], f"hours {origin}") == [expected]


def test_a_calendar_may_be_named_as_gfdl_does(tmp_path):
    time = (TIME, [59], {"units": "days since 2000-01-01", "calendar_type": "NOLEAP"})
    assert cells(built(tmp_path, {"time": time}), "time") == ["2000-03-01T00:00:00"]


@pytest.mark.parametrize("compression", ["zstd", "bzip2", "blosc_lz", "blosc_lz4", "blosc_zlib", "blosc_zstd", "szip"])
def test_compression_needs_no_plugin(tmp_path, monkeypatch, compression):
    values = np.arange(64 * 640, dtype=f4).reshape(64, 640) // 100
    path = write(tmp_path / "a.nc", {"v": (("y", "x"), values)}, compression=compression, chunksizes=(40, 640))
    with netCDF4.Dataset(path) as file:
        assert file["v"].filters()[compression.split("_")[0]]
    monkeypatch.delenv("HDF5_PLUGIN_PATH", raising=False)
    assert cells(build(tmp_path, path)[0], "v") == listed(values)
    assert query(path, "total('t', v)")["results"]["t"]["sum"] == values.sum(dtype=float)


def test_compression_is_read_from_python_beside_netcdf4(tmp_path):
    write(tmp_path / "a.nc", {"v": (("y", "x"), np.ones((64, 64)))}, compression="blosc_lz4")
    script = "import netCDF4, orthant; print(orthant.build('d.ort', 'a.nc').query('total(\"t\", v)')['t'].sum)"
    variables = {name: value for name, value in environment().items() if name != "HDF5_PLUGIN_PATH"}
    printed = subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path, env=variables)
    assert float(printed) == 64 * 64
