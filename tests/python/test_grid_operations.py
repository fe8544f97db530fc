"""subset, composite, define and query --out on grids, against xarray."""

import numpy as np
import pyarrow.parquet as pq
import pytest
import xarray as xr

from harness import query, run

TIMES = xr.date_range("2000-01-01", periods=24, freq="MS", calendar="noleap", use_cftime=True)


def make_field(lon=None, times=TIMES, seed=0):
    random = np.random.default_rng(seed)
    lat, lon = np.arange(80.0, -81, -20), np.arange(0.0, 360, 30) if lon is None else lon
    tas = random.normal(280, 10, (len(times), len(lat), len(lon))).astype(np.float32)
    tas[random.random(tas.shape) < 0.05] = np.nan
    variables = {
        "tas": (("time", "lat", "lon"), tas, {"units": "K"}),
        "kind": (("lat", "lon"), random.integers(0, 4, tas.shape[1:], np.int16)),
        "lon_bnds": (("lon", "bnds"), np.stack([lon - 15, lon + 15], axis=1)),
    }
    east = {"units": "degrees_east", "bounds": "lon_bnds"}
    coordinates = {"time": times, "lat": ("lat", lat, {"units": "degrees_north"}), "lon": ("lon", lon, east)}
    return xr.Dataset(variables, coordinates | {"height": 2.0}, {"title": "A test"})


def store(folder, field, name="field"):
    field.to_netcdf(folder / f"{name}.nc")
    run("build", folder / f"{name}.ort", folder / f"{name}.nc", "--leaf-shape", "lat=4,lon=5")
    return folder / f"{name}.ort"


@pytest.fixture(scope="module")
def field():
    return make_field()


@pytest.fixture(scope="module")
def grid(tmp_path_factory, field):
    return store(tmp_path_factory.mktemp("grid"), field)


def subset(dataset, tmp_path, *options, name="out.nc"):
    run("subset", dataset, tmp_path / name, "--replace", *options)
    return xr.load_dataset(tmp_path / name)


def saved(dataset, tmp_path, code, name="out.nc"):
    run("query", dataset, "-e", code, "--out", tmp_path / name, "--replace")
    return xr.load_dataset(tmp_path / name)


def test_a_box_keeps_everything_in_it(grid, field, tmp_path):
    back = subset(grid, tmp_path, "--where", "time.year == 2001 and 0 <= lat < 50 and 50 < lon < 130")
    xr.testing.assert_identical(back, field.sel(time="2001", lat=slice(50, 0), lon=slice(50, 130)))


@pytest.mark.parametrize("name", ["out.nc", "out.zarr"])
def test_other_cells_of_the_box_are_missing(grid, field, tmp_path, name):
    back = subset(grid, tmp_path, "--where", "kind == 2 and -70 < lat < 50", name=name)
    inside = field.sel(lat=slice(50, -70))
    xr.testing.assert_identical(back[["tas", "kind"]], inside[["tas", "kind"]].where(inside.kind == 2))
    xr.testing.assert_identical(back.lon_bnds, field.lon_bnds)


def test_a_variable_without_the_conditions_dimensions_is_only_cut(grid, field, tmp_path):
    run("subset", grid, tmp_path / "hot.ort", "--where", "tas > 285 and lat > 0")
    back, north = subset(tmp_path / "hot.ort", tmp_path), field.sel(lat=slice(90, 1))
    xr.testing.assert_identical(back.tas, north.tas.where(north.tas > 285))
    xr.testing.assert_identical(back.kind, north.kind)


@pytest.mark.parametrize(
    ("lon", "west", "east", "expected"),
    [
        (np.arange(0.0, 360, 30), -70, 40, [-60, -30, 0, 30]),
        (np.arange(0, 360, 30), 90, 10, list(range(90, 361, 30))),
        (np.arange(-180.0, 180, 30), 110, -140, [120, 150, 180, 210]),
        (np.arange(330.0, -1, -30), -70, 40, [30, 0, -30, -60]),
        (np.arange(150.0, -181, -30), 110, -140, [210, 180, 150, 120]),
    ],
)
def test_a_box_across_the_seam_is_one_piece(tmp_path, lon, west, east, expected):
    field = make_field(lon)
    back = subset(store(tmp_path, field), tmp_path, "--where", f"lon_between(lon, {west}, {east}) and tas > 270")
    assert back.lon.values.tolist() == expected
    assert back.lon_bnds.values.tolist() == [[x - 15, x + 15] for x in expected]
    wanted = field.tas.assign_coords(lon=lon % 360).sel(lon=np.array(expected) % 360)
    np.testing.assert_equal(back.tas.values, wanted.where(wanted > 270).values)


def test_columns_bring_their_coordinates(grid, field, tmp_path):
    xr.testing.assert_identical(subset(grid, tmp_path, "--columns", "k*"), field[["kind", "lon_bnds"]])


def test_a_grid_as_a_table(grid, field, tmp_path):
    done = run("subset", grid, tmp_path / "out.parquet", "--where", "time <= '2000-02'")
    assert "left out 'lon_bnds'" in done.stderr
    table, wanted = pq.read_table(tmp_path / "out.parquet"), field.isel(time=slice(2))
    assert table.column_names[:3] == ["time", "lat", "lon"]
    assert table["time"].unique().to_pylist() == ["2000-01-01T00:00:00", "2000-02-01T00:00:00"]
    for name in ("tas", "kind", "lat", "lon", "height"):
        np.testing.assert_equal(table[name].to_numpy(), wanted[name].broadcast_like(wanted.tas).values.ravel())


def test_define(field, tmp_path):
    grid = store(tmp_path, field)
    run("query", grid, "-e", "mean('tas', tas, by=(time.month, lat, lon))", "--out", tmp_path / "clim.ort")
    before = {path: path.read_bytes() for path in grid.glob("*.pack")}
    run("define", grid, "anomaly", "-e", "tas - clim.at(month=time.month).tas", "--with", f"clim={tmp_path}/clim.ort")
    run("define", grid, "next_kind", "-e", "if lat < 0:\n    continue\nkind + 1")
    run("define", grid, "north", "-e", "lat > 0")
    run("define", grid, "season", "-e", "time.season")
    run("define", grid, "when", "-e", "time")
    assert all(path.read_bytes() == data for path, data in before.items())
    back, by_month = subset(grid, tmp_path), field.tas.astype(float).groupby("time.month")
    xr.testing.assert_identical(back[list(field)], field)
    np.testing.assert_allclose(back.anomaly, by_month - by_month.mean(), atol=1e-10)
    xr.testing.assert_equal(back.next_kind, (field.kind + 1).where(field.lat >= 0))
    assert back.north.values.tolist() == (field.lat > 0).values.tolist()
    assert back.season.values.tolist() == field.time.dt.season.values.tolist()
    assert back.when.values.tolist() == list(TIMES)


def test_define_to_a_file_leaves_the_dataset(grid, field, tmp_path):
    run("define", grid, "tas", "-e", "tas - 273", "--out", tmp_path / "out.nc", "--replace")
    xr.testing.assert_equal(xr.load_dataset(tmp_path / "out.nc"), field.assign(tas=field.tas.astype(float) - 273))
    xr.testing.assert_identical(subset(grid, tmp_path), field)


def test_composite_covers_the_union(tmp_path):
    a = make_field(np.arange(0.0, 100, 30), TIMES[:8], seed=1)
    b = make_field(np.array([300.0, 330, 360.001]), TIMES[5:12], seed=2).isel(lat=slice(None, 2, -1))
    b.time.encoding["units"] = "hours since 1990-01-01"
    grids = (f"a={store(tmp_path, a, 'a')}", f"b={store(tmp_path, b, 'b')}")
    script = "b.tas if isnan(a.tas) else a.tas"
    assert not run("composite", tmp_path / "out.nc", *grids, "--name", "tas", "-e", script).stderr
    back = xr.load_dataset(tmp_path / "out.nc")
    wanted = a.tas.combine_first(b.tas.assign_coords(lon=[-60.0, -30, 0])).sortby("lat", ascending=False)
    xr.testing.assert_equal(back.tas, wanted.transpose(*back.tas.dims))
    np.testing.assert_allclose(back.lon_bnds, [[x - 15, x + 15] for x in range(-60, 91, 30)])
    assert set(back) == {"tas", "lon_bnds"}


def test_composite_broadcasts_and_takes_only_the_dimensions_that_it_needs(grid, field, tmp_path):
    grids = (f"a={grid}", f"b={store(tmp_path, field.isel(time=0, drop=True), 'first')}")
    run("composite", tmp_path / "change.ort", *grids, "--name", "change", "-e", "a.tas - b.tas")
    wanted = field.tas.astype(float) - field.tas.isel(time=0, drop=True)
    xr.testing.assert_equal(subset(tmp_path / "change.ort", tmp_path).change, wanted)
    run("composite", tmp_path / "sum.nc", *grids, "--name", "total", "-e", "a.kind + b.kind")
    assert set(xr.load_dataset(tmp_path / "sum.nc").dims) == {"lat", "lon", "bnds"}


def test_an_axis_that_repeats_a_value_is_joined_by_position_or_not_at_all(field, tmp_path):
    steps = field.assign_coords(time=np.zeros(len(TIMES)))
    whole, part = store(tmp_path, steps), store(tmp_path, steps.isel(time=slice(3)), "part")
    run("composite", tmp_path / "out.nc", f"a={whole}", f"b={whole}", "--name", "x", "-e", "a.tas + b.tas")
    np.testing.assert_equal(xr.load_dataset(tmp_path / "out.nc").x.values, 2 * field.tas.values)
    done = run("composite", tmp_path / "no.nc", f"a={whole}", f"b={part}", "--name", "x", "-e", "b.tas", status=2)
    assert "repeats a value" in done.stderr


def test_refusals(grid, field, tmp_path):
    other = store(tmp_path, field.convert_calendar("360_day", align_on="date"))
    out = tmp_path / "out.nc"
    for words, status, message in [
        (("subset", grid, out, "--where", "tas > 1000"), 1, "no cell"),
        (("subset", grid, out, "--columns", "pr"), 2, "no variable matches"),
        (("define", grid, "lat", "-e", "1", "--replace"), 2, "is a dimension"),
        (("define", f"{grid}@1", "x", "-e", "1"), 2, "cannot change"),
        (("define", grid, "pair", "-e", "[tas, tas]"), 2, "list"),
        (("composite", out, f"a={grid}", f"b={other}", "--name", "x", "-e", "a.tas"), 1, "calendars differ"),
        (("query", grid, "-e", "count('lat', by=lat)", "--out", out), 2, "two variables would be called 'lat'"),
        (("query", grid, "-e", "count('a', by={'k': lat})\ncount('b', by={'k': time})", "--out", out), 2, "'k'"),
    ]:
        assert message in run(*words, status=status).stderr
    assert sorted(path.name for path in tmp_path.iterdir()) == ["field.nc", "field.ort"]


@pytest.mark.parametrize("name", ["out.nc", "out.zarr"])
def test_keys_become_dimensions(grid, field, tmp_path, name):
    code = """
mean("series", tas, by=time)
stats("map", tas, by=(lat, lon))
if lat > 0 and kind > 0:
    count("cells", by=(kind, lat))
    total("sum", tas, by={"season": time.season, "lat": lat})
"""
    back, tas = saved(grid, tmp_path, code, name), field.tas.astype(float).sortby("lat")
    xr.testing.assert_allclose(back.series, tas.mean(["lat", "lon"]))
    xr.testing.assert_allclose(back.map_std, tas.std("time"))
    xr.testing.assert_equal(back.map_missing, tas.isnull().sum("time"))
    assert (back.series.units, back.lat.units, back.time.dt.calendar) == ("K", "degrees_north", "noleap")
    assert back.kind.values.tolist() == [1, 2, 3]
    kinds = field.kind.sortby("lat").where(tas.lat > 0, 0)
    assert back.cells.values.tolist() == [(24 * (kinds == kind).sum("lon")).values.tolist() for kind in (1, 2, 3)]
    sums = tas.where(kinds > 0).sum("lon").groupby("time.season").sum().where(tas.lat > 0)
    np.testing.assert_allclose(back["sum"], sums.transpose("season", "lat"))


def test_bins_quantiles_and_rows_add_a_dimension(grid, tmp_path):
    code = """
hist("h", tas, [270, 280, 290], lat, (2, -90, 90), by=time.year)
quantiles("q", tas, [0.5, 0.9], by=kind)
if tas > 305:
    top("t", 30, tas, when=time, by=time.year)
    select("s", tas=tas, when=time)
    regions("r", tas)
    spells("p")
"""
    back, results = saved(grid, tmp_path, code), query(grid, code)["results"]
    assert back.h_values.dims == ("year", "h_x", "h_y")
    assert back.h_values.values.tolist() == [group["values"] for group in results["h"]["groups"]]
    assert back.h_x_low.values.tolist() == [-np.inf, 270, 280, 290]
    assert back.q_values.sel(q_quantile=0.9).values.tolist() == [g["values"][1] for g in results["q"]["groups"]]
    for keys, group in zip(back.t_key, results["t"]["groups"], strict=True):
        assert keys.dropna("t_row").values.tolist() == group["columns"]["key"]
    assert [when.isoformat() for when in back.s_when.values] == results["s"]["columns"]["when"]
    regions = results["r"]["regions"]
    assert back.r_max.values.tolist() == [region["max"] for region in regions]
    assert [when.isoformat() for when in back.r_time_low.values] == [r["bounds"]["time"][0] for r in regions]
    assert back.p_longest == results["p"]["longest"]


def test_results_that_nothing_reached(grid, tmp_path):
    back = saved(
        grid, tmp_path, "if tas < 0:\n    mean('m', tas, by=(kind, lat))\n    select('s', x=tas)\n    count('n')"
    )
    assert (back.m.shape, back.s_x.shape, back.n.item()) == ((0, 0), (0,), 0)


def test_a_saved_longitude_still_wraps(grid, tmp_path):
    run("query", grid, "-e", "mean('m', tas, by=lon)", "--out", tmp_path / "zonal.ort")
    assert subset(tmp_path / "zonal.ort", tmp_path, "--where", "lon_between(lon, -30, 0)").lon.values.tolist() == [
        -30,
        0,
    ]
