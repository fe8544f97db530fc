"""Other programs read from an output what a query reads from the dataset."""

import xml.dom.minidom
from pathlib import Path

import netCDF4
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import uproot
import xarray as xr

import orthant
from harness import query, run

LARGE = 2**63 + 5


@pytest.fixture(autouse=True)
def scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def series(name, first_day, values, **attributes):
    """The values are stored as they are given, whatever the attributes say."""
    with netCDF4.Dataset(name, "w") as file:
        file.createDimension("time", None)
        file.createVariable("time", "f8", "time").units = "days since 2000-01-01"
        file["time"][:] = first_day + np.arange(len(values))
        x = file.createVariable("x", np.asarray(values).dtype, "time", fill_value=attributes.pop("_FillValue", None))
        x.set_auto_maskandscale(False)
        x.setncatts(attributes)
        x[:] = values
    return name


def table(name, **columns):
    pq.write_table(pa.table(columns), name)
    return name


def stored(dataset):
    return query(dataset, 'select("s", x=x)')["results"]["s"]["columns"]["x"]


@pytest.mark.parametrize(
    ("first", "second"),
    [
        (([1.0], {"valid_range": [0.0, 2.0]}), ([6.0], {})),
        (([1.0], {"valid_min": 0.0, "valid_max": 2.0}), ([-6.0, 6.0], {})),
        (
            (np.int16([10]), {"scale_factor": 0.5, "valid_range": np.int16([0, 20])}),
            (np.int16([30]), {"scale_factor": 0.5}),
        ),
        ((np.uint16([1]), {}), (np.uint16([65535, 0]), {"_FillValue": 0})),
        ((np.int32([1]), {"missing_value": np.int32(-1)}), (np.int32([-2147483647, 0]), {"_FillValue": 0})),
        (([1.0], {"missing_value": "-999"}), ([-999.0], {})),
        (
            (np.int16([100, 33]), {"scale_factor": np.float32(0.01)}),
            (np.int16([7]), {"scale_factor": np.float32(0.01)}),
        ),
    ],
)
def test_an_export_masks_no_good_value(first, second):
    run("build", "d.ort", series("a.nc", 0, first[0], **first[1]), series("b.nc", 5, second[0], **second[1]))
    for out in ("out.nc", "out.zarr"):
        run("subset", "d.ort", out)
        assert stored(out) == stored("d.ort")
    with netCDF4.Dataset("out.nc") as file:
        assert file["x"][:].tolist() == stored("d.ort")


def test_a_range_stays_only_while_it_is_true():
    series("a.nc", 0, [1.0, 2.0, 3.0], valid_range=[0.0, 5.0], actual_range=[1.0, 3.0])
    run("subset", "a.nc", "all.nc")
    run("subset", "a.nc", "part.nc", "--where", "x > 1")
    assert xr.load_dataset("all.nc").x.attrs.keys() == {"valid_range", "actual_range"}
    assert xr.load_dataset("part.nc").x.attrs.keys() == {"valid_range"}


def test_the_metadata_of_events_packs_nothing():
    field = pa.field("x", pa.float64(), metadata={"scale_factor": "0.5", "valid_max": "1"})
    pq.write_table(pa.table({"x": [3.0]}, schema=pa.schema([field])), "a.parquet")
    run("subset", "a.parquet", "out.nc")
    assert xr.load_dataset("out.nc").x.values.tolist() == [3]


def test_numbers_made_from_flags_are_no_flags():
    xr.Dataset({"x": (("t", "y"), [[True, False], [True, True]], {"flag_values": [0, 1]})}).to_netcdf("a.nc")
    run("query", "a.nc", "-e", 'mean("m", x, by=t)', "--out", "mean.nc")
    run("subset", "a.nc", "part.nc", "--where", "t == y")
    mean = xr.load_dataset("mean.nc").m
    assert (mean.values.tolist(), mean.attrs) == ([0.5, 1], {})
    np.testing.assert_array_equal(xr.load_dataset("part.nc").x, [[1, np.nan], [np.nan, 1]])


@pytest.fixture
def ocean():
    """A curvilinear grid, whose `y` falls and whose `i` has no coordinate."""
    rng = np.random.default_rng(0)
    located = {"coordinates": "lat lon depth", "grid_mapping": "crs"}
    grid = xr.Dataset(
        {
            "sst": (("time", "y", "i"), rng.random((2, 3, 4)), located),
            "lat": (("y", "i"), rng.random((3, 4)), {"units": "degrees_north", "bounds": "corners"}),
            "lon": (("y", "i"), rng.random((3, 4)), {"units": "degrees_east"}),
            "corners": (("y", "i", "corner"), rng.random((3, 4, 4))),
            "depth": ((), 5.0),
            "crs": ((), 0, {"grid_mapping_name": "polar_stereographic"}),
            "edges": (("time", "two"), [[0.0, 31.0], [31.0, 59.0]]),
        },
        {
            "y": np.float32([45.3, 45.2, 45.1]),
            "time": ("time", [31.0, 59.0], {"units": "days since 2001-01-01", "bounds": "edges"}),
        },
    )
    grid.to_netcdf("ocean.nc")
    return grid


@pytest.mark.parametrize("out", ["out.nc", "out.zarr", "out.ort"])
def test_a_map_keeps_what_locates_it(ocean, out):
    run("query", "ocean.nc", "-e", 'if i != 1: mean("m", sst, by={"column": i, "y": y})', "--out", out)
    made = orthant.open(out).to_xarray() if out == "out.ort" else xr.load_dataset(out)
    wanted = ocean.isel(y=[2, 1, 0], i=[0, 2, 3])
    assert set(made.m.coords) == {"column", "y", "lat", "lon", "depth"}
    assert (made.m.grid_mapping, made.crs.grid_mapping_name) == ("crs", "polar_stereographic")
    np.testing.assert_array_equal(made.m.lat.transpose("y", "column"), wanted.lat)
    np.testing.assert_array_equal(made[made.lat.bounds], wanted.corners)
    assert query(out, 'if y == 45.1: count("n")')["results"]["n"]["count"] == 1


def test_only_a_dimension_itself_is_located(ocean):
    code = 'mean("anomaly", sst - 1, by=(y, i))\nmean("folded", sst, by={"y": y, "k": 3 - i})'
    run("query", "ocean.nc", "-e", code, "--out", "out.nc")
    with netCDF4.Dataset("out.nc") as file:
        assert (file["anomaly"].coordinates, file["folded"].coordinates) == ("lat lon", "depth")


def test_a_series_keeps_the_bounds_of_its_times(ocean):
    run("query", "ocean.nc", "-e", 'mean("m", sst, by=time)', "--out", "out.nc")
    assert query("out.nc", 'select("s", w=width(time))')["results"]["s"]["columns"]["w"] == [31, 28]


def test_python_locates_a_map_after_its_dataset_has_closed(ocean):
    with orthant.open("ocean.nc") as dataset:
        results = dataset.query('if i > 0: mean("m", sst, by=(y, i))')
    results.save("out.nc")
    wanted = ocean.lon.isel(y=[2, 1, 0], i=[1, 2, 3])
    for made in (results["m"].to_xarray(), xr.load_dataset("out.nc").m):
        np.testing.assert_array_equal(made.lon, wanted)
        assert (made.depth, made.grid_mapping) == (5, "crs")
    assert results["m"].at(y=45.1).mean.shape == (3,)


@pytest.mark.parametrize("source", ["a.parquet", "d.ort"])
def test_a_root_counter_counts_its_collection(source):
    table("a.parquet", Jet_daughter=[[1, 2, 3], [4]], Jet_eta=[[1.0], []], Jet_pt=[[9.0], []])
    run("build", "d.ort", "a.parquet")
    run("subset", source, "stray.root", "--columns", "Jet_daughter")
    run("subset", source, "all.root")
    assert set(uproot.open("stray.root")["Events"].keys()) == {"Jet_daughter", "nJet_daughter"}
    events = uproot.open("all.root")["Events"].arrays()
    assert (events.nJet.tolist(), events.Jet_daughter.tolist()) == ([1, 0], [[1, 2, 3], [4]])


def test_a_root_counter_is_filled_where_a_file_lacked_it():
    run("build", "d.ort", table("a.parquet", nJet=[1], Jet_pt=[[1.0]]), table("b.parquet", Jet_pt=[[2.0, 3.0]]))
    run("subset", "d.ort", "out.root")
    assert uproot.open("out.root")["Events/nJet"].array().tolist() == [1, 2]


def identifiers(*signed):
    files = table("a.parquet", id=list(signed)), table("b.parquet", id=pa.array([LARGE, 3], pa.uint64()))
    run("build", "d.ort", *files, "--leaf-size", len(signed))


def test_signed_and_unsigned_identifiers_go_to_every_format():
    identifiers(2, 1)
    readers = {
        "out.parquet": lambda out: pq.read_table(out)["id"].to_pylist(),
        "out.csv": lambda out: list(map(int, Path(out).read_text().split()[1:])),
        "out.root": lambda out: uproot.open(out)["Events/id"].array().tolist(),
        "out.nc": lambda out: xr.load_dataset(out).id.values.tolist(),
        "out.zarr": lambda out: xr.load_dataset(out).id.values.tolist(),
        "out.ort": lambda out: orthant.open(out).arrays().id.tolist(),
    }
    for out, read in readers.items():
        run("subset", "d.ort", out)
        assert read(out) == [2, 1, LARGE, 3], out


def test_identifiers_that_no_integer_type_holds_are_exact_or_refused():
    identifiers(-1, 1)
    run("subset", "d.ort", "out.parquet")
    run("subset", "d.ort", "out.csv")
    assert pq.read_table("out.parquet")["id"].to_pylist() == [-1, 1, LARGE, 3]
    assert Path("out.csv").read_text().split() == ["id", "-1", "1", str(LARGE), "3"]
    assert "below 0 and from 2^63" in run("subset", "d.ort", "out.nc", status=1).stderr


def test_a_grid_keeps_signed_and_unsigned_identifiers():
    run("build", "d.ort", series("a.nc", 0, np.uint64([LARGE])), "--leaf-shape", "time=1")
    run("build", "d.ort", series("b.nc", 1, np.int64([1])), "--append")
    run("subset", "d.ort", "out.nc")
    assert xr.load_dataset("out.nc").x.values.tolist() == [LARGE, 1]
    assert orthant.open("d.ort").to_xarray().x.values.tolist() == [LARGE, 1]


def test_no_integer_is_rounded_to_share_a_column_with_floats():
    table("a.parquet", id=[2**53 + 1])
    code = 'count("a", by={"k": id})\ncount("b", by={"k": 0.5})'
    for out in ("out.csv", "out.nc"):
        assert "would round" in run("query", "a.parquet", "-e", code, "--out", out, status=2).stderr
    largest = orthant.open("a.parquet").query('for k in (0, 1): stats("s", id, by=k, weight=1 if k else nan)')["s"]
    assert largest.max.tolist() == [None, 2**53 + 1]


LABELS = ["a\x1bb", "nul\0", "$\\nothing{$", "--> <b>&", "\uffff", "long" * 1000, "_hidden"]
DRAWN = (
    'count("n\\x07$_$", by={"\\x01": s})\nhist("h\\x02", x, (2, 0, 2), by=s)\nmean("m", x, by=(x, s))\ncount("\\x03")'
)


def test_a_picture_is_valid_whatever_its_labels():
    field = pa.field("x", pa.float64(), metadata={"units": "\x04$^$"})
    columns = {"s": LABELS, "x": np.arange(len(LABELS), dtype=float)}
    pq.write_table(pa.table(columns, schema=pa.schema([("s", pa.string()), field])), "a.parquet")
    for picture in ("p.svg", "p.png", "p.pdf"):
        assert run("query", "a.parquet", "-e", DRAWN, "--plot", picture).stderr == ""
    assert "a\\x1bb" in xml.dom.minidom.parse("p.svg").toxml()
    dataset = orthant.open("a.parquet")
    for shown in (dataset, dataset.query(DRAWN)):
        xml.dom.minidom.parseString(f"<div>{shown._repr_html_()}</div>")


def test_a_map_takes_any_names_for_its_steps():
    from matplotlib.figure import Figure

    cells = xr.DataArray(
        np.ones((2, 2)), {"a": ["$\\nothing{$", "\x1b"], "b": [1, 2]}, name="x", attrs={"units": "\x01"}
    )
    figure = Figure()
    orthant.build("d.ort", cells).plot("x", figure.add_subplot())
    figure.savefig("p.svg")
    assert "\\x1b" in xml.dom.minidom.parse("p.svg").toxml()


def test_an_output_says_that_it_rests_on_lossy_values():
    xr.Dataset({"x": (("a", "b"), np.random.default_rng(0).normal(290, 5, (40, 50)))}).to_netcdf("a.nc")
    dataset = orthant.build("d.ort", "a.nc", error_bound="x=0.1")
    results = dataset.query('if x > 290: count("n", by=a)')
    assert 0 < results.lossy["x"] <= 0.1
    assert (results + results)["n"].lossy == results.lossy
    assert "lossy" in repr(results["n"])
    results.save("out.nc")
    results.save("out.parquet")
    dataset.export("table.parquet")
    for out, value in (("out.nc", "n"), ("out.parquet", "row['count']"), ("table.parquet", "x")):
        assert query(out, f'total("t", {value})')["lossy"], out
