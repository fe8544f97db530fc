"""A stored float32 is compared with a constant that is rounded to float32. Arithmetic, bins and sums are float64."""

import json

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import grid_inputs
import orthant
from harness import build, query, run

LIMITS = [0.1, 0.5, -0.3, 0.0, 1e-50, -1e-50, 3.4028234e38, 1e39, 16777217]
TENTH = 0.1


@pytest.fixture(scope="module")
def column(tmp_path_factory):
    with np.errstate(over="ignore"):
        near = np.array([*LIMITS, *np.linspace(-1, 1, 21), np.inf, np.nan], np.float32)
        near = np.concatenate([near, np.nextafter(near, np.float32(np.inf)), np.nextafter(near, np.float32(-np.inf))])
    rng = np.random.default_rng(1)
    x = np.concatenate([near, rng.normal(size=5000).astype(np.float32), -near])
    return x, build(tmp_path_factory.mktemp("float32"), {"x": x})


@pytest.mark.parametrize("isa", ["", "baseline"])
def test_cuts_are_numpys_and_bins_are_exact(column, isa):
    narrow, dataset = column
    x = narrow.astype(float)
    cuts = [
        f"{value} {sign} {limit}"
        for value in ("x", "abs(x)", "-x")
        for sign in ("<", "<=", ">", ">=", "==", "!=")
        for limit in LIMITS
    ]
    code = "".join(f"if {cut}: count('{cut}')\n" for cut in cuts)
    code += "hist('bins', x, (20, -1, 1))\nif abs(x) < 9: total('sum', x)"
    results = query(dataset, code, "--no-prune", env={"ORTHANT_ISA": isa})["results"]
    with np.errstate(over="ignore"):
        assert {cut: results[cut]["count"] for cut in cuts} == {cut: eval(cut, {"x": narrow}).sum() for cut in cuts}
    places = np.searchsorted(results["bins"]["edges"][0], x[~np.isnan(x)], "right")
    assert results["bins"]["values"] == np.bincount(places).tolist()
    assert results["sum"]["sum"] == pytest.approx(x[abs(x) < 9].sum(), rel=1e-12)


@pytest.fixture(scope="module")
def tenths(tmp_path_factory):
    """Every float is 0.1 as a float32 has it, also in the float64 column `wide`."""
    tenth = np.full(2, 0.1, np.float32)
    lists = pa.array([[0.1, 0.1]] * 2, pa.list_(pa.float32()))
    columns = {"x": tenth, "wide": tenth.astype(float), "n": [0, 1], "Jet_pt": lists, "Muon_pt": lists}
    return build(tmp_path_factory.mktemp("tenths"), columns)


ROUNDED = [
    *(
        "x == 0.1",
        "0.1 >= x",
        "0.1 <= x <= 0.1",
        "x == 1 / 10",
        "x == given",
        "x == sqrt(0.01)",
        "x == sum([0.05, 0.05])",
    ),
    *("x in (0.3, 0.1)", "0.1 in Jet.pt", "x in {0.1: 1}", "{0.1: True}.get(x, False)", "(n, x) == (n, 0.1)"),
    *("Jet.pt == [0.1, 0.1]", "is_tenth(x)", "-abs(+x) == -0.1", "Jet[n].pt == 0.1", "max(Jet.pt) == 0.1"),
    *("min(x, Jet[0].pt) == 0.1", "max(x, 0) == 0.1", "min(x, 0.1) == 0.1", "max(Jet.pt, default=nan) == 0.1"),
    *("(x if n else Jet[0].pt) == 0.1", "(x if n else 0.1) == 0.1", "(x or 5) == 0.1", "merged == 0.1"),
    *("sorted(Jet.pt)[0] == 0.1", "all(p.pt == 0.1 for p in Jet + Muon)", "replace(Jet[0], y=x).y == 0.1"),
    *("row.get('x', -1) == 0.1", "(x, x, x)[n] == 0.1", "x == (0.1, 0.1, 0.2)[n]", "x <= (0.1 if n else 0.2) * 1"),
    *("x == wide", "lon_between(x, 0, 0.1)"),
]
NOT_ROUNDED = [
    *(
        "wide == 0.1",
        "x * 1 == 0.1",
        "x + 0 == 0.1",
        "float(x) == 0.1",
        "sum(Jet.pt[:1]) == 0.1",
        "max(x, wide) == 0.1",
    ),
    *("(x if n else wide) == 0.1", "x == 0.1 + 0 * n", "0.1 == 0.10000000001", "(0.1 if n else 0.2) == 0.10000000001"),
    *("bisect([0.1000000016], x) == 1", "bisect(sorted([0.1000000016]), x) == 1"),
]


@pytest.mark.parametrize("options", [(), ("--no-prune",), ("--tolerance", 0)])
def test_what_keeps_a_value_float32(tenths, options):
    code = "def is_tenth(v, limit=0.1): return v == limit\nmerged = x\nif n: merged = Jet[1].pt\n"
    code += "".join(f"if {cut}: count({cut!r})\n" for cut in ROUNDED + NOT_ROUNDED)
    results = query(tenths, code, "--set", "given=0.1", *options)["results"]
    counts = {cut: result["count"] for cut, result in results.items()}
    assert counts == dict.fromkeys(ROUNDED, 2) | dict.fromkeys(NOT_ROUNDED, 0)


def test_constants_of_python_are_rounded(tenths):
    def cuts(limit=TENTH):
        if x == TENTH and x <= limit and np.maximum(x, 0) == np.max(Jet.pt) == 0.1:  # noqa: F821
            count("n")  # noqa: F821

    assert orthant.open(tenths).query(cuts)["n"].count == 2


def test_pruning_bounds_indexes_and_memory_keep_the_rows_at_a_threshold(tmp_path):
    x = np.random.default_rng(2).uniform(273.2, 280, 40_000).astype(np.float32)
    x[[5, 20_000]] = 273.15
    dataset = build(tmp_path, {"x": x, "y": x}, "--leaf-size", 64, "--abstract", "tags", "--index", "x")
    for cut, expected in (("@ == 273.15", 2), ("@ < 273.15", 0), ("not @ >= 273.15", 0), ("@ <= 273.15", 2)):
        for name, options in (
            ("x", []),
            ("y", []),
            ("y", ["--remember"]),
            ("y", ["--remember"]),
            ("y", ["--no-prune"]),
        ):
            code = f"if {cut.replace('@', name)}: count('n')"
            assert query(dataset, code, *options)["results"]["n"]["count"] == expected
        low, high = query(dataset, code, "--approximate")["results"]["n"]["bounds"]["count"]
        assert low <= expected <= high


LAT, LON = [45.1, 45.1001, 45.2, 45.3], [0.1, 10.3, 349.9, 359.7]


def grid_of(path, dtype=np.float32, lat=LAT):
    lat = np.array(lat, dtype)
    variables = {
        "lat": (("lat",), lat, {"units": "degrees_north", "bounds": "edges"}),
        "edges": (("lat", "two"), np.stack([lat, lat + dtype(1)], 1)),
        "lon": (("lon",), np.array(LON, dtype), {"units": "degrees_east"}),
        "tas": (("lat", "lon"), np.full((len(lat), 4), 273.15, dtype)),
    }
    return grid_inputs.write(path, variables)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_a_grid_answers_alike_in_either_precision(tmp_path, dtype):
    dataset, _ = grid_inputs.build(tmp_path, grid_of(tmp_path / "a.nc", dtype))
    expected = {
        "lat == 45.1": 4,
        "45.1 <= lat <= 45.2": 12,
        "bounds(lat)[0] >= 45.1": 16,
        "tas < 273.15": 0,
        "row.shift(lat=1).tas == 273.15": 12,
        "row.shift(lat=-1).lat == 45.1": 4,
        "b.tas == 273.15": 16,
        "b.at(lat=45.1001).lat == 45.1001": 16,
        "b.nearest(lat=lat + 0 * tas).tas >= 273.15": 16,
        "not isnan(b.interp(lat=45.3, lon=10.3).tas + b.interp(lat=45.1).tas)": 16,
        "lon_between(lon, 0.1, 10.3)": 8,
        "lon_between(lon, 349.9, 359.7)": 8,
        "lon_between(lon, -10.1, -0.3)": 8,
        "lon_between(lon, 359.7, 0.1)": 8,
        "lon_between(lon, 10.3, 10.3)": 4,
        "lon_between(10.3, lon, lon)": 4,
    }
    code = "".join(f"if {cut}: count({cut!r}, weight=tas)\n" for cut in expected)
    for options in ([], ["--no-prune"]):
        results = query(dataset, code, f"--with=b={dataset}", *options)["results"]
        assert {cut: result["count"] for cut, result in results.items()} == expected


def test_the_bounds_of_a_lossy_count_hold_the_originals(tmp_path):
    tas = np.random.default_rng(3).choice(np.float32([270, 273.15, 280]), (40, 50))
    dataset, _ = grid_inputs.build(
        tmp_path, grid_inputs.write(tmp_path / "a.nc", {"tas": (("y", "x"), tas)}), "--error-bound", "tas=0.01"
    )
    for cut in ("tas < 273.15", "tas == 273.15", "np.maximum(tas, 271.1) >= 273.15"):
        code = f"if {cut.replace('np.maximum', 'max')}: count('n')"
        low, high = query(dataset, code, "--tolerance", 0)["results"]["n"]["bounds"]["count"]
        assert low <= eval(cut, {"tas": tas, "np": np}).sum() <= high < tas.size


def test_other_commands_find_a_float32_coordinate(tmp_path):
    dataset, _ = grid_inputs.build(tmp_path, grid_of(tmp_path / "a.nc"))
    run("subset", dataset, tmp_path / "row.nc", "--where", "lat == 45.2")
    north = grid_of(tmp_path / "north.nc", lat=[45.4, 45.7])
    run("composite", tmp_path / "both", f"a={dataset}", f"b={north}", "--name", "tas", "-e", "a.tas + b.tas")
    run("query", dataset, "-e", "mean('tas', tas, by=(lat, lon))", "--out", tmp_path / "means")
    for made in ("row.nc", "both", "means"):
        assert query(tmp_path / made, "if lat == 45.2: count('n')")["results"]["n"]["count"] == 1, made
    run("abstract", dataset, "corner", "--classify", "lat == 45.1 and lon == 349.9 and tas > 0")
    found = run("find", dataset, "--at", "lat=45.1..46", "--at", "lon=-10.1..0", "--json").stdout
    assert len(json.loads(found)["results"]["corner"]["regions"]) == 1


STORED_AS = {
    "-x": "float32",
    "max(x, -x, 0)": "float32",
    "x if x > 0 else nan": "float32",
    "x if x > 0 else (0.5 if x < -1 else 2)": "float32",
    "max(x, 0.1)": "float64",
    "x if x > 0 else 16777217": "float64",
    "x if x > 0 else (1 if x < -1 else 2) / 3": "float64",
    "x * 1": "float64",
    "1.0 if x > 0 else 2.0": "float64",
}


@pytest.mark.parametrize("is_grid", [False, True])
def test_a_defined_float32_stays_one_and_no_value_changes(tmp_path, is_grid):
    def source(day, x):
        if is_grid:
            time = (("time",), [day], {"units": "days since 2000-01-01"})
            return grid_inputs.write(tmp_path / f"{day}.nc", {"time": time, "x": (("time", "y"), x[None])})
        pq.write_table(pa.table({"x": x, "day": [day] * len(x)}), tmp_path / f"{day}.parquet")
        return tmp_path / f"{day}.parquet"

    def values(code):
        return query(dataset, f"select('s', v=({code}))")["results"]["s"]["columns"]["v"]

    dataset, x = tmp_path / "dataset", np.array([45.1, -45.1, -0.3, 0.1])
    run("build", dataset, source(0, x.astype(np.float32)))
    for i, script in enumerate(STORED_AS):
        run("define", dataset, f"v{i}", "-e", script)
    run("build", dataset, source(1, x.astype(np.float32)), "--append")
    assert values("v0 == 45.1") == [False, True, False, False] * 2
    opened = orthant.open(dataset)
    stored = opened.to_xarray() if is_grid else opened.arrays()
    assert [str(np.asarray(stored[f"v{i}"]).dtype) for i in range(len(STORED_AS))] == list(STORED_AS.values())
    run("build", dataset, source(2, x), "--append")
    for i, script in enumerate(STORED_AS):
        assert values(f"v{i}") == values(script)


def test_a_defined_list_of_float32_stays_one(tmp_path):
    dataset = build(tmp_path, {"Jet_pt": pa.array([[45.1, 1], [], [2, 45.1]], pa.list_(pa.float32()))})
    run("define", dataset, "hard", "-e", "[j.pt for j in Jet if j.pt > 1.5]")
    assert query(dataset, "if 45.1 in hard: count('n')")["results"]["n"]["count"] == 2


def test_a_composite_of_float32_stays_one(tmp_path):
    def part(name, lat):
        tas = (("lat",), np.array([273.15, 280], np.float32))
        return f"{name}={grid_inputs.write(tmp_path / f'{name}.nc', {'lat': (('lat',), lat), 'tas': tas})}"

    script = "b.tas if isnan(a.tas) else a.tas"
    run("composite", tmp_path / "both", part("a", [0.0, 1]), part("b", [2.0, 3]), "--name=tas", "-e", script)
    assert query(tmp_path / "both", "if tas == 273.15: count('n')")["results"]["n"]["count"] == 2


def test_one_step_of_a_float32_axis_is_a_key_of_a_dict(tmp_path):
    grid = grid_inputs.write(tmp_path / "grid.nc", {"lat": (("lat",), np.array([44.1, 45.1], np.float32))})
    code = "select('s', v={44.1: 1, 45.1: 2}[row.at(lat=45.1).lat], lat=lat)"
    assert query(grid, code)["results"]["s"]["columns"]["v"] == [2, 2]
