"""Building a grid from many files, and appending to one."""

import random

import numpy as np
import pytest

import harness
from grid_inputs import CUBE, build, cells, cube, listed, refusal, spelled, write
from harness import query, run

TIME = ("time",)


def dates(*days):
    return [f"2000-01-{day:02}T00:00:00" for day in days]


def test_more_files_than_stay_open_join_in_time_order(tmp_path):
    paths = [cube(tmp_path / f"{day}.nc", [day], zlib=day % 3 > 0, fletcher32=day % 3 > 1) for day in range(40)]
    random.Random(1).shuffle(paths)
    dataset, messages = build(tmp_path, *paths)
    assert (cells(dataset, "v"), messages) == (listed(spelled(range(40))), "")


def packed(path, time, units, stored, scale):
    attributes = {"scale_factor": scale, "_FillValue": np.int16(-1)}
    return write(path, {"time": (TIME, np.int32(time), {"units": units}), "v": (TIME, np.int16(stored), attributes)})


@pytest.mark.parametrize("append", [False, True])
def test_each_file_has_its_own_clock_and_packing(tmp_path, append):
    early = packed(tmp_path / "b.nc", [10, 11], "days since 1999-12-22", [3, -1], 0.5)
    late = packed(tmp_path / "a.nc", [0, 8], "hours since 2000-01-03", [3, 30000], 0.3)
    dataset, _ = build(tmp_path, *([early] if append else [late, early]))
    if append:
        run("build", dataset, late, "--append")
    run("subset", dataset, tmp_path / "out.nc")
    for result in (dataset, build(tmp_path, tmp_path / "out.nc")[0]):
        assert cells(result, "time") == [*dates(1, 2, 3), "2000-01-03T08:00:00"]
        assert cells(result, "v") == [1.5, None, 3 * 0.3, 30000 * 0.3]


def test_an_overlap_fails_unless_the_user_chooses(tmp_path):
    paths = cube(tmp_path / "late.nc", [2, 3], add=0.5), cube(tmp_path / "early.nc", [0, 1, 2])
    message = refusal(tmp_path, *paths)
    for words in ("late.nc", "early.nc", "2000-01-03", "--overlap"):
        assert words in message
    for choice, added in (("first", [0, 0, 0, 0.5]), ("last", [0, 0, 0.5, 0.5])):
        dataset, _ = build(tmp_path, *paths, "--overlap", choice)
        assert cells(dataset, "v") == listed(spelled(range(4)) + np.array(added)[:, None, None])
    assert "overlap" in refusal(tmp_path, paths[0], cube(tmp_path / "copy.nc", [2, 3], add=0.5))


def test_steps_that_alternate_are_put_in_order(tmp_path):
    dataset, message = build(tmp_path, cube(tmp_path / "a.nc", [4, 2, 0]), cube(tmp_path / "b.nc", [1, 3]))
    assert cells(dataset, "v") == listed(spelled(range(5)))
    assert "alternate" in message


def test_one_file_keeps_its_order_and_its_repeated_steps(tmp_path):
    assert cells(build(tmp_path, cube(tmp_path / "a.nc", [2, 0, 0, 1]))[0], "time") == dates(3, 1, 1, 2)


def test_different_variables_merge_and_are_missing_where_no_file_has_them(tmp_path):
    day = {"day": (TIME, [0, 1])}
    u, v = cube(tmp_path / "u.nc", [0, 1], "u", more=day), cube(tmp_path / "v.nc", [0, 1.0001], more=day)
    relief = write(tmp_path / "relief.nc", {"relief": (("lat",), [5, 6])})
    dataset, message = build(tmp_path, relief, u, v, cube(tmp_path / "later.nc", [2], "u"))
    assert cells(dataset, "time") == dates(1, 2, 3)
    assert cells(dataset, "u") == listed(spelled([0, 1, 2]))
    assert cells(dataset, "v") == listed(spelled([0, 1.0001, np.nan]))
    assert (cells(dataset, "day"), cells(dataset, "relief")) == ([0, 1, None], [5, 6])
    assert "no file has 'v' at 1 of the 3 steps" in message
    assert "both have 'day'" in refusal(tmp_path, u, cube(tmp_path / "w.nc", [0, 1], "w", more={"day": (TIME, [0, 2])}))


@pytest.mark.parametrize("seed", range(6))
def test_axes_match_when_reversed_or_in_another_convention(tmp_path, seed):
    choose = random.Random(seed)
    lat, lon = np.arange(-30, 40, 10), np.arange(0, 360, 40)

    def axes():
        turned = np.roll(lon, choose.randrange(len(lon)))
        east = turned[0] + (turned - turned[0]) % 360 - choose.choice([0, 360])
        return {"lat": lat[:: choose.choice([1, -1])] + 0.004 * choose.random(), "lon": east[:: choose.choice([1, -1])]}

    first = axes()
    paths = [cube(tmp_path / f"{day}.nc", [day, day + 1], **(axes() if day else first)) for day in (0, 2, 4)]
    dataset, _ = build(tmp_path, *paths[:2], "--leaf-shape", "time=3,lat=2,lon=4")
    run("build", dataset, paths[2], "--append")
    assert cells(dataset, "v") == listed(spelled(range(6), **first))
    assert (cells(dataset, "lat"), cells(dataset, "lon")) == (listed(first["lat"]), listed(first["lon"]))


@pytest.mark.parametrize(
    ("days", "changes", "words"),
    [
        ([2], {"lat": (10, 20.02)}, "axis 'lat' differs"),
        ([2], {"lon": (0, 120)}, "axis 'lon' has length 3"),
        ([0.5, 1.5], {"name": "u"}, "axis 'time' differs"),
        ([2], {"since": "the start"}, "cannot be decoded"),
        ([2], {"more": {"time": (TIME, [2], {"units": "days since 2000-1-1", "calendar": "noleap"})}}, "calendar"),
        ([2], {"more": {"v": (CUBE, np.ones((1, 2, 3)), {"units": "degC"})}}, "the units 'K'"),
        ([2], {"more": {"v": (("time", "lon", "lat"), np.ones((1, 3, 2)))}}, "other dimensions"),
        ([2], {"more": {"v": (CUBE, np.full((1, 2, 3), "a"))}}, "the type"),
        ([2], {"more": {"v": (CUBE, np.full((1, 2, 3), 2**53 + 1))}}, "cannot hold"),
        ([2], {"more": {"mask": (("lat",), [1, 1])}}, "'mask' has other values"),
    ],
)
def test_files_that_do_not_fit_are_refused_by_name(tmp_path, days, changes, words):
    first = cube(tmp_path / "a.nc", [0, 1], more={"mask": (("lat",), [0, 1])})
    message = refusal(tmp_path, first, cube(tmp_path / "b.nc", days, **changes), "--skip-bad")
    assert words in message
    assert "b.nc" in message


@pytest.mark.parametrize("own", [{}, {"units": "seconds since 1900-01-01"}])
def test_an_auxiliary_time_orders_files_whose_own_says_nothing(tmp_path, own):
    def month(day):
        variables = {
            "time": (TIME, [0.0], own),
            "centre": (TIME, [day], {"units": "days since 2000-01-01"}),
            "v": (TIME, [day], {"coordinates": "centre"}),
        }
        return write(tmp_path / f"{day}.nc", variables)

    dataset, _ = build(tmp_path, month(5), month(2))
    run("build", dataset, month(7), "--append")
    assert (cells(dataset, "v"), cells(dataset, "centre")) == ([2, 5, 7], dates(3, 6, 8))


def test_files_without_times_join_in_the_order_given(tmp_path):
    paths = [write(tmp_path / f"{x}.nc", {"v": (TIME, [x, x + 1]), "s": (TIME, [f"{x}", ""])}) for x in (7, 1, 4)]
    dataset, message = build(tmp_path, *paths[:2])
    run("build", dataset, paths[2], "--append")
    assert (cells(dataset, "v"), cells(dataset, "s")) == ([7, 8, 1, 2, 4, 5], ["7", "", "1", "", "4", ""])
    assert "order given" in message


def test_time_may_be_the_last_dimension_and_types_widen(tmp_path):
    def stations(day, names, values):
        variables = {
            "station": (("station",), names),
            "time": (TIME, [day, day + 1], {"units": "days since 2000-01-01"}),
            "v": (("station", "time"), values),
        }
        return write(tmp_path / f"{day}.nc", variables)

    first = stations(0, ["a", "b"], np.int16([[1, -32767], [3, 4]]))
    dataset, _ = build(tmp_path, first, stations(2, ["b", "a"], np.int32([[70000, 6], [7, 8]])))
    run("build", dataset, stations(4, ["a", "b"], np.float32([[0.5, 1], [2, 3]])), "--append")
    assert cells(dataset, "v") == [1, None, 7, 8, 0.5, 1, 3, 4, 70000, 6, 2, 3]
    assert "it is b in" in refusal(tmp_path, first, stations(6, ["a", "c"], np.ones((2, 2))))


def test_an_append_refuses_steps_that_are_not_later(tmp_path):
    dataset, _ = build(tmp_path, cube(tmp_path / "a.nc", [2, 4]))
    head = (dataset / "head").read_bytes()
    for days, words in (([4, 5], "overlap"), ([0], "before the end"), ([3, 9], "before the end")):
        assert words in run("build", dataset, cube(tmp_path / "b.nc", days), "--append", status=1).stderr
    assert "already" in run("build", dataset, tmp_path / "a.nc", "--append", "--overlap", "first").stderr
    assert "exists already" in run("build", dataset, tmp_path / "b.nc", status=1).stderr
    assert (dataset / "head").read_bytes() == head
    run("build", dataset, tmp_path / "b.nc", "--replace")
    assert cells(dataset, "v") == listed(spelled([3, 9]))


@pytest.mark.parametrize(("choice", "added"), [("first", [0, 0, 0.5]), ("last", [0, 0.5, 0.5])])
def test_an_append_may_overlap_and_keeps_the_layout(tmp_path, choice, added):
    dataset, _ = build(tmp_path, cube(tmp_path / "a.nc", [0, 1]), "--leaf-shape", "time=1,lat=1,lon=2")
    run("build", dataset, cube(tmp_path / "b.nc", [1, 2], add=0.5), "--append", "--overlap", choice)
    assert cells(dataset, "v") == listed(spelled(range(3)) + np.array(added)[:, None, None])
    assert query(dataset, "total('s', v)")["scan"]["leaves_total"] == 3 * 2 * 2


def test_an_append_adds_variables(tmp_path):
    dataset, _ = build(tmp_path, cube(tmp_path / "v.nc", [0, 1]), "--append")
    for name, days in (("a", [1]), ("b", [2]), ("c", [2, 3])):
        run("build", dataset, cube(tmp_path / f"{name}.nc", days, name), "--append")
    run("build", dataset, write(tmp_path / "relief.nc", {"relief": (("lat",), [5, 6])}), "--append")
    for name, days in (("v", [0, 1]), ("a", [1]), ("b", [2]), ("c", [2, 3])):
        assert cells(dataset, name) == listed(spelled([day if day in days else np.nan for day in range(4)]))
    assert (cells(dataset, "time"), cells(dataset, "relief")) == (dates(1, 2, 3, 4), [5, 6])


def test_events_and_grids_do_not_mix(tmp_path):
    events, path = harness.build(tmp_path, {"x": [1]}), cube(tmp_path / "a.nc", [0])
    assert "holds events" in run("build", events, path, "--append", status=1).stderr
    grid, _ = build(tmp_path, path)
    assert "holds a grid" in run("build", grid, events.parent / "events.parquet", "--append", status=1).stderr


def test_real_series(tmp_path, shared):
    folder = shared / "data/grids"
    months, _ = build(tmp_path, *sorted(folder.glob("nemo/*.nc"), reverse=True))
    assert [time[:7] for time in cells(months, "time_centered")] == ["2015-01", "2015-02", "2015-03"]
    run_of_centuries, _ = build(tmp_path, *folder.glob("hadgem2_es/*.nc"), "--overlap", "last")
    assert len(set(cells(run_of_centuries, "time"))) == 3529
    pair, _ = build(tmp_path, *folder.glob("tasm*.nc"))
    assert query(pair, "mean('range', tasmax - tasmin)")["results"]["range"]["mean"] > 0


def test_a_file_may_have_no_steps(tmp_path):
    empty = cube(tmp_path / "empty.nc", [])
    dataset, _ = build(tmp_path, empty)
    assert cells(dataset, "v") == []
    run("build", dataset, empty, cube(tmp_path / "a.nc", [3]), "--append")
    assert cells(dataset, "v") == listed(spelled([3]))
