"""What the steps of a time axis stand for: stamps at their ends, gaps, and widths without bounds."""

import json

import numpy as np
import pandas as pd
import pytest

from grid_inputs import build, write
from harness import query, run

UNITS = {"units": "days since 2001-01-01"}
EDGES = np.cumsum([0, 31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31], dtype=float)
MONTHS = np.stack([EDGES[:-1], EDGES[1:]], 1)


def series(path, days, bounds=None, values=None):
    """`x` counts the steps from 1."""
    variables = {
        "time": (("time",), np.array(days, float), UNITS | ({} if bounds is None else {"bounds": "edges"})),
        "x": (("time", "y"), np.c_[np.arange(1.0, len(days) + 1) if values is None else values]),
    }
    return write(path, variables | ({} if bounds is None else {"edges": (("time", "two"), bounds)}))


def columns(dataset, code, *options):
    return query(dataset, code, *options)["results"]["s"]["columns"]


@pytest.fixture
def at_end(tmp_path):
    return build(tmp_path, series(tmp_path / "end.nc", EDGES[1:], MONTHS))[0]


def test_a_step_stamped_at_its_end_has_the_fields_of_its_middle(at_end):
    code = """
before = row.shift(time=-1).time
either = time if x > 1 else bounds(time)[0]
select("s", t=time, year=time.year, month=time.month, season=time.season, either=either.day, width=width(time),
       before=before.month if before == before else 0, listed=[t.month for t in [time, time] if x > 0][-1])
"""
    found = columns(at_end, code)
    assert found["t"][-1] == "2002-01-01T00:00:00"
    assert found["year"] == [2001] * 12
    assert found["month"] == found["listed"] == list(range(1, 13))
    assert found["before"] == list(range(12))
    assert found["season"][1:3] == ["DJF", "MAM"]
    assert found["either"][:3] == [1, 15, 16]
    assert found["width"] == np.diff(EDGES).tolist()


@pytest.mark.parametrize("options", [(), ("--no-prune",)])
@pytest.mark.parametrize(
    ("condition", "months"),
    [
        ("time == '2001-01'", [1]),
        ("time >= '2001-12'", [12]),
        ("time > '2001'", []),
        ("'2001-03' <= time <= (2001, 4)", [3, 4]),
        ("time in ('2001-02', '2001-07')", [2, 7]),
        ("near(time, '2001-06')", [6]),
        ("x == row.at(time='2001-05').x", [5]),
        ("x == row.nearest(time='2001-05-02').x", [5]),
        ("x == row.at(time=(time.year, time.month)).x == row.at(time=time).x", list(range(1, 13))),
    ],
)
def test_it_meets_the_dates_of_its_middle(at_end, condition, months, options):
    assert columns(at_end, f"if {condition}: select('s', x=x)", *options)["x"] == months


def test_one_stamp_elsewhere_leaves_all_as_stored(tmp_path):
    mixed = series(tmp_path / "a.nc", [20, *EDGES[2:]], MONTHS)
    assert columns(mixed, "select('s', m=time.month)")["m"][:3] == [1, 3, 4]


def test_a_result_by_time_keeps_its_months(at_end, tmp_path):
    run("query", at_end, "-e", "if x < 4: mean('x', x, by=time)", "--out", tmp_path / "means.nc")
    assert columns(tmp_path / "means.nc", "select('s', m=time.month)")["m"] == [1, 2, 3]


def test_joins_match_the_periods_and_not_the_stamps(at_end, tmp_path):
    code, months = "select('s', b=b.x)", list(range(1, 13))
    centred, bare = series(tmp_path / "mid.nc", MONTHS.mean(1), MONTHS), series(tmp_path / "bare.nc", EDGES[1:])
    for own, other in ((at_end, centred), (centred, at_end), (at_end, bare), (bare, at_end), (at_end, at_end)):
        assert columns(own, code, f"--with=b={other}")["b"] == months
    at_start = series(tmp_path / "start.nc", EDGES[:-1])
    assert "time.month" in run("query", at_end, f"--with=b={at_start}", "-e", code, status=2).stderr


@pytest.mark.parametrize("share", [1, 0.5], ids=["end", "middle"])
def test_a_composite_keeps_each_month_in_its_place(tmp_path, share):
    a = series(tmp_path / "a.nc", EDGES[1:9], MONTHS[:8])
    b = series(tmp_path / "b.nc", MONTHS[4:] @ [1 - share, share], MONTHS[4:], np.arange(5.0, 13))
    run("composite", tmp_path / "out", f"a={a}", f"b={b}", "--name", "x", "-e", "b.x if isnan(a.x) else a.x")
    found = columns(tmp_path / "out", "select('s', x=x, month=time.month)")
    assert found["x"] == found["month"] == list(range(1, 13))


def test_a_monthly_abstract_takes_the_last_day_of_each_month(tmp_path):
    days = np.arange(90.0)
    parts = [series(tmp_path / f"{d[0]}.nc", d + 1, np.stack([d, d + 1], 1), d) for d in (days[:40], days[40:])]
    dataset, _ = build(tmp_path, parts[0], "--abstract", "monthly", "--reduce", "time=month")
    run("build", dataset, parts[1], "--append")
    expected = [days[int(first) : int(end)].mean() for first, end in MONTHS[:3]]
    assert columns(f"{dataset}#monthly", "select('s', x=x, m=time.month)") == {"x": expected, "m": [1, 2, 3]}
    code = "mean('m', x, by=time.month)"
    assert "'monthly' gives the exact answer" in run("query", dataset, "-e", code, "--explain").stdout
    assert [group["mean"] for group in query(dataset, code)["results"]["m"]["groups"]] == expected


def test_a_reduction_by_steps_is_stamped_at_their_middle(at_end):
    run("abstract", at_end, "thirds", "--reduce", "time=3")
    assert columns(f"{at_end}#thirds", "select('s', m=time.month)")["m"] == [2, 5, 8, 11]


def field(path, days, order=("time", "y")):
    shape = [len(days) if name == "time" else 3 for name in order]
    return write(path, {"time": (("time",), np.array(days, float), UNITS), "x": (order, np.ones(shape))})


def stored_regions(dataset, *options):
    (result,) = json.loads(run("find", dataset, "--json", *options).stdout)["results"].values()
    return [region["cells"] for region in result["regions"]]


@pytest.mark.parametrize("order", [("time", "y"), ("y", "time")])
@pytest.mark.parametrize("leaves", ["time=2,y=2", "time=16,y=3"])
def test_a_gap_ends_spells_and_regions(tmp_path, order, leaves):
    days = [0, 1, 2, 3, 4.5, 300, 301, 302, 304]
    dataset, _ = build(tmp_path, field(tmp_path / "a.nc", days, order), "--leaf-shape", leaves)
    code = "if x > 0:\n spells('s')\n spells('long', min_length=4)\n spells('across', along='y')\n regions('r')"
    results = query(dataset, code, "--threads", 3)["results"]
    found = {name: [results[name][part] for part in ("count", "longest", "cells")] for name in ("s", "long", "across")}
    assert found == {"s": [9, 5, 27], "long": [3, 5, 15], "across": [9, 3, 27]}
    run("abstract", dataset, "all", "--classify", "x")
    assert [region["cells"] for region in results["r"]["regions"]] == stored_regions(dataset) == [15, 9, 3]


def test_an_append_that_moves_the_median_step_moves_the_gaps(tmp_path):
    dataset, _ = build(tmp_path, field(tmp_path / "a.nc", [0, 1, 2, 5]), "--abstract", "all", "--classify", "x")
    assert stored_regions(dataset) == [9, 3]
    run("build", dataset, field(tmp_path / "b.nc", [8, 11, 14, 50]), "--append")
    assert stored_regions(dataset) == [21, 3]
    run("build", dataset, field(tmp_path / "c.nc", range(51, 60)), "--append")
    assert stored_regions(dataset) == [30, 9, 3, 3, 3, 3]


def test_find_dates_a_step_by_its_middle(at_end):
    run("abstract", at_end, "january", "--classify", "x == 1")
    assert stored_regions(at_end, "--at", "time=2001-01") == [1]
    assert stored_regions(at_end, "--at", "time=2001-02") == []


def test_an_auxiliary_time_shows_the_gaps_of_a_counter(tmp_path):
    times = (("time",), [0.0, 1, 2, 30, 31], UNITS | {"standard_name": "time"})
    path = write(
        tmp_path / "a.nc", {"time_centered": times, "x": (("time",), np.ones(5), {"coordinates": "time_centered"})}
    )
    assert query(path, "if x > 0: spells('s')")["results"]["s"]["longest"] == 3


def test_an_axis_too_long_to_be_searched_has_its_gaps_and_dates(tmp_path):
    ends = np.arange(1, (1 << 22) + 2, dtype=np.int32)
    ends[-10:] += 5
    time = (("t",), ends, {"units": "minutes since 2001-01-01", "bounds": "edges"})
    path = write(tmp_path / "long.nc", {"t": time, "edges": (("t", "two"), np.stack([ends - 1, ends], 1))})
    results = query(path, "if t == '2001-01-01': count('day')\nspells('all', along='t')")["results"]
    assert (results["day"]["count"], results["all"]["longest"]) == (1440, len(ends) - 10)


def days_of(dates):
    return (pd.DatetimeIndex(dates) - pd.Timestamp("2001")) / pd.Timedelta(days=1)


@pytest.mark.parametrize(
    ("days", "widths", "longest"),
    [
        (EDGES[:4], [31, 28, 31, 30], 4),
        (EDGES[1:4] - 1, [31, 28, 31], 3),
        (MONTHS[:3].mean(1), [31, 28, 31], 3),
        (EDGES[:3] + 14, [31, 28, 31], 3),
        (days_of(["2001-06-01", "2001-07-01", "2001-08-01", "2002-06-01"]), [30, 31, 31, 30], 3),
        (days_of(pd.date_range("2003", periods=3, freq="YS")), [365, 366, 365], 3),
        (days_of(pd.date_range("2003", periods=3, freq="YE")), [365, 366, 365], 3),
        (days_of(["2003-07-02", "2004-07-01", "2005-07-02"]), [365, 366, 365], 3),
        (days_of(pd.date_range("2002-10", periods=3, freq="YS-OCT")), [365, 366, 365], 3),
        (days_of(pd.date_range("2000-12", periods=4, freq="QS-DEC")), [90, 92, 92, 91], 4),
        (days_of(["2001-01-15", "2001-04-16", "2001-07-16"]), [90, 92, 92], 3),
        ([14, 44, 74, 104], [30] * 4, 4),
        ([0, 1, 2, 300, 301], [1] * 5, 3),
        ([0, 2, 6, 9], [2, 3, 3.5, 3], 4),
    ],
)
def test_steps_without_bounds(tmp_path, days, widths, longest):
    results = query(series(tmp_path / "a.nc", days), "select('w', w=width(time))\nspells('s')")["results"]
    assert results["w"]["columns"]["w"] == widths
    assert results["s"]["longest"] == longest


@pytest.mark.parametrize(
    ("key", "name"),
    [
        ("time.year + (time.month == 12)", "year"),
        ("time.year + 1 if time.month == 12 else time.year", "year"),
        ("'late' if time.month > 6 else 'early'", "key"),
        ("time.month > 6", "key"),
        ("not x", "key"),
        ("time.month // 3", "month"),
    ],
)
def test_a_key_is_not_named_after_a_part_of_a_condition(at_end, key, name):
    assert query(at_end, f"count('n', by={key})")["results"]["n"]["by"] == [name]


@pytest.mark.parametrize(("bounds", "month"), [([0.0, 31], 1), ([31.0, 59], 2)])
def test_a_scalar_time_is_dated_by_its_bounds(tmp_path, bounds, month):
    variables = {
        "time": ((), 31.0, UNITS | {"bounds": "edges"}),
        "edges": (("two",), bounds),
        "x": (("y",), [1.0], {"coordinates": "time"}),
    }
    code = "select('s', x=x, t=time, month=time.month, january=time == '2001-01')"
    found = columns(write(tmp_path / "map.nc", variables), code)
    assert found == {"x": [1], "t": ["2001-02-01T00:00:00"], "month": [month], "january": [month == 1]}
