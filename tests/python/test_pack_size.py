"""--pack-size bounds the objects that hold the values, and later writers keep to it."""

import json

import numpy as np

import grid_inputs
import harness
from harness import query, run

RANDOM = np.random.default_rng(5)


def pack_sizes(dataset):
    return [pack.stat().st_size for pack in dataset.glob("*.pack")]


def test_events(tmp_path):
    x = RANDOM.random(20_000)
    dataset = harness.build(tmp_path, {"x": x}, "--leaf-size", 500, "--pack-size", "16K")
    run("build", dataset, dataset.parent / "events.parquet", "--append", "--repeat")
    run("define", dataset, "y", "-e", "x / 3")
    assert len(pack_sizes(dataset)) > 25
    assert max(pack_sizes(dataset)) <= 16 << 10
    assert json.loads(run("info", dataset, "--json").stdout)["packing"] == {"size": 16 << 10}
    assert query(dataset, "select('s', x=x)")["results"]["s"]["columns"]["x"] == 2 * x.tolist()


def test_grids(tmp_path):
    axes, values = {"lat": range(20), "lon": range(30)}, RANDOM.random((2, 20, 20, 30))
    first, second = (
        grid_inputs.cube(tmp_path / f"{i}.nc", range(20 * i, 20 * i + 20), add=values[i], **axes) for i in (0, 1)
    )
    dataset, _ = grid_inputs.build(tmp_path, first, "--leaf-size", 100, "--pack-size", "8K")
    run("build", dataset, second, "--append")
    assert len(pack_sizes(dataset)) > 15
    assert max(pack_sizes(dataset)) <= 8 << 10
    expected = grid_inputs.spelled(range(40), **axes) + values.reshape(40, 20, 30)
    assert grid_inputs.cells(dataset, "v") == expected.ravel().tolist()
    assert "need --memory 2048M" in grid_inputs.refusal(tmp_path, first, "--pack-size", "256M", status=2)
    assert "at least 1K" in grid_inputs.refusal(tmp_path, first, "--pack-size", "0", status=2)
