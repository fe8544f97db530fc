"""An append that loses a race tries again."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import xarray as xr

import orthant
from harness import query, run


def values(dataset):
    return query(dataset, 'select("s", x=x)')["results"]["s"]["columns"]["x"]


def test_eight_appends_at_once_each_land_once(tmp_path):
    files = [tmp_path / f"{i}.parquet" for i in range(8)]
    for i, file in enumerate(files):
        pq.write_table(pa.table({"x": [i]}), file)
    with ThreadPoolExecutor(len(files)) as pool:
        list(pool.map(lambda file: run("build", tmp_path / "d", file, "--append"), files))
    assert sorted(values(tmp_path / "d")) == list(range(8))
    run("verify", tmp_path / "d")


def test_variables_that_are_added_at_once_all_land(tmp_path):
    for name in "abcde":
        xr.Dataset({name: ("cell", np.arange(3.0))}).to_netcdf(tmp_path / f"{name}.nc")
    with ThreadPoolExecutor(5) as pool:
        list(pool.map(lambda name: run("build", tmp_path / "d", tmp_path / f"{name}.nc", "--append"), "abcde"))
    assert query(tmp_path / "d", 'total("t", a + b + c + d + e)')["results"]["t"]["sum"] == 15


@pytest.mark.parametrize("sort_by", [None, "x"])
def test_a_stream_that_is_overtaken_is_read_once_and_takes_the_new_definition(tmp_path, sort_by):
    dataset = tmp_path / "d"
    orthant.build(dataset, {"x": [1, 2, 3], "other": [[1], [], [2]]}, leaf_size=2)
    run("define", dataset, "x", "-e", "x * 10", "--replace")
    pq.write_table(pa.table({"x": [4]}), tmp_path / "rival.parquet")

    def batches():
        yield pa.record_batch({"x": [5, 6]})
        run("build", dataset, tmp_path / "rival.parquet", "--append")
        run("define", dataset, "x", "-e", "x + 1", "--replace")
        yield pa.record_batch({"x": [7, 8]})

    stream = pa.RecordBatchReader.from_batches(pa.schema({"x": pa.int64()}), batches())
    orthant.build(dataset, stream, append=True, sort_by=sort_by)
    assert values(dataset) == list(range(11, 91, 10))
    run("gc", dataset, "--keep", 1, "--grace", 0)
    run("verify", dataset)
