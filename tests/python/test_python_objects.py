"""Python's operations refuse what they would ignore, and its objects travel between processes."""

import multiprocessing
import os
import pickle
import shutil
from concurrent.futures import ProcessPoolExecutor

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import xarray as xr

import orthant

COUNT = 'count("n")'


@pytest.fixture(autouse=True)
def scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def copied(thing):
    return pickle.loads(pickle.dumps(thing))


def steps(first, count):
    values = np.arange(first, first + count, dtype=float)
    time = ("time", values, {"units": "days since 2000-01-01"})
    return xr.Dataset({"x": (("time", "j"), np.outer(values, [1, 2]))}, {"time": time, "lat": ("j", [10.0, 20.0])})


def function_query():
    count("n")


@pytest.mark.filterwarnings("ignore:.* is set, but")
@pytest.mark.parametrize(
    "call",
    [
        lambda _: orthant.build("new.ort", steps(0, 2), where="x > 1"),
        lambda _: orthant.build("new.ort", steps(0, 2), level=1),
        lambda _: orthant.build("new.ort", steps(0, 2), explain=True),
        lambda _: orthant.build("new.ort", steps(0, 2), constants={"A": 1}),
        lambda _: orthant.build("d.ort", steps(0, 2), abstracts={"p": {"pyramid": True, "replace": True}}),
        lambda grid: grid.abstract("p", pyramid=True, where="x > 1"),
        lambda grid: grid.abstract("p", pyramid=True, leaf_size=10),
        lambda grid: grid.query(COUNT, abstracts={"p": {"pyramid": True, "out": "p.nc"}}),
        lambda grid: grid.query(COUNT, where="x > 1"),
        lambda grid: grid.query('count("where")  # where', where="x > 1"),
        lambda grid: grid.query(function_query, out="n.csv"),
        lambda grid: grid.estimate(COUNT, cluster="state"),
        lambda grid: grid.subset("new.ort", where="x > 1", level=1),
        lambda grid: grid.define("y", "2 * x", where="x > 1"),
        lambda grid: grid.reorganize(leaf_size=10, constants={"A": 1}),
        lambda grid: orthant.query({"a": grid}, COUNT, columns="x"),
        lambda grid: orthant.composite("new.ort", "y", "a.x", a=grid, where="a.x > 1"),
        lambda grid: grid.query('mean("m", x, by=j)')["m"].plot(stack=True),
    ],
)
def test_an_option_of_another_operation_is_refused(call):
    grid = orthant.build("d.ort", steps(0, 4))
    with pytest.raises(orthant.UsageError, match=r"\w= |has no option"):
        call(grid)
    assert not os.path.exists("new.ort")
    assert orthant.open("d.ort").info["version"] == 1


def test_a_constant_may_have_the_name_of_an_option():
    assert orthant.build("d.ort", steps(0, 4)).query('if x > level: count("n")', level=3)["n"].count == 2
    assert list(orthant.open("d.ort").query('count(f"n{level}")', level=3)) == ["n3"]


@pytest.mark.parametrize("location", ["d.ort", "sqlite:all.db/d"])
def test_a_pickled_dataset_keeps_its_version(location, monkeypatch):
    sent = pickle.dumps(orthant.build(location, {"x": [1.0]}))
    assert pickle.loads(sent).define("y", "2 * x").columns == ["x", "y"]
    os.mkdir("elsewhere")
    monkeypatch.chdir("elsewhere")
    assert copied(pickle.loads(sent)).columns == ["x"]


def test_a_pickled_dataset_is_not_taken_for_its_successor():
    sent = pickle.dumps(orthant.build("d.ort", {"x": [1.0]}))
    shutil.rmtree("d.ort")
    orthant.build("d.ort", {"x": [2.0]})
    with pytest.raises(orthant.ConflictError, match="replaced"):
        pickle.loads(sent)


def test_pickled_files_are_those_that_were_opened():
    pq.write_table(pa.table({"x": [1.0]}), "a.parquet")
    sent = pickle.dumps(orthant.open("*.parquet"))
    pq.write_table(pa.table({"x": [2.0]}), "b.parquet")
    assert pickle.loads(sent).query('total("t", x)')["t"].sum == 1
    os.replace("b.parquet", "a.parquet")
    with pytest.raises(orthant.ConflictError, match="has changed"):
        pickle.loads(sent)


def test_a_lazy_array_keeps_its_version_in_another_process():
    grid = orthant.build("d.ort", steps(0, 4)).abstract("days", reduce={"time": "day"})
    lazy, summary = grid.to_xarray().x, pickle.dumps(orthant.open("d.ort#days"))
    orthant.build("d.ort", steps(100, 4), replace=True)
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        assert pool.submit(np.sum, lazy).result() == 18
    assert pickle.loads(summary).info["version"] == 2


ADDED = """
count("count")
count("weighted", by=(s, k), weight=x)
total("total", x, by=k, weight=x)
mean("mean", x, by=s)
stats("stats", x, by=k)
stats("ints", k)
hist("hist", x, (3, 0, 1), k, (2, 0, 9), by=s, weight=x)
select("select", x=x, s=s, pair=[k, k])
if k == 0: hist("rare", x, (2, 0, 1), by=s)
"""


def assert_same(got, wanted):
    assert (got.by, got.fields) == (wanted.by, wanted.fields)
    for name in (*wanted.by, *wanted.fields):
        if isinstance(wanted[name], float) or getattr(wanted[name], "dtype", None) == np.float64:
            np.testing.assert_allclose(got[name], wanted[name], rtol=1e-12)
        else:
            assert got.to_arrow()[name].to_pylist() == wanted.to_arrow()[name].to_pylist()


def test_added_results_are_those_of_all_the_rows():
    rng = np.random.default_rng(0)
    x = np.where(rng.random(60) < 0.2, np.nan, rng.random(60))
    events = pa.table({"x": x, "k": np.arange(60) // 7, "s": rng.choice(["b", "é", "a", "Z"], 60)})
    parts = [orthant.build(f"{first}.ort", events[first : first + 20]).query(ADDED) for first in (0, 20, 40)]
    added, whole = copied(sum(map(copied, parts))), orthant.build("all.ort", events).query(ADDED)
    assert list(added) == list(whole)
    for name in whole:
        assert_same(added[name], whole[name])
    assert added.scan["leaves_total"] == 3


def test_a_histogram_without_weights_adds_to_one_with():
    results = orthant.build("d.ort", {"x": [0.5]}).query('hist("a", x, (1, 0, 1))\nhist("b", x, (1, 0, 1), weight=3)')
    both = results["a"] + results["b"]
    assert (both.values().tolist(), both.variances().tolist()) == ([4], [10])


def test_every_kind_pickles_and_none_adds_wrongly():
    code = """
quantiles("quantiles", x, [0.5])
fit("fit", x, j)
top("top", 2, x, t=time)
mean("weighted", x, weight=j + 1, by=j)
if x > 1:
    regions("regions")
    spells("spells")
"""
    grid = orthant.build("d.ort", steps(0, 4))
    results = grid.query(code)
    sent = pickle.dumps(results)
    estimate, bins = grid.estimate(COUNT)["n"], grid.query('hist("a", x, (2, 0, 1))\nhist("b", x, (2, 0, 2))')
    shutil.rmtree("d.ort")
    back = pickle.loads(sent)
    assert (str(back), back.to_json(), back.scan) == (str(results), results.to_json(), results.scan)
    assert back["weighted"].to_xarray().lat.values.tolist() == [10, 20]
    for name, result in results.items():
        assert back[name].to_arrow().equals(result.to_arrow(), check_metadata=True)
    for a, b in [*((result, result) for result in back.values()), (estimate, estimate), (bins["a"], bins["b"])]:
        with pytest.raises(orthant.UsageError, match="cannot add"):
            a + b


def test_results_over_samples_pickle_and_add():
    dataset = orthant.build("d.ort", {"x": [1.0]})
    both = copied(orthant.query({"a": dataset, "b": dataset}, COUNT)) + orthant.query(
        {"b": dataset, "c": dataset}, COUNT
    )
    assert (both["n"].sample.tolist(), both["n"].count.tolist()) == (["a", "b", "c"], [1, 2, 1])
