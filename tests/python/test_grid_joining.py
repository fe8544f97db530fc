"""Files of several origins join in the right order, once each, and none stands for another."""

import json
import shutil

import netCDF4
import numpy as np
import pytest
import xarray as xr

from grid_inputs import build, cells, refusal, write
from harness import ROOT, run

TIME, MAP = ("time",), ("time", "x")


def series(path, days, name="v", attributes=None, time="time", about=None, **more):
    """A variable whose cells are its days. `about` are the global attributes."""
    days = np.array(days, float)
    variables = {
        time: ((time,), days, {"units": "days since 2000-01-01"}),
        name: ((time, "x"), days[:, None], attributes),
    }
    write(path, variables | more)
    with netCDF4.Dataset(path, "a") as file:
        file.setncatts(about or {})
    return path


def joined(tmp_path, paths, append):
    dataset, _ = build(tmp_path, *paths[: 1 if append else None])
    for path in paths[1:] if append else ():
        run("build", dataset, path, "--append")
    return dataset


def refused(tmp_path, paths, append):
    if not append:
        return refusal(tmp_path, *paths)
    return run("build", joined(tmp_path, paths[:-1], False), paths[-1], "--append", status=1).stderr


def exported(tmp_path, dataset):
    run("subset", dataset, tmp_path / "out.nc", "--replace")
    return netCDF4.Dataset(tmp_path / "out.nc")


both_ways = pytest.mark.parametrize("append", [False, True])


@both_ways
@pytest.mark.parametrize(
    "versions", [[None, ["1", "5"], "5"], ["1", ["1", "5"], None], ["1", "1", "5"], ["1", "5", ["5", "5"]]]
)
def test_era5_downloads_are_one_series(tmp_path, versions, append):
    paths = []
    for i, version in enumerate(versions):
        time = "valid_time" if version else "time"
        more = {"expver": ((time,) * isinstance(version, list), version), "number": ((), 0)} if version else {}
        attributes = {"coordinates": "number expver"} if version else {}
        paths.append(series(tmp_path / f"{i}.nc", [2 * i, 2 * i + 1], "t2m", attributes, time, **more))
    dataset = joined(tmp_path, paths, append)
    assert cells(dataset, "t2m") == list(range(6))
    assert cells(dataset, "expver") == [
        x for each in versions for x in (each if type(each) is list else [each or ""] * 2)
    ]


def test_an_axis_of_another_name_is_matched_by_its_values(tmp_path):
    def levels(day, name, values, units):
        variables = {name: ((name,), values, {"units": units}), "t": (("time", name), [values])}
        return series(tmp_path / f"{day}.nc", [day], **variables)

    old = levels(0, "level", [500, 850], "millibars")
    dataset, _ = build(tmp_path, old, levels(1, "pressure_level", [850.0, 500.0], "hPa"))
    assert cells(dataset, "t") == [500, 850, 500, 850]
    assert "differs" in refusal(tmp_path, old, levels(2, "pressure_level", [500, 700], "hPa"))
    assert "'Pa'" in refusal(tmp_path, old, levels(3, "level", [500, 850], "Pa"))
    mixed = series(tmp_path / "mixed.nc", [4], t=(("time", "expver", "level"), np.ones((1, 2, 2))))
    assert "(time, expver, level)" in refusal(tmp_path, old, mixed)


def wrf(path, *dates):
    texts = np.array([list(f"2020-{date}:00:00") for date in dates], "S1")
    numbers = [int(date.replace("-", "")) for date in dates]
    return write(path, {"Times": (("Time", "DateStrLen"), texts), "T2": (("Time",), numbers)})


@pytest.mark.parametrize("options", [[], ["--columns", "T2"]])
def test_wrf_files_are_ordered_by_their_times(tmp_path, options):
    early, late = wrf(tmp_path / "b.nc", "01-31_12", "01-31_18"), wrf(tmp_path / "a.nc", "02-01_00", "02-30_00")
    dataset, messages = build(tmp_path, late, early, *options)
    assert (cells(dataset, "T2"), messages) == ([13112, 13118, 20100, 23000], "")
    restart = wrf(tmp_path / "c.nc", "02-30_00", "03-01_00")
    assert "Time = 2020-02-30T00:00:00" in run("build", dataset, restart, "--append", *options, status=1).stderr
    assert "before the end" in run("build", dataset, wrf(tmp_path / "d.nc", "01-01_00"), "--append", status=1).stderr
    run("build", dataset, restart, "--append", "--overlap", "first", *options)
    assert cells(dataset, "T2")[-2:] == [23000, 30100]


@pytest.mark.parametrize(
    ("units", "same"),
    [
        (["m/s", "m s-1", " meter second**-1"], True),
        (["K", "kelvin", "degK"], True),
        (["kg m-2 s-1", "kg/m2/s"], True),
        (["hPa", "millibar"], True),
        (["1", "kg kg-1", "kg/kg"], True),
        (["m of water**2", "m of water^2"], True),
        (["hPa", "Pa"], False),
        (["mK", "m K"], False),
        (["s", "Hz"], False),
        (["kg/kg", "mol mol-1"], False),
        (["", "K", "degC"], False),
        (["psu", "g/kg"], False),
    ],
)
def test_spellings_of_one_unit_join(tmp_path, units, same):
    paths = [series(tmp_path / f"{i}.nc", [i], "v", {"units": text}) for i, text in enumerate(units)]
    assert same or f"'{units[-1]}'" in refusal(tmp_path, *paths)
    assert not same or cells(joined(tmp_path, paths, append=True), "v") == list(range(len(units)))


@both_ways
@pytest.mark.parametrize("named", [{}, {"coordinates": "t"}])
@pytest.mark.parametrize("second", [(600, "2021-06-01 12:00"), (0, "2021-06-01 12:10")])
def test_equal_maps_with_a_scalar_time_do_not_collapse(tmp_path, named, second, append):
    paths = [
        write(tmp_path / f"{i}.nc", {"v": (("x",), [1, 2], named), "t": ((), t, {"units": f"seconds since {origin}"})})
        for i, (t, origin) in enumerate([(0, "2021-06-01 12:00"), second])
    ]
    assert "2021-06-01T12:10:00" in refused(tmp_path, paths, append)


def dry_day(path, name="rain", **about):
    write(path, {name: (("x",), [0, 0]), "palette": (("rgb",), [1, 2, 3])})
    with netCDF4.Dataset(path, "a") as file:
        file.setncatts(about)
    return path


@pytest.mark.parametrize(("attribute", "append"), [("time_coverage_start", False), ("day", True), (None, False)])
def test_equal_maps_without_a_time_dimension_do_not_collapse(tmp_path, attribute, append):
    paths = [dry_day(tmp_path / f"{day}.nc", **({attribute: day} if attribute else {})) for day in "12"]
    assert "no time dimension" in refused(tmp_path, paths, append)
    assert cells(build(tmp_path, *paths, "--overlap", "first")[0], "rain") == [0, 0]


def test_files_without_a_time_dimension_merge_their_variables(tmp_path):
    rain, snow = (dry_day(tmp_path / f"{name}.nc", name, product=name) for name in ("rain", "snow"))
    dataset, _ = build(tmp_path, rain)
    assert "already" in run("build", dataset, rain, "--append").stderr
    run("build", dataset, snow, rain, "--append")
    assert cells(dataset, "snow") == cells(build(tmp_path, rain, snow)[0], "snow") == [0, 0]


@both_ways
@pytest.mark.parametrize("days", [[0], [1]])
@pytest.mark.parametrize("how", ["coordinate", "scalar", "attribute"])
def test_members_of_an_ensemble_are_refused(tmp_path, how, days, append):
    def member(number, days):
        more = {"about": {"realization": number}} if how == "attribute" else {"realization": ((), number)}
        named = {"coordinates": "realization"} if how == "coordinate" else {}
        return series(tmp_path / f"{number}.nc", days, "v", named, **more)

    assert "realization" in refused(tmp_path, [member(1, [0]), member(2, days)], append)


@both_ways
def test_each_variable_keeps_its_own_scalar_coordinate(tmp_path, append):
    def at(name, height, day):
        more = {"height": ((), height, {"units": "m", "bounds": "span"}), "span": (("n",), [height - 1, height + 1])}
        return series(tmp_path / f"{name}{day}.nc", [day], name, {"coordinates": "height"}, **more)

    heights = {"tas": 2, "sfcWind": 10, "uas": 10, "huss": 2}
    paths = [at(name, height, 0) for name, height in heights.items()]
    dataset = joined(tmp_path, paths, append)
    run("build", dataset, *(at(name, height, 1) for name, height in reversed(heights.items())), "--append")
    with exported(tmp_path, dataset) as file:
        own = {name: file[file[name].coordinates] for name in heights}
        assert {name: height[...] for name, height in own.items()} == heights
        assert file[own["uas"].bounds][:].tolist() == [9, 11]
    assert "'height' = 10.0 m" in run("build", dataset, at("sfcWind", 2, 2), "--append", status=1).stderr


def test_a_computed_variable_has_only_the_scalar_coordinates_of_its_fields(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, height in {"tas": 2, "wind": 10, "gust": 10}.items():
        series(f"{name}.nc", [0], name, {"coordinates": "height"}, height=((), height))
    run("build", "d.ort", "tas.nc", "wind.nc", "gust.nc")

    def heights(*words):
        run(*words, "--replace")
        with netCDF4.Dataset("out.nc") as file:
            return [file[name][...] for name in getattr(file["v"], "coordinates", "").split()]

    for script, expected in {"tas - 1": [2], "gust - wind": [10], "tas * wind": [], "w.wind": []}.items():
        assert heights("define", "d.ort", "v", "-e", script, "--with", "w=wind.nc", "--out", "out.nc") == expected
    for first, expected in {"tas": [], "gust": [10]}.items():
        assert heights("composite", "out.nc", f"a={first}.nc", "b=wind.nc", "--name", "v", "-e", "b.wind") == expected


@both_ways
def test_successive_forecasts_keep_their_reference_times(tmp_path, append):
    def forecast(day):
        start = ((), day, {"units": "days since 2000-01-01", "standard_name": "forecast_reference_time"})
        return series(tmp_path / f"{day}.nc", [day, day + 1], "v", {"coordinates": "start"}, start=start)

    with exported(tmp_path, joined(tmp_path, [forecast(day) for day in (0, 2, 4)], append)) as file:
        assert (file["v"][:, 0].tolist(), file["start"][:].tolist()) == ([0, 1, 2, 3, 4, 5], [0, 0, 2, 2, 4, 4])


@both_ways
def test_equal_stamps_of_different_periods_are_refused(tmp_path, append):
    def means(name, bounds):
        time = (TIME, [31.0], {"units": "days since 2000-01-01", "bounds": "period"})
        return write(tmp_path / f"{name}.nc", {"time": time, "period": (("time", "n"), [bounds]), name: (TIME, [1])})

    january = means("a", [0.0, 31.0])
    assert "another period" in refused(tmp_path, [january, means("b", [31.0, 60.0])], append)
    assert cells(joined(tmp_path, [january, means("c", [0, 31])], append), "c") == [1]


@both_ways
def test_stamps_at_the_end_of_their_periods_join_no_others(tmp_path, append):
    def mean(stamp, bounds, name="period"):
        time = (TIME, [float(stamp)], {"units": "days since 2000-01-01", "bounds": name})
        more = {name: (("time", "n"), [bounds])} if bounds else {}
        return write(tmp_path / f"{stamp}.nc", {"time": time, "v": (TIME, [stamp])} | more)

    start, january = mean(0, [0, 0]), mean(31, [0, 31])
    for february in (mean(45, [31, 60]), mean(46, None)):
        assert "at the end of its period" in refused(tmp_path, [january, february], append)
    assert cells(joined(tmp_path, [start, january, mean(60, [31, 60])], append), "v") == [0, 31, 60]


def test_a_map_projection_is_compared_by_its_parameters(tmp_path):
    def projected(day, value, pole):
        crs = ((), value, {"grid_mapping_name": "rotated_latitude_longitude", "grid_north_pole_latitude": pole})
        return series(tmp_path / f"{day}.nc", [day], "v", {"grid_mapping": "crs"}, crs=crs)

    assert cells(build(tmp_path, projected(0, 0, 39.3), projected(1, 1, np.float32(39.3)))[0], "v") == [0, 1]
    assert "map projection" in refusal(tmp_path, projected(0, 0, 39.3), projected(1, 0, 6.5))


@both_ways
def test_another_scalar_that_differs_gets_a_value_for_each_step(tmp_path, append):
    paths = [series(tmp_path / f"{day}.nc", [day, day + 1], orbit=((), max(day, 2))) for day in (0, 2, 4, 6)]
    assert cells(joined(tmp_path, paths, append), "orbit") == [2, 2, 2, 2, 4, 4, 6, 6]


@both_ways
def test_attributes_that_differ_are_dropped(tmp_path, append):
    def day(number, **attributes):
        about = {"title": f"day {number}", "time_coverage_end": f"{number}", "institution": "here"}
        return series(tmp_path / f"{number}.nc", [number], "v", attributes | {"units": "K"}, about=about)

    paths = [day(0, actual_range=[0.0, 0.0], comment="final", source="a"), day(1, comment="early", source="a"), day(2)]
    dataset = joined(tmp_path, paths, append)
    info = json.loads(run("info", dataset, "--json").stdout)
    assert info["attributes"] == {"title": "day 0", "institution": "here"}
    assert next(v for v in info["variables"] if v["name"] == "v")["attributes"] == {"units": "K", "source": "a"}


@pytest.mark.parametrize("kind", ["with times", "without times", "zarr without times"])
def test_no_file_counts_twice(tmp_path, kind):
    def day(number):
        if kind == "with times":
            return series(tmp_path / f"{number}.nc", [number])
        if kind == "without times":
            return write(tmp_path / f"{number}.nc", {"v": (TIME, [number])})
        xr.Dataset({"v": ("time", [number])}).to_zarr(tmp_path / f"{number}.zarr", consolidated=False)
        return tmp_path / f"{number}.zarr"

    first, second = day(0), day(1)
    (tmp_path / "link").symlink_to(first)
    dataset, message = build(tmp_path, first, tmp_path / "link")
    assert cells(dataset, "v") == [0] and "read once" in message
    copy = (shutil.copytree if first.is_dir() else shutil.copy)(first, tmp_path / "copy")
    head = (dataset / "head").read_bytes()
    assert "copy' already" in run("build", dataset, copy, "--append").stderr
    assert (dataset / "head").read_bytes() == head
    run("build", dataset, first, second, "--append")
    assert cells(dataset, "v") == [0, 1]
    assert [source["file"] for source in json.loads(run("info", dataset, "--json").stdout)["sources"]] == [
        str(first),
        str(second),
    ]
    run("build", dataset, first, "--append", "--repeat")
    assert cells(dataset, "v") == ([0, 1] if kind == "with times" else [0, 1, 0])


def test_a_file_with_the_same_steps_and_other_values_is_no_repeat(tmp_path):
    dataset, _ = build(tmp_path, series(tmp_path / "a.nc", [0, 1]))
    changed = series(tmp_path / "a.nc", [0, 1], v=(MAP, [[0.0], [5.0]]))
    assert "overlap" in run("build", dataset, changed, "--append", status=1).stderr


# Release 0.1.0 built each dataset of tests/data/format-1-grids from the file that these give for step 0.


def packed(path, step):
    packing = {"scale_factor": np.float32(0.01), "add_offset": np.float32(-327.65)}
    return series(path, [step], v=(MAP, np.int16([[100]]), packing), relief=(("x",), np.int16([32764]), packing))


def in_units(path, step, units, first=0.0):
    return write(path, {"time": (TIME, [first + step], {"units": units}), "v": (TIME, [step])})


OLD_INPUTS = {
    "packed": packed,
    "named": lambda path, step: in_units(path, step, "days since 01-JAN-1990"),
    "absolute": lambda path, step: in_units(path, step, "day as %Y%m%d.%f", 20000101.0),
    "compact": lambda path, step: in_units(path, step, "days since 20000101T121500"),
    "timeless": lambda path, step: write(path, {"v": (TIME, [step])}),
}


def old(tmp_path, name):
    return shutil.copytree(ROOT / "tests/data/format-1-grids" / name, tmp_path / name)


def test_an_old_dataset_goes_on_unpacking_in_float64(tmp_path, cluster):
    dataset = old(tmp_path, "packed")
    run("build", dataset, packed(tmp_path / "0.nc", 0), packed(tmp_path / "1.nc", 1), "--append")
    run("build", dataset, packed(tmp_path / "2.nc", 2), "--append", "--cluster", cluster.state)
    assert cells(dataset, "v") == [100 * float(np.float32(0.01)) + float(np.float32(-327.65))] * 3
    with exported(tmp_path, dataset) as file:
        file.set_auto_scale(False)
        assert file["v"][:, 0].tolist() == [100] * 3


@pytest.mark.parametrize(("name", "first"), [("named", 0), ("absolute", 20000101)])
def test_a_time_that_an_old_dataset_has_as_a_number_stays_one(tmp_path, name, first):
    dataset = old(tmp_path, name)
    assert "stays numeric" in run("build", dataset, OLD_INPUTS[name](tmp_path / "1.nc", 1), "--append").stderr
    assert cells(dataset, "time") == [first, first + 1]


def test_an_old_dataset_whose_times_were_misread_must_be_built_again(tmp_path):
    path = OLD_INPUTS["compact"](tmp_path / "1.nc", 1)
    assert "misread" in run("build", old(tmp_path, "compact"), path, "--append", status=1).stderr


def test_an_old_dataset_knows_a_file_without_times_by_its_path(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    dataset, make = old(tmp_path, "timeless"), OLD_INPUTS["timeless"]
    assert "--repeat" in run("build", dataset, make("0.nc", 0), "--append", status=1).stderr
    run("build", dataset, make("1.nc", 1), "--append")
    assert cells(dataset, "v") == [0, 1]


def test_a_cluster_reads_the_files_as_one_machine_does(tmp_path, cluster):
    def download(step, time):
        variables = {
            time: ((time,), np.float32([step / 24]), {"units": "days since 2000-01-01"}),
            "v": ((time, "x"), np.int16([[100 + step] * 50]), {"scale_factor": np.float32(0.01)}),
            "orbit": ((), step),
        }
        return write(tmp_path / f"{step}.nc", variables, compression="zstd")

    paths = download(5, "time"), download(7, "valid_time")
    near, far = build(tmp_path, *paths)[0], build(tmp_path, *paths, "--cluster", cluster.state)[0]
    assert all(cells(far, name) == cells(near, name) for name in ("time", "v", "orbit"))
    dataset = old(tmp_path, "absolute")
    run("build", dataset, OLD_INPUTS["absolute"](tmp_path / "1.nc", 1), "--append", "--cluster", cluster.state)
    assert cells(dataset, "time") == [20000101, 20000102]
