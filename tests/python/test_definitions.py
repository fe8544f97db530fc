"""A defined column follows its sources through appends and corrections."""

import json
import shutil

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import xarray as xr

import orthant
from harness import ROOT, query, run


@pytest.fixture(autouse=True)
def scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def table(name, **columns):
    pq.write_table(pa.table(columns), name)
    return name


def values(dataset, expression):
    return query(dataset, f'select("s", v={expression})')["results"]["s"]["columns"]["v"]


def info(dataset):
    return json.loads(run("info", dataset, "--json").stdout)


def define(name, script, *options, dataset="d"):
    return run("define", dataset, name, "-e", script, *options)


def append(*words, dataset="d", status=0):
    return run("build", dataset, *words, "--append", status=status).stderr


def correction_file(name, factor):
    data = {"nodetype": "binning", "input": "x", "edges": [0, 1e9], "content": [factor], "flow": "clamp"}
    entry = {"name": "sf", "version": 1, "inputs": [{"name": "x", "type": "real"}], "data": data}
    entry["output"] = {"name": "w", "type": "real"}
    with open(name, "w") as file:
        json.dump({"schema_version": 2, "corrections": [entry]}, file)


# Events


@pytest.mark.parametrize("options", [(), ("--sort-by", "n")])
def test_a_chain_of_definitions_runs_in_order_in_the_version_of_the_append(options):
    rng = np.random.default_rng(0)
    pt = rng.integers(1, 99, 60) * 1000
    run("build", "d", table("0.parquet", pt=pt[:5], n=np.arange(5)), "--leaf-size", 8)
    define("raw", "pt + 1")
    define("pt", "pt / 1000", "--replace")
    define("between", "pt * k", "--set", "k=3")
    define("pt", "pt + 0.5", "--replace")
    define("label", "'high' if pt + between > 200 else 'low'")
    run("abstract", "d", "tags", "--index", "pt")
    for first, end in [(5, 6), (6, 8), (8, 41), (41, 60)]:
        version = info("d")["version"]
        assert not append(table(f"{first}.parquet", pt=pt[first:end], n=np.arange(first, end)), *options)
        assert info("d")["version"] == version + 1
    assert values("d", "raw") == list(pt + 1)
    assert values("d", "between") == list(pt / 1000 * 3)
    assert values("d", "pt") == list(pt / 1000 + 0.5)
    assert values("d", "label") == ["high" if 4 * x + 0.5 > 200 else "low" for x in pt / 1000]
    assert query("d", 'if pt > 50: count("n")')["results"]["n"]["count"] == (pt >= 50000).sum()
    run("gc", "d", "--keep", 1, "--grace", 0)
    run("verify", "d")
    assert [entry["name"] for entry in info("d")["definitions"]] == ["raw", "pt", "between", "pt", "label"]
    assert [entry["name"] for entry in info("d")["abstracts"]] == ["tags"]
    assert "pt / 1000" in run("info", "d").stdout


def test_a_replaced_column_may_change_its_type_and_stays_in_its_collection():
    run("build", "d", table("a.parquet", Jet_pt=[[1000, 2000], []], Jet_eta=[[0.5, 1.5], []], kind=["mu", "e"]))
    define("Jet_pt", "[j.pt / 1000 for j in Jet]", "--replace")
    define("kind", "{'mu': 13, 'e': 11}[kind]", "--replace")
    append(table("b.parquet", Jet_pt=[[7000]], Jet_eta=[[2.0]], kind=["e"]))
    assert values("d", "[j.pt + j.eta for j in Jet]") == [[1.5, 3.5], [], [9]]
    assert values("d", "kind") == [13, 11, 11]


def test_defining_a_column_anew_forgets_the_script_that_nothing_needs():
    run("build", "d", table("a.parquet", x=[1]))
    define("y", "x * 2")
    define("y", "x * 3", "--replace")
    assert [(entry["script"], entry["replaces"]) for entry in info("d")["definitions"]] == [("x * 3", False)]
    assert "computed by its definition" in append(table("b.parquet", x=[2], y=[0]))
    assert values("d", "y") == [3, 6]
    run("build", "d", "b.parquet", "--replace")
    append("a.parquet")
    assert "definitions" not in info("d") and values("d", "row.get('y', -1)") == [0, -1]


@pytest.mark.parametrize(
    "change",
    [
        ("copy", "d", "e"),
        ("subset", "d", "e"),
        ("subset", "d", "e", "--where", "pt > 0", "--columns", "pt"),
        ("define", "d", "z", "-e", "pt", "--out", "e"),
        ("reorganize", "e", "--sort-by", "pt"),
        ("drop", "e", "n", "scale"),
    ],
    ids=" ".join,
)
def test_a_definition_and_its_files_outlast(change, tmp_path):
    run("build", "d", table("a.parquet", pt=[1000.0], n=[0]))
    correction_file("sf.json", 0.001)
    define("scale", "correction('sf.json', 'sf', pt)")
    define("pt", "pt * scale", "--replace")
    (tmp_path / "sf.json").unlink()
    if change[1] == "e":
        shutil.copytree("d", "e")
    run(*change)
    shutil.rmtree("d")
    run("gc", "e", "--keep", 1, "--grace", 0)
    append(table("b.parquet", pt=[2000.0]), dataset="e")
    assert values("e", "pt") == [1, 2]
    assert ("scale" in [column["name"] for column in info("e")["columns"]]) == (
        len(change) < 4 or "--out" in change or "--sort-by" in change
    )


def test_a_column_whose_source_the_files_lack_is_absent_and_the_append_says_so():
    run("build", "d", table("a.parquet", x=[1], n=[0]))
    define("y", "x * 2")
    define("z", "y + 1")
    said = append(table("b.parquet", n=[1]))
    assert "'y' is absent" in said and "'z' is absent" in said
    run("drop", "d", "x")
    append(table("c.parquet", x=[5], n=[2]))
    assert values("d", "row.get('z', -1)") == [3, -1, 11]


def test_a_script_that_fails_on_the_new_events_refuses_the_append():
    run("build", "d", table("a.parquet", x=[[1]]))
    define("first", "x[0]")
    said = append(table("b.parquet", x=[[2], []]), status=1)
    assert "nothing was appended" in said and "'first'" in said
    assert info("d")["version"] == 2
    run("verify", "d")


def test_tables_and_constants_from_python():
    factors = {1: 10, 2: 100}
    dataset = orthant.build("d", {"x": [1.0], "k": [1]})
    dataset.define("x", lambda event: event.x * factors[event.k], replace=True)
    orthant.build("d", {"x": [2.0], "k": [2]}, append=True)
    orthant.build("d", {"x": [4.0, 3.0], "k": [2, 1]}, append=True, sort_by="k")
    assert values("d", "x") == [10, 200, 30, 400]


def test_a_python_function_leaves_a_new_column_absent_and_refuses_to_mix_a_replaced_one():
    dataset = orthant.build("d", {"x": [1.0]}).define("y", lambda batch: batch.x * 2, columns="x")
    assert "'y' is absent" in append(table("b.parquet", x=[2.0]))
    assert not append(table("c.parquet", x=[3.0], y=[6.0]))
    dataset = orthant.open("d").define("x", lambda batch: batch.x / 2, columns="x", replace=True)
    with pytest.raises(orthant.DataError, match="'x' cannot be computed"):
        orthant.build("d", {"x": [4.0]}, append=True)
    assert values(dataset.location, "row.get('y', -1)") == [2, -1, 6]


# Grids

DAYS = pd.date_range("2000-01-01", periods=40)


def field(name, cells, first, end, variable="tas", units="K", **more):
    data = {variable: (("time", "lat", "lon"), cells[first:end], {"units": units}), **more}
    grid = xr.Dataset(data, {"time": DAYS[first:end], "lat": [0.0, 1, 2], "lon": [0.0, 1, 2, 3]})
    grid.to_netcdf(name, encoding={"time": {"units": "days since 2000-01-01"}})
    return name


def cells_of(dataset, name):
    return orthant.open(dataset).to_xarray()[name].values


@pytest.fixture
def tas():
    return np.random.default_rng(1).integers(270, 310, (len(DAYS), 3, 4)).astype("float32")


SCRIPTS = [
    ("ahead", "row.shift(time=2).tas - tas"),
    ("tas", "tas - row.shift(time=-1).tas"),
    ("orog", "orog / 1000"),
    ("rise", "row.shift(time=1).tas + row.shift(time=-3).ahead + orog"),
    ("tas", "tas * 2 + row.shift(time=-1).tas"),
    ("warm", "tas > 0"),
    ("later", "row.shift(time=1).count + width(time)"),
    ("since", "tas - row.nearest(time='2000-01-20').tas"),
]


def test_appends_and_corrections_give_what_defining_afterwards_gives(tas):
    def part(name, cells, first, end):
        orog = (("lat", "lon"), np.arange(12.0).reshape(3, 4), {"units": "m"})
        return field(name, cells, first, end, orog=orog, count=("time", cells[first:end, 0, 0]))

    def defined(dataset, source):
        run("build", dataset, source, "--replace", "--leaf-shape", "time=4,lat=2,lon=2")
        for name, script in SCRIPTS:
            define(name, script, "--replace", dataset=dataset)

    def check(end):
        defined("whole", part("whole.nc", tas, 0, end))
        for name, _ in SCRIPTS:
            np.testing.assert_array_equal(cells_of("d", name), cells_of("whole", name), name)
        coarse, exact = (query(name, 'mean("m", rise)')["results"]["m"] for name in ("d", "whole"))
        assert coarse["count"] == exact["count"] and coarse["mean"] == pytest.approx(exact["mean"], rel=1e-9)

    defined("d", part("0.nc", tas, 0, 9))
    run("abstract", "d", "pairs", "--reduce", "time=2", "--columns", "rise")
    for first, end in [(9, 10), (10, 12), (12, 30), (30, 33)]:
        append(part(f"{first}.nc", tas, first, end))
    check(33)
    run("reorganize", "d", "--leaf-shape", "time=8,lat=3,lon=4")
    run("gc", "d", "--keep", 1, "--grace", 0)
    tas[15:17] += 5
    append(part("fix.nc", tas, 15, 17), "--overlap", "last")
    append(part("end.nc", tas, 33, 40))
    check(40)
    run("verify", "d")


def test_the_files_must_have_the_units_of_the_replaced_variable(tas):
    run("build", "d", field("a.nc", tas, 0, 3))
    define("tas", "tas - 273", "--replace")
    assert "degC" in append(field("b.nc", tas, 3, 5, units="degC"), status=1)


def test_an_append_writes_no_more_of_a_defined_variable_than_of_its_source(tmp_path):
    def grid(name, first, end):
        cells = np.random.default_rng(first).normal(size=(end - first, 32, 32))
        time = ("time", np.arange(first, end), {"units": "days since 2000-01-01"})
        xr.Dataset({"x": (("time", "a", "b"), cells)}, {"time": time}).to_netcdf(name)
        return name

    def stored():
        return sum(path.stat().st_size for path in (tmp_path / "d").iterdir())

    run("build", "d", grid("a.nc", 0, 200), "--leaf-shape", "time=4,a=32,b=32")
    run("build", "other", "a.nc", "--leaf-shape", "time=4,a=32,b=32")
    define("y", "row.shift(time=1).x + o.x", "--with", "o=other")
    before = stored()
    append(grid("b.nc", 200, 204), dataset="other")
    append("b.nc")
    assert stored() - before < before / 20
    x = cells_of("d", "x")
    np.testing.assert_array_equal(cells_of("d", "y")[:-1], x[1:] + x[:-1])


@pytest.mark.parametrize("other", ["clim", "clim.nc"])
def test_a_definition_follows_the_grid_that_it_joins(tas, other, tmp_path, monkeypatch):
    def climate(level):
        xr.Dataset({"tas": ("lat", np.full(3, level))}, {"lat": [0.0, 1, 2]}).to_netcdf("clim.nc")
        run("build", "clim", "clim.nc", "--replace")

    climate(280.0)
    run("build", "d", field("a.nc", tas, 0, 3))
    define("tas", "tas - c.tas", "--with", f"c={other}", "--replace")
    later = tmp_path / field("b.nc", tas, 3, 5)
    monkeypatch.chdir("/")
    append(later, dataset=tmp_path / "d")
    monkeypatch.chdir(tmp_path)
    np.testing.assert_array_equal(cells_of("d", "tas"), tas[:5] - 280)
    climate(290.0)
    append(field("c.nc", tas, 5, 7))
    np.testing.assert_array_equal(cells_of("d", "tas"), tas[:7] - 290)
    shutil.move(other, "elsewhere")
    assert "--with c" in append(field("e.nc", tas, 7, 9), status=1)


def test_events_join_a_grid_that_has_grown_and_not_one_that_was_corrected(tas):
    run("build", "weather", field("a.nc", tas, 0, 3))
    run("build", "d", table("a.parquet", lat=[0.0]))
    define("t", "w.nearest(time='2000-01-02', lat=lat, lon=0).tas", "--with", "w=weather")
    append(field("b.nc", tas, 3, 5), dataset="weather")
    append(table("b.parquet", lat=[1.0]))
    assert values("d", "t") == list(tas[1, :2, 0])
    append(field("fix.nc", tas + 1, 1, 2), "--overlap", "last", dataset="weather")
    assert "--with w has changed" in append(table("c.parquet", lat=[2.0]), status=1)


@pytest.mark.parametrize("change", ["drop", "subset", "out"])
def test_without_its_earlier_sources_a_variable_takes_new_steps_and_no_corrections(tas, change):
    run("build", "d", field("a.nc", tas, 0, 3))
    name, dataset = ("celsius", "d") if change == "drop" else ("tas", "e")
    define(name, "tas - 273", "--replace", *(["--out", "e"] if change == "out" else []))
    if change != "out":
        run(*{"drop": ("drop", "d", "tas"), "subset": ("subset", "d", "e")}[change])
    append(field("b.nc", tas, 3, 5), dataset=dataset)
    append(field("c.nc", tas, 5, 6), dataset=dataset)
    said = append(field("fix.nc", tas + 1, 1, 2), "--overlap", "last", dataset=dataset, status=1)
    assert f"'{name}' cannot be computed" in said
    np.testing.assert_array_equal(cells_of(dataset, name), tas[:6] - 273)


def test_a_shift_into_steps_that_were_left_behind_is_refused(tas):
    run("build", "d", field("a.nc", tas, 0, 3))
    define("tas", "tas - row.shift(time=-1).tas", "--replace", "--out", "e")
    assert "other steps" in append(field("b.nc", tas, 3, 5), dataset="e", status=1)


def test_a_python_function_on_a_grid_outlives_no_correction_and_reads_no_lossy_values(tas):
    def celsius(dataset):
        return dataset.define("celsius", lambda slab: slab.tas - 273, columns="tas")

    stale = orthant.build("d", field("a.nc", tas, 0, 3))
    append(field("fix.nc", tas + 1, 1, 2), "--overlap", "last")
    with pytest.raises(orthant.ConflictError, match="has changed"):
        celsius(stale)
    celsius(orthant.open("d")).define("twice", lambda slab: slab.celsius * 2, columns="celsius")
    assert "'celsius' is absent" in append(field("b.nc", tas, 3, 5))
    assert "'celsius' cannot be computed" in append("a.nc", "--overlap", "last", "--repeat", status=1)
    np.testing.assert_array_equal(cells_of("d", "celsius")[:3], cells_of("d", "tas")[:3] - 273)
    with pytest.raises(orthant.DataError, match="'tas' is lossy"):
        celsius(orthant.build("lossy", field("all.nc", tas, 0, 40), error_bound={"tas": 3}))


def test_a_variable_from_lossy_values_keeps_its_bound(tas):
    tas[20:] *= 10
    run("build", "d", field("a.nc", tas, 0, 20), "--error-bound", "tas=0.3")
    define("square", "tas * tas")
    append(field("b.nc", tas, 20, 40))
    error = np.abs(cells_of("d", "square") - tas.astype(float) ** 2).max()
    assert 200 < error <= query("d", 'mean("m", square)')["lossy"]["square"]


# Regions


def test_regions_follow_the_grids_and_files_that_their_script_reads(tas, tmp_path):
    def climate(level):
        xr.Dataset({"tas": ("lat", np.full(3, level))}, {"lat": [0.0, 1, 2]}).to_netcdf("clim.nc")
        run("build", "clim", "clim.nc", "--replace")

    def cells():
        return sum(one["cells"] for one in json.loads(run("find", "d", "--json").stdout)["results"]["hot"]["regions"])

    climate(290.0)
    correction_file("sf.json", 10)
    run("build", "d", field("a.nc", tas, 0, 10))
    script = "tas > c.tas + correction('sf.json', 'sf', tas)"
    run("abstract", "d", "hot", "--classify", script, "--with", "c=clim")
    (tmp_path / "sf.json").unlink()
    assert not append(field("b.nc", tas, 10, 20))
    assert cells() == (tas[:20] > 300).sum()
    climate(295.0)
    for words in [("find", "d"), ("query", "d#hot", "-e", 'count("n")')]:
        assert "--with c has changed" in run(*words, status=1).stderr
    assert not info("d")["abstracts"][0]["current"]
    append(field("c.nc", tas, 20, 30))
    assert cells() == (tas[:30] > 305).sum()


# Format 1 kept no scripts. Release 0.1.0 made these datasets:
#   events     pt = [50000, 60000] and n; then `twice`, `pt / 1000` with --replace, and a reorganize
#   collected  the same with only `pt / 1000`; then `gc --keep 1`
#   grid       x on two days; then `y`
#   converted  tas and a float64 x without units on four days; then `tas - 273` with --replace, and `gc --keep 1`


def of_format_1(name):
    shutil.copytree(ROOT / "tests" / "data" / "defined-in-format-1" / name, "d")


@pytest.mark.parametrize("first", [None, ("define", "d", "z", "-e", "n"), ("abstract", "d", "tags", "--index", "n")])
@pytest.mark.parametrize("name", ["events", "collected"])
def test_a_column_that_was_replaced_in_format_1_is_not_mixed(name, first):
    of_format_1(name)
    if first:
        run(*first)
        run("gc", "d", "--keep", 1, "--grace", 0)
    assert "'pt' cannot be computed" in append(table("b.parquet", pt=[70000.0], n=[3]), status=1)
    said = append("b.parquet", "--columns", "n")
    assert "'pt' is absent" in said and ("'twice' is absent" in said) == (name == "events")
    assert values("d", "row.get('pt', -1)") == [50, 60, -1]


def test_a_variable_that_was_replaced_in_format_1_is_not_mixed_after_gc(tas):
    of_format_1("converted")
    file = field("b.nc", tas, 4, 6, x=("time", [4.0, 5]))
    assert "as if a script had converted it" in append(file, status=1)
    append(file, "--columns", "x")
    assert list(cells_of("d", "x")) == [0, 1, 2, 3, 4, 5]


def test_a_variable_that_was_defined_in_format_1_does_not_outlive_a_correction():
    def day(name, number):
        xr.Dataset({"x": ("time", [5.0])}, {"time": ("time", [number], {"units": "days since 2000-01-01"})}).to_netcdf(
            name
        )
        return name

    of_format_1("grid")
    assert "'y' is absent" in append(day("later.nc", 2))
    assert "the files change 'x'" in append(day("fix.nc", 1), "--overlap", "last", status=1)
    define("y", "x * 2", "--replace")
    append("fix.nc", "--overlap", "last")
    assert values("d", "y") == [2000, 10, 10]
