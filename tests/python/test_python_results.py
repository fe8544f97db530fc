"""Results in Python: UHI, xarray, pandas, plots and notebook display."""

import json
import pickle
import subprocess
import xml.etree.ElementTree as ET

import hist
import mplhep
import numpy as np
import pandas as pd
import pytest
import xarray as xr
from matplotlib.figure import Figure
from uhi.typing.plottable import PlottableHistogram

import orthant
from harness import ROOT, run

X_EDGES, Y_EDGES = [0.0, 1, 2.5, 7], [-1.0, 0, 3]
WEIGHTED = f"hist('h1', x, {X_EDGES}, weight=w)\nhist('h2', x, {X_EDGES}, y, {Y_EDGES}, weight=w)"


@pytest.fixture(scope="module")
def frame():
    random = np.random.default_rng(3)
    columns = {"x": random.normal(3, 3, 2000), "y": random.normal(0, 2, 2000), "w": random.normal(1, 1, 2000)}
    return pd.DataFrame(columns | {"run": random.choice([7, 3, 5], 2000), "tag": random.choice(["b", "é"], 2000)})


@pytest.fixture(scope="module")
def ds(frame, tmp_path_factory):
    return orthant.build(tmp_path_factory.mktemp("results") / "events.ort", frame)


@pytest.fixture(scope="module")
def cube():
    time = xr.date_range("2000-01-01", periods=36, freq="MS", calendar="360_day", use_cftime=True)
    lat, lon = np.linspace(60, -60, 5), np.arange(0.0, 360, 45)
    coordinates = {"time": time, "lat": ("lat", lat, {"units": "degrees_north"})}
    coordinates["lon"] = ("lon", lon, {"units": "degrees_east"})
    values = np.random.default_rng(4).normal(280, 5, (36, 5, 8))
    return xr.DataArray(values, coordinates, name="tas", attrs={"units": "K"})


@pytest.fixture(scope="module")
def grid(cube, tmp_path_factory):
    return orthant.build(tmp_path_factory.mktemp("results") / "grid.ort", cube)


def filled(frame, *axes):
    return hist.Hist(*axes, storage="weight").fill(*(frame[axis.name] for axis in axes), weight=frame.w)


def assert_same_bins(actual, expected):
    np.testing.assert_allclose(actual.values(flow=True), expected.values(flow=True), atol=1e-9)
    np.testing.assert_allclose(actual.variances(flow=True), expected.variances(flow=True))


def test_hist_takes_histograms(ds, frame):
    x, y = hist.axis.Variable(X_EDGES, name="x"), hist.axis.Regular(4, -2, 2, name="y")
    tag = hist.axis.StrCategory(["b", "é"], name="tag", overflow=False)
    runs = hist.axis.IntCategory([3, 5, 7], name="run", overflow=False)
    results = ds.query("hist('a', x, X, y, (4, -2, 2), weight=w)\nhist('b', x, X, weight=w, by=(tag, run))", X=X_EDGES)
    for result, expected in (results["a"], filled(frame, x, y)), (results["b"], filled(frame, tag, runs, x)):
        assert isinstance(result, PlottableHistogram)
        assert_same_bins(result, expected)
        assert_same_bins(hist.Hist(result), expected)
        assert [list(axis) for axis in hist.Hist(result).axes] == [list(axis) for axis in expected.axes]
        np.testing.assert_allclose(result.counts() * expected.variances(), expected.values() ** 2, atol=1e-9)
    assert_same_bins(pickle.loads(pickle.dumps(results["b"])).at(run=5, tag="é"), results["b"].to_hist()["é", 5j, :])


def test_mplhep_takes_histograms(ds):
    results, ax = ds.query(WEIGHTED), Figure().add_subplot()
    drawn = mplhep.histplot(results["h1"], ax=ax, flow="none")[0].stairs.get_data()
    assert (drawn.values.tolist(), drawn.edges.tolist()) == (results["h1"].values().tolist(), X_EDGES)
    mesh = mplhep.hist2dplot(results["h2"], ax=ax, flow="none", cbar=False).pcolormesh
    np.testing.assert_array_equal(mesh.get_array(), results["h2"].values().T)


def test_root_reads_exported_histograms(ds, frame, tmp_path):
    python = ROOT / ".root/bin/python"
    if not python.exists():
        pytest.skip("needs CERN's ROOT, which 'scripts/setup peers' installs")
    ds.query(WEIGHTED).save(tmp_path / "h.root")
    reader = """
import json, sys, ROOT
file, out = ROOT.TFile(sys.argv[1]), []
for h in file.Get("h1"), file.Get("h2"):
    axes = [h.GetXaxis(), h.GetYaxis()][: h.GetDimension()]
    edges = [[axis.GetBinLowEdge(i + 1) for i in range(axis.GetNbins() + 1)] for axis in axes]
    cells = range(h.GetNcells())
    out.append([edges, [h.GetBinContent(i) for i in cells], [h.GetBinError(i) for i in cells]])
print(json.dumps(out))
"""
    done = subprocess.run([python, "-I", "-c", reader, tmp_path / "h.root"], capture_output=True, check=True)
    axes = [hist.axis.Variable(X_EDGES, name="x"), hist.axis.Variable(Y_EDGES, name="y")]
    for rank, (edges, values, errors) in zip((1, 2), json.loads(done.stdout), strict=True):
        expected = filled(frame, *axes[:rank])
        assert edges == [X_EDGES, Y_EDGES][:rank]
        np.testing.assert_allclose(values, expected.values(flow=True).T.ravel(), rtol=1e-12)
        np.testing.assert_allclose(errors, np.sqrt(expected.variances(flow=True)).T.ravel(), rtol=1e-12)


def test_to_pandas(ds, frame):
    results = ds.query(
        """
stats("s", x, by=(run, tag))
quantiles("q", x, [0.25, 0.5], by=run)
hist("h", x, X, by=tag)
top("t", 2, x, y=y, by=run)
if x > 9:
    select("rows", tag=tag, far=y > 0, pair=[x, y])
if x > 99:
    mean("none", x, by=tag)
""",
        X=X_EDGES,
    )
    expected = frame.groupby(["run", "tag"]).x.agg(["count", "mean", "min", "max"])
    pd.testing.assert_frame_equal(results["s"].to_pandas()[list(expected)], expected, check_index_type=False)
    np.testing.assert_allclose(results["q"].to_pandas()["values"], frame.groupby("run").x.quantile([0.25, 0.5]))
    binned = frame.groupby(["tag", pd.cut(frame.x, X_EDGES, right=False)], observed=True).size()
    assert results["h"].to_pandas()["values"].to_dict() == binned.to_dict()
    largest = frame.sort_values(["run", "x"], ascending=[True, False]).groupby("run").head(2).set_index("run")
    pd.testing.assert_series_equal(results["t"].to_pandas().y, largest.y)
    far, rows = frame[frame.x > 9], results["rows"].to_pandas()
    assert (rows.tag.tolist(), rows.far.tolist()) == (far.tag.tolist(), (far.y > 0).tolist())
    assert results["rows"]["pair"].tolist() == np.stack(rows.pair).tolist() == far[["x", "y"]].to_numpy().tolist()
    assert results["none"].to_pandas().shape == (0, 2)
    assert results["none"].to_xarray().shape == (0,)
    assert results["t"].to_xarray().y.values.tolist() == largest.y.tolist()


def test_to_xarray(grid, cube):
    results = grid.query(
        """
mean("map", tas, by=(lat, lon))
mean("series", tas, by=time)
fit("trend", time.year, tas, by=lat)
if tas > 288:
    count("hot", by=(time.year, lon, lat))
    mean("heat", tas, by=(time.year, lon, lat))
hist("h", tas, (4, 270, 290), by=time.season)
"""
    )
    cube = cube.sortby("lat")
    xr.testing.assert_allclose(results["map"].to_xarray(), cube.mean("time"))
    assert (results["map"].to_xarray().units, results["map"].to_xarray().lat.units) == ("K", "degrees_north")
    assert np.shares_memory(results["map"].to_xarray().values, results["map"].mean)
    xr.testing.assert_allclose(results["series"].to_xarray(), cube.mean(["lat", "lon"]))
    slope = np.polyfit(cube.time.dt.year, cube.mean("lon"), 1)[0]
    np.testing.assert_allclose(results["trend"].to_xarray().slope, slope)
    hot = cube.where(cube > 288).groupby("time.year")
    xr.testing.assert_equal(results["hot"].to_xarray(), hot.count().transpose("year", "lon", "lat"))
    xr.testing.assert_allclose(results["heat"].to_xarray(), hot.mean().transpose("year", "lon", "lat"))
    summer = results["h"].to_xarray().sel(season="JJA")
    assert summer.tas.values.tolist() == [272.5, 277.5, 282.5, 287.5]
    assert summer.values.tolist() == np.histogram(cube[cube.time.dt.season == "JJA"], 4, (270, 290))[0].tolist()


def test_plots_show_the_values_with_names_and_units(ds, grid):
    def drawn(result, **style):
        return result.plot(Figure().add_subplot(), **style)

    results = grid.query("mean('m', tas, by=(lat, lon))\nmean('s', tas, by=time)\nhist('h', tas, (4, 270, 290))")
    ax = drawn(results["m"])
    np.testing.assert_array_equal(ax.collections[0].get_array(), results["m"].to_xarray())
    labels = [ax.get_xlabel(), ax.get_ylabel(), ax.figure.axes[1].get_ylabel()]
    assert labels == ["lon [degrees_east]", "lat [degrees_north]", "mean tas [K]"]
    np.testing.assert_allclose(
        drawn(results["s"]).lines[0].get_xydata().T, [2000 + np.arange(36) / 12, results["s"].mean]
    )
    assert drawn(results["h"]).get_xlabel() == "tas [K]"

    h = ds.query("hist('h', x, X, weight=w, by=tag)", X=X_EDGES)["h"]
    bars = drawn(h).collections[1].get_segments()
    np.testing.assert_allclose([(high - low) / 2 for (_, low), (_, high) in bars], np.sqrt(h.variances()[1]))
    stack = drawn(h, stack=True)
    np.testing.assert_allclose(stack.patches[1].get_data().values, h.values().sum(axis=0))
    assert [text.get_text() for text in stack.get_legend().get_texts()] == ["b", "é"]
    with pytest.raises(orthant.UsageError, match="cannot be drawn"):
        drawn(ds.query("mean('m', x)")["m"])


def test_users_text_stays_text_in_a_notebook(tmp_path):
    text = "<b>$\\oops{$&"
    ds = orthant.build(tmp_path / "<b>.ort", {text: [1.0], "s": [text]})
    code = "count(t)\nselect(t + 's', s=s)\nhist(t + 'h', row[t], (2, 0, 2), by={t: s})\nstats(t + 'g', 1, by={t: s})"
    pages = ds._repr_html_(), ds.query(code.replace("t + '", "f'{t}"), t=text)._repr_html_()
    for page, least in zip(pages, (1, 6), strict=True):
        shown = "".join(ET.fromstring(f"<p>{page}</p>").itertext())
        assert shown.count(text) >= least
        assert "<b>$" not in page
    assert "image/png" in pages[1]


def test_the_plot_option(grid, tmp_path):
    code = (
        "mean('map', tas, by=(lat, lon))\nhist('h', tas, (9, 260, 300), by=time.season)\ncount('n')\ntop('t', 1, tas)"
    )
    done = run("query", grid.location, "-e", code, "--plot", tmp_path / "p.svg")
    picture = (tmp_path / "p.svg").read_text()
    assert all(f"<!-- {text} -->" in picture for text in ("tas [K]", "lat [degrees_north]", "JJA", "1440"))
    assert "'t' cannot be drawn" in done.stderr
    assert "map" in done.stdout
    assert "exists already" in run("query", grid.location, "-e", code, "--plot", tmp_path / "p.svg", status=1).stderr
    assert ".png, .svg or .pdf" in run("query", grid.location, "-e", code, "--plot", "p.gif", status=2).stderr
    for name, start in ("p.PNG", b"\x89PNG"), ("p.pdf", b"%PDF"):
        run("query", grid.location, "-e", "count('n')", "--plot", tmp_path / name)
        assert (tmp_path / name).read_bytes().startswith(start)
    assert len(list(tmp_path.iterdir())) == 3
