"""Building from one NetCDF file: formats, chunks, the CF conventions and damage."""

import json
import os
from pathlib import Path

import cftime
import netCDF4
import numpy as np
import pytest

from grid_inputs import CUBE, build, cells, cube, listed, put, refusal, spelled, write
from harness import query, run

CLASSIC = ["NETCDF3_CLASSIC", "NETCDF3_64BIT_OFFSET", "NETCDF3_64BIT_DATA"]
X = ("x",)
f4, i2 = np.float32, np.int16


def line(tmp_path, values, attributes, *options):
    dataset, messages = build(tmp_path, write(tmp_path / "line.nc", {"v": (X, values, attributes)}), *options)
    return cells(dataset, "v"), messages


@pytest.mark.parametrize("format", [*CLASSIC, "NETCDF4_CLASSIC", "NETCDF4"])
def test_each_format_is_read_and_its_truncation_is_noticed(tmp_path, format):
    path = cube(tmp_path / "no extension", range(5), format=format)
    dataset, messages = build(tmp_path, path)
    assert (cells(dataset, "v"), messages) == (listed(spelled(range(5))), "")
    for size in (path.stat().st_size - 1, 100, 9):
        os.truncate(path, size)
        message = refusal(tmp_path, path)
        assert "no extension'" in message
        assert "cut short" in message


def test_a_lone_record_variable_has_no_padding(tmp_path):
    path = write(tmp_path / "a.nc", {"v": (("time", "x"), np.arange(9, dtype="i1").reshape(3, 3))}, CLASSIC[0])
    assert cells(build(tmp_path, path)[0], "v") == list(range(9))


@pytest.mark.parametrize(
    ("dtype", "storage"),
    [
        ("f4", {"zlib": True, "chunksizes": (1, 9, 11)}),
        ("f8", {"zlib": True, "chunksizes": (40, 2, 3)}),
        ("i2", {"zlib": True, "chunksizes": (7, 4, 11)}),
        ("u1", {"zlib": True, "chunksizes": (3, 9, 5)}),
        ("i4", {"zlib": True, "shuffle": False, "chunksizes": (6, 5, 4)}),
        (">f4", {"zlib": True, "endian": "big", "chunksizes": (6, 5, 4)}),
        ("f4", {"zlib": True, "fletcher32": True, "chunksizes": (6, 5, 4)}),
        ("i8", {"chunksizes": (64, 5, 4)}),
    ],
)
def test_chunks_of_any_shape_and_filter(tmp_path, dtype, storage):
    values = np.random.default_rng(1).uniform(0, 250, (40, 9, 11)).astype(dtype)
    path = write(tmp_path / "a.nc", {"v": (CUBE, values)}, **storage)
    assert cells(build(tmp_path, path, "--leaf-shape", "time=3,lat=2,lon=4")[0], "v") == listed(values)


def test_cells_that_were_never_written_are_missing(tmp_path):
    with netCDF4.Dataset(tmp_path / "a.nc", "w") as file:
        put(file, "time", ("time",), np.arange(4.0))
        file.createDimension("x", 2)
        for name, steps in (("hole", [0, 3]), ("short", [0, 1])):
            variable = file.createVariable(name, "f4", ("time", "x"), zlib=True, chunksizes=(1, 2))
            variable[steps] = [[1, 2], [3, 4]]
        file.createVariable("x", "f4", ("time", "x"), zlib=True)[:] = np.full((4, 2), 5)
    dataset, _ = build(tmp_path, tmp_path / "a.nc")
    assert cells(dataset, "hole") == [1, 2, None, None, None, None, 3, 4]
    assert cells(dataset, "short") == [1, 2, 3, 4, None, None, None, None]
    assert cells(dataset, "x") == [5] * 8


@pytest.mark.parametrize(
    ("dimensions", "storage"),
    [(CUBE, {"zlib": True, "complevel": 1, "chunksizes": (330, 20, 30)}), (("lat", "lon", "step"), {})],
)
def test_long_series_that_outgrow_memory_go_through_a_temporary_file(tmp_path, dimensions, storage):
    step, lat, lon = np.ogrid[:330, :250, :260]
    values = (step % 7 + lat % 11 + lon % 13).astype(f4)
    time = "time" if "time" in dimensions else "step"
    variables = {
        time: ((time,), np.arange(330.0), {"units": "days since 2000-01-01"}),
        "v": (dimensions, values if time == "time" else values.transpose(1, 2, 0)),
    }
    path = write(tmp_path / "a.nc", variables, **storage)
    dataset, _ = build(tmp_path, path, "--memory", "256M")
    code = f"count('right', by=v == ({time}.dayofyear - 1) % 7 + lat % 11 + lon % 13)"
    assert query(dataset, code)["results"]["right"]["groups"] == [{"key": [True], "count": values.size}]
    assert "TMPDIR" in refusal(tmp_path, path, "--memory", "256M", env={"TMPDIR": str(tmp_path / "absent")})


@pytest.mark.parametrize(
    ("values", "attributes", "expected"),
    [
        (f4([0, -9, -8, -7, np.nan]), {"_FillValue": f4(-9), "missing_value": f4([-8, -7])}, [0] + [None] * 4),
        (f4([1, 1e20]), {"missing_value": 1e20}, [1, None]),
        (f4([1, -999]), {"missing_value": "-999"}, [1, None]),
        (f4([0, np.inf]), {"missing_value": [1e-300, 1e300]}, [0, "inf"]),
        (f4([1, netCDF4.default_fillvals["f4"]]), {}, [1, None]),
        (i2([1, -32767]), {}, [1, None]),
        (i2([1, -32767]), {"_FillValue": i2(1)}, [None, -32767]),
        (i2([0, 1, 4464]), {"missing_value": [np.nan, 1.5, 70000]}, [0, 1, 4464]),
        (np.int8([-127, 0]), {}, [-127, 0]),
        (np.uint8([255, 0]), {}, [255, 0]),
        (np.int8([-1, -2, 3]), {"_Unsigned": "TRUE", "_FillValue": np.int8(-1)}, [None, 254, 3]),
        (i2([-1, -6, -5, 4]), {"_Unsigned": "true", "valid_range": i2([5, -6])}, [None, 65530, None, None]),
        (np.int64([2**53 + 1, -(2**63)]), {"_FillValue": np.int64(2**53)}, [2**53 + 1, -(2**63)]),
        (i2([3, -2]), {"scale_factor": f4(-0.1), "add_offset": 1e9}, [x * float(f4(-0.1)) + 1e9 for x in (3, -2)]),
        (i2([3]), {"add_offset": 0.5}, [3.5]),
        (f4([3, 5]), {"scale_factor": 2.0, "valid_max": f4(4)}, [6, None]),
        (i2([1, 2, 9]), {"scale_factor": 10.0, "valid_range": i2([2, 8])}, [None, 20, None]),
        (i2([1, 2, 9]), {"scale_factor": 10.0, "valid_range": [15.0, 90.0]}, [None, 20, 90]),
        (i2([1, 2, 3]), {"valid_min": 1.5, "valid_max": 1e9}, [None, 2, 3]),
        (np.int8([1, 127]), {"valid_min": 1000}, [None, None]),
        (f4([0.1, 0.2]), {"valid_max": 0.1}, [float(f4(0.1)), None]),
    ],
)
def test_masking_and_unpacking(tmp_path, values, attributes, expected):
    assert line(tmp_path, values, attributes)[0] == expected


def test_a_range_is_counted_and_can_be_ignored(tmp_path):
    values, attributes = f4([-9, -1, 1, 5, np.nan]), {"_FillValue": f4(-9), "valid_range": f4([0, 2])}
    found, message = line(tmp_path, values, attributes)
    assert found == [None, None, 1, None, None]
    assert "'v' masked 2 cells" in message
    assert line(tmp_path, values, attributes, "--ignore-valid-range") == ([None, -1, 1, 5, None], "")


def test_a_scale_that_is_no_number_is_refused(tmp_path):
    path = write(tmp_path / "a.nc", {"v": (X, i2([1]), {"scale_factor": "large"})})
    assert "scale_factor of variable 'v'" in refusal(tmp_path, path)


def times(tmp_path, values, attributes):
    dataset, messages = build(tmp_path, write(tmp_path / "t.nc", {"time": (("time",), values, attributes)}))
    return cells(dataset, "time"), messages, dataset


@pytest.mark.parametrize(
    "calendar",
    ["standard", "Gregorian", "proleptic_gregorian", "JULIAN", "noleap", "365_day", "all_leap", "366_day", "360_day"],
)
def test_calendars_agree_with_cftime(tmp_path, calendar):
    units, day = "seconds since 1582-10-04 06:00", 86400
    anywhere = np.random.default_rng(2).integers(-1500 * 360 * day, 3000 * 360 * day, 2000)
    around = [np.arange(-400, 400) * day + int(years * 365.25) * day for years in (0, 118, 418)]
    seconds = np.unique(np.concatenate([anywhere, *around]))
    found, _, dataset = times(tmp_path, seconds, {"units": units, "calendar": calendar})
    dates = cftime.num2date(seconds, units, calendar.lower())
    assert found == [date.isoformat() for date in dates]
    days = query(dataset, "select('s', day=time.dayofyear)")["results"]["s"]["columns"]["day"]
    assert days == [date.dayofyr for date in dates]


@pytest.mark.parametrize(
    ("units", "value", "expected"),
    [
        ("Hour since 1-1-1 00:00:0.0", 17522904, "2000-01-01T00:00:00"),
        ("minutes since 1992-10-8 15:15:42 -6:00", 1, "1992-10-08T21:16:42"),
        ("d since 2000-01-01T05:30+0530", 0.5, "2000-01-01T12:00:00"),
        ("nanoseconds since 1970-01-01T00:00:00Z", 1_600_000_000 * 10**9, "2020-09-13T12:26:40"),
        ("days since 1850-01-01 00:00:00 UTC", 60000 + 1 / 3, "2014-04-11T08:00:00"),
        ("days since -4713-01-01 12:00:00", 2451545, "2000-01-01T12:00:00"),
        ("days since 19790101", 31, "1979-02-01T00:00:00"),
        ("months since 2000-01", 1.5, "2000-02-15T12:00:00"),
        ("months since 2001-01-31", 1, "2001-02-28T00:00:00"),
        ("years since 1900", -0.5, "1899-07-01T00:00:00"),
    ],
)
def test_units_of_time(tmp_path, units, value, expected):
    assert times(tmp_path, [value], {"units": units})[:2] == ([expected], "")


@pytest.mark.parametrize(
    ("values", "attributes", "why"),
    [
        ([1.0], {"units": "days since 0000-01-01"}, "no year 0"),
        ([1.0], {"units": "fortnights since 2000-01-01"}, "unit"),
        ([1.0], {"units": "days since 2001-02-29"}, "no such date"),
        ([1.0], {"units": "days since 2000-01-01 or so"}, "no date"),
        ([1.0], {"units": "days since 2000-01-01", "calendar": "martian"}, "calendar"),
        ([1.0, np.nan], {"units": "days since 2000-01-01"}, "missing"),
    ],
)
def test_a_time_that_cannot_be_decoded_stays_numeric(tmp_path, values, attributes, why):
    found, message, _ = times(tmp_path, values, attributes)
    assert found == listed(values)
    assert "stays numeric" in message
    assert why in message


@pytest.mark.parametrize(("stamps", "warned"), [([31, 60], False), ([31, 45], True), ([15.5, 45], False)])
def test_bounds_share_the_clock_and_a_part_of_late_stamps_gets_a_warning(tmp_path, stamps, warned):
    time = (("time",), stamps, {"units": "days since 2000-01-01", "bounds": "edges"})
    path = write(tmp_path / "a.nc", {"time": time, "edges": (("time", "n"), [[0, 31], [31, 60]])})
    dataset, message = build(tmp_path, path)
    assert cells(dataset, "edges") == [f"2000-0{month}-01T00:00:00" for month in (1, 2, 2, 3)]
    assert ("upper edge" in message) == warned


def test_groups_strings_and_what_cannot_be_held(tmp_path):
    with netCDF4.Dataset(tmp_path / "a.nc", "w") as file:
        put(file, "station", ("station",), ["Tromsø", ""])
        put(file, "code", ("station", "letters"), np.array([[b"a", b"\xe9", b""], [b"x", b"y", b"z"]]))
        put(file, "run_v", (), 7)
        put(file, "deep", tuple("abcdefghi"), np.zeros([1] * 9))
        file.createVariable("ragged", file.createVLType("i4", "list"), ("station",))
        file.createVariable("kind", file.createEnumType("u1", "kinds", {"a": 3, "b": 4}), ("station",))[:] = [4, 3]
        group = file.createGroup("run")
        put(group, "t", ("t",), [1], {"units": "days since 2000-01-01", "bounds": "edges"})
        put(group, "edges", ("t", "n"), [[0, 2]])
        put(group, "v", ("t", "station"), [[1.5, 2.5]], zlib=True)
    dataset, messages = build(tmp_path, tmp_path / "a.nc")
    assert cells(dataset, "station") == ["Tromsø", ""]
    assert cells(dataset, "code") == ["aé", "xyz"]
    assert cells(dataset, "kind") == [4, 3]
    assert (cells(dataset, "run_v"), cells(dataset, "run_v_")) == ([7], [1.5, 2.5])
    assert cells(dataset, "run_edges") == ["2000-01-01T00:00:00", "2000-01-03T00:00:00"]
    for words in ("'deep' is left out", "'ragged' is left out", "'run_v' occurs twice"):
        assert words in messages


def test_columns_take_what_describes_them(tmp_path):
    more = {
        "w": (CUBE, np.ones((1, 2, 3)), {"coordinates": "height"}),
        "height": ((), 2.0),
        "other": (("level",), [1, 2]),
    }
    path = cube(tmp_path / "a.nc", [0], more=more)
    dataset, _ = build(tmp_path, path, "--columns", "w*, lat")
    run("subset", dataset, tmp_path / "out.nc")
    with netCDF4.Dataset(tmp_path / "out.nc") as file:
        assert (set(file.variables), set(file.dimensions)) == ({"w", "height", *CUBE}, set(CUBE))
    assert "'tass' matches no variable" in refusal(tmp_path, path, "--columns", "v,tass", status=2)


def test_skip_bad_leaves_out_and_records_whatever_cannot_be_read(tmp_path):
    wide = {"lon": np.arange(300), "zlib": True, "shuffle": False}
    good, rotten = cube(tmp_path / "good.nc", [0], **wide), cube(tmp_path / "rotten.nc", [1], **wide)
    rotten.write_bytes(rotten.read_bytes()[:-200] + bytes(200))  # its last chunk, so it still opens
    (tmp_path / "page.nc").write_text("<html>")
    (tmp_path / "events.root").write_text("root")
    bad = [tmp_path / name for name in ("page.nc", "rotten.nc", "absent.nc", "events.root")]
    for path in bad:
        assert f"{path.name}'" in refusal(tmp_path, good, path)
    assert "variable 'v'" in refusal(tmp_path, rotten)
    dataset, messages = build(tmp_path, *bad[:2], good, *bad[2:], "--skip-bad")
    assert cells(dataset, "v") == listed(spelled([0], lon=wide["lon"]))
    assert messages.count("skipped") == 4
    recorded = json.loads(run("info", dataset, "--json").stdout)["skipped"]
    assert [item["file"] for item in recorded] == list(map(str, bad))
    assert "none of the files" in refusal(tmp_path, *bad[:3], "--skip-bad")


@pytest.mark.parametrize(
    "option",
    [
        ["--tree", "Events"],
        ["--label", "a=1"],
        ["--friend", "b.root"],
        ["--overlap", "both"],
        ["--spread", "-1"],
        ["--order", "random"],
        ["--scheme", "depth"],
        ["--leaf-shape", "depth=2"],
    ],
)
def test_options_that_do_not_fit_a_grid_are_refused(tmp_path, option):
    assert option[0] in refusal(tmp_path, cube(tmp_path / "a.nc", [0]), *option, status=2)


@pytest.mark.parametrize(
    "option",
    ["--overlap=last", "--spread=0", "--order=morton", "--scheme=kd", "--leaf-shape=x=2", "--ignore-valid-range"],
)
def test_options_for_grids_are_refused_for_events(tmp_path, option):
    (tmp_path / "a").write_text("PAR1")
    assert f"{option.split('=')[0]} is for grids" in refusal(tmp_path, tmp_path / "a", option, status=2)


def check_against_netcdf4(tmp_path, path):
    """Counts and extremes of each numeric variable, as netCDF4 masks them."""
    dataset, _ = build(tmp_path, path)
    expected = {}
    with netCDF4.Dataset(path) as file:
        times = {v.name: getattr(v, "bounds", "") for v in file.variables.values() if " since " in str(v.__dict__)}
        for name, variable in file.variables.items():
            if name in (*times, *times.values()) or np.dtype(variable.dtype).kind not in "iuf":
                continue
            variable.set_auto_scale(False)
            values = np.ma.masked_invalid(np.ma.atleast_1d(variable[...]).astype(float)).compressed()
            values = values * getattr(variable, "scale_factor", 1) + getattr(variable, "add_offset", 0)
            expected[name] = (values.size, *((values.min(), values.max()) if values.size else (None, None)))
    for name, wanted in expected.items():
        found = query(dataset, f"stats('s', row[{name!r}])")["results"]["s"]
        assert (found["count"], found["min"], found["max"]) == wanted, (path, name)


@pytest.mark.filterwarnings("ignore:WARNING. _FillValue not used", "ignore:invalid value encountered in cast")
def test_real_files(tmp_path, shared):
    paths = [path for path in (shared / "data/grids").rglob("*") if path.suffix in (".nc", ".cdf")]
    assert paths
    for path in paths:
        check_against_netcdf4(tmp_path, path)


def test_ferret_datasets(tmp_path):
    paths = list(Path("/usr/share/ferret-vis/data").glob("*"))
    if not paths:
        pytest.skip("needs Debian's ferret-datasets")
    for path in paths:
        check_against_netcdf4(tmp_path, path)
