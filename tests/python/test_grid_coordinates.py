"""Awkward coordinates in searches and joins: periods, other calendars, repeats and the seam."""

import numpy as np
import pytest

from grid_inputs import build, write
from harness import query, run

EAST = {"units": "degrees_east"}


@pytest.fixture
def line(tmp_path):
    """Builds a grid of one dimension, whose variable `v` is the index."""

    def make(name, values, attributes=None, **more):
        axis = {} if isinstance(values, int) else {name: ((name,), values, attributes)}
        index = np.arange(float(len(values) if axis else values))
        return build(tmp_path, write(tmp_path / "line.nc", axis | {"v": ((name,), index)} | more))[0]

    return make


def days(calendar):
    return {"units": "days since 2000-01-01", "calendar": calendar}


def selected(dataset, value, *options, where="True"):
    return query(dataset, f"if {where}: select('r', x={value})", *options)["results"]["r"]["columns"]["x"]


def test_the_step_nearest_to_a_period_lies_within_it(line):
    monthly = line("time", [15.5, 45, 74.5, 105], days("noleap"))
    for period, steps in {"'2000-03'": [2], "(2000, 2)": [1], "'2000'": [0], "'2000-03-10'": [2], "'2001'": []}.items():
        assert selected(monthly, "v", where=f"near(time, {period})") == steps
    noons = line("time", np.arange(5) + 0.5, days("standard"))
    assert selected(noons, "row.nearest(time=(2000, 1, time.day)).v") == [0, 1, 2, 3, 4]


def test_a_day_that_the_other_calendar_lacks_has_a_nearest(line):
    flat, plain = (line("time", np.arange(90) + 0.5, days(calendar)) for calendar in ("360_day", "noleap"))
    late = "'2000-02-27' <= time <= '2000-03-01'"
    assert selected(flat, "o.v", f"--with=o={plain}", where=late) == [57, 58, None, None, 59]
    for method in ("nearest", "interp"):
        value = f"o.{method}(time=time).v"
        assert selected(flat, value, f"--with=o={plain}", where=late) == [57, 58, 58, 58, 59]
        assert selected(plain, value, f"--with=o={flat}", where="time == '2000-01-31'") == [29]


@pytest.mark.parametrize("values", [[1.0, 2.0, 1.0], [7, 7, 8], ["b", "a", "b"]])
def test_a_coordinate_that_repeats_joins_only_by_position(line, values):
    repeating, plain = line("x", values), line("x", values[1:])
    assert selected(repeating, "o.v", f"--with=o={line('x', values)}") == [0, 1, 2]
    assert (
        "'x' repeats a value" in run("query", plain, "-e", "mean('r', o.v)", f"--with=o={repeating}", status=2).stderr
    )


def test_a_seam_column_that_is_there_twice_is_no_repeat(line):
    cyclic = line("lon", [0.0, 120, 240, 360], EAST)
    assert selected(line("lon", [-120.0, 0], EAST), "o.v", f"--with=o={cyclic}") == [2, 0]


@pytest.mark.parametrize(
    ("centres", "stored", "expected"),
    [
        ([0.0, 90], [[315.0, 45], [45, 135]], [[-45, 45], [45, 135]]),
        ([90.0, 180], [[45.0, 135], [135, -135]], [[45, 135], [135, 225]]),
        ([180.0, 270], [[180.0, 270], [270, 0]], [[180, 270], [270, 360]]),
        ([135.0, 315], [[0.0, 270], [270, 360]], [[0, 270], [270, 360]]),
    ],
)
def test_bounds_that_are_written_across_the_seam(line, centres, stored, expected):
    dataset = line("lon", centres, EAST | {"bounds": "edges"}, edges=(("lon", "side"), stored))
    assert selected(dataset, "bounds(lon)") == expected
    assert selected(dataset, "width(lon)") == [high - low for low, high in expected]


@pytest.mark.parametrize("lon", [[350.0, 0, 10, 20], [20.0, 10, 0, 350], [0.0, 350]])
def test_a_region_runs_from_west_to_east(line, lon):
    (region,) = query(line("lon", lon, EAST), "regions('r', v)")["results"]["r"]["regions"]
    assert region["bounds"] == {"lon": [350, max(set(lon) - {350})]}


def test_a_cell_that_two_calls_reach_counts_once(line):
    results = query(line("time", 4), "for _ in (1, 2):\n regions('r', v)\n spells('s')")["results"]
    assert [region["cells"] for region in results["r"]["regions"]] == [4]
    assert results["s"] == {"kind": "spells", "count": 1, "longest": 4, "cells": 4}


def test_likely_slips_are_warned_of(line):
    short, long = line("x", 2), line("x", 3)
    for value, warning in {
        "o.at(x=0.5).v": "o.at(x=...) finds no step of 'x'",
        "row.interp(x=2).v": "row.interp(x=...) finds no step of 'x'",
    }.items():
        assert run("query", short, "-e", f"mean('r', {value})", f"--with=o={long}").stderr.count(warning) == 1
    assert not run("query", short, "-e", "mean('r', o.at(x=x).v + o.at(x=2).v)", f"--with=o={long}").stderr


def test_a_matrix_is_not_read_as_its_diagonal(line):
    matrix = line("x", 2, square=(("x", "x"), [[1, 2], [3, 4]]))
    assert "'square' has the dimension 'x' twice" in run("query", matrix, "-e", "mean('r', square)", status=2).stderr


def test_coordinates_on_different_scales_are_not_joined(line, tmp_path):
    own, other = line("p", [1000.0, 500], {"units": "hPa"}), line("p", [1e5, 5e4, 1000], {"units": "Pa"})
    for value in ("o.v", "o.interp(p=p).v"):
        done = run("query", own, "-e", f"mean('r', {value})", f"--with=o={other}", status=2)
        assert "'p' is in Pa, and is searched with values in hPa" in done.stderr
    done = run("composite", tmp_path / "out", f"a={own}", f"b={other}", "--name", "z", "-e", "a.v", status=1)
    assert "one is in hPa and the other in Pa" in done.stderr
    assert selected(own, "o.at(p=p * 100).v", f"--with=o={other}") == [0, 1]
    assert selected(own, "o.v", f"--with=o={line('p', [500.0, 1000], {'units': 'millibar'})}") == [1, 0]


def test_a_composite_has_each_longitude_once(line, tmp_path):
    a, b = line("lon", [350.0, 0, 10, 20], EAST), line("lon", [0.0, 30], EAST)
    run("composite", tmp_path / "both", f"a={a}", f"b={b}", "--name", "z", "-e", "b.v if isnan(a.v) else a.v")
    assert sorted(selected(tmp_path / "both", "[lon, z]")) == [[0, 1], [10, 2], [20, 3], [30, 1], [350, 0]]


def test_a_composite_takes_a_result_by_positions(line, tmp_path):
    bare = line("x", 4)
    run("query", bare, "-e", "if x > 1: mean('m', 10 * v, by=x)", "--out", tmp_path / "means")
    script = ["--name", "z", "-e", "a.v + b.m"]
    run("composite", tmp_path / "sum", f"b={tmp_path / 'means'}", f"a={bare}", *script)
    assert selected(tmp_path / "sum", "z") == [None, None, 22, 33]
    done = run("composite", tmp_path / "no", f"a={bare}", f"b={line('x', [1, 4])}", *script, status=1)
    assert "only one has a coordinate" in done.stderr
