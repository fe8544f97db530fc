"""What a release has stored opens, whole, in every later one."""

import shutil

import numpy as np
import pyarrow.parquet as pq
import pytest

import fixture_recipe as recipe
import orthant
from clusters import Cluster, assert_same
from harness import ROOT, query, run

FOLDERS = sorted((ROOT / "tests/fixtures").glob("format-*"))
MONTHLY = "mean('m', tas, by=(time.month, lat, lon))"
since_format_2 = pytest.mark.parametrize("stored", FOLDERS[1:], indirect=True, ids=lambda folder: folder.name)


@pytest.fixture(params=FOLDERS, ids=lambda folder: folder.name)
def stored(request, tmp_path):
    return shutil.copytree(request.param, tmp_path / request.param.name)


def rows(location):
    return orthant.open(location).arrays().to_list()


def cells(location):
    return orthant.open(location).to_xarray()["tas"].values


def assert_monthly_means(grid, values):
    """They must come from the abstract."""
    answer = orthant.open(grid).query(MONTHLY)
    expected = [values[first : first + 30].mean(axis=0, dtype=float) for first in range(0, len(values), 30)]
    np.testing.assert_allclose(answer["m"].to_xarray(), expected, rtol=1e-12)
    assert "monthly" in run("query", grid, "-e", MONTHLY, "--explain").stdout


def test_the_format_that_is_written_has_its_fixtures(tmp_path):
    written = orthant.build(tmp_path / "new", {"x": [1]}).info["format"]
    assert {folder.name for folder in FOLDERS} == {f"format-{version + 1}" for version in range(written)}


def test_events_with_their_versions_and_index(stored):
    events, expected = stored / "events", recipe.events().to_pylist()
    run("verify", events)
    assert rows(f"{events}@1") == expected[: recipe.FIRST_ROWS]
    assert rows(events) == [row | {"twice": 2 * row["met"]} for row in expected]
    picked = query(events, f"if event == {expected[277]['event']}: select('s', met=met)")
    assert (picked["results"]["s"]["columns"], picked["scan"]["leaves_read"]) == ({"met": [expected[277]["met"]]}, 1)


def test_a_grid_with_its_abstracts(stored):
    grid, values = stored / "grid", recipe.temperatures()
    run("verify", grid)
    np.testing.assert_array_equal(cells(grid), values)
    np.testing.assert_array_equal(cells(f"{grid}@1"), values[: recipe.FIRST_DAYS])
    assert_monthly_means(grid, values)
    blocks = values.reshape(recipe.DAYS, 2, 4, 3, 4)
    np.testing.assert_allclose(cells(f"{grid}#levels.2"), np.nanmean(blocks, axis=(2, 4)), rtol=1e-6)
    assert orthant.open(grid).find("hot").cells.sum() == (values > recipe.HOT).sum() > 0
    for transform in recipe.TRANSFORMS:
        np.testing.assert_allclose(cells(f"{grid}#{transform}"), values, rtol=0, atol=recipe.ERROR_BOUND)


def test_both_take_more_data(stored, tmp_path):
    pq.write_table(recipe.events()[:10], tmp_path / "more.parquet")
    run("drop", stored / "events", "twice")
    run("build", stored / "events", tmp_path / "more.parquet", "--append")
    run("build", stored / "grid", recipe.write_days(tmp_path / "more.nc", recipe.DAYS, 70), "--append")
    for dataset in (stored / "events", stored / "grid"):
        run("gc", dataset, "--keep", 1, "--grace", 0)
        run("verify", dataset)
    assert rows(stored / "events") == recipe.events().to_pylist() + recipe.events()[:10].to_pylist()
    assert_monthly_means(stored / "grid", recipe.temperatures(70))


@since_format_2
def test_patches(stored, tmp_path):
    events, grid, values = stored / "patched-events", stored / "patched-grid", recipe.temperatures(70)
    assert rows(events) == recipe.events().to_pylist()
    assert len(orthant.open(events).info["sources"]) == 5
    np.testing.assert_array_equal(cells(grid), values[: recipe.DAYS])
    run("build", grid, recipe.write_days(tmp_path / "more.nc", recipe.DAYS, 70), "--append")
    assert orthant.open(grid).find("hot").cells.sum() == (values > recipe.HOT).sum()
    for dataset in (events, grid):
        run("verify", dataset)


@since_format_2
def test_values_that_were_unpacked_in_float32(stored):
    np.testing.assert_array_equal(cells(stored / "packed"), recipe.packed_numbers() * recipe.SCALE + recipe.OFFSET)


@since_format_2
def test_a_definition_is_applied_to_more_events(stored):
    orthant.build(stored / "events", recipe.events()[:10], append=True)
    assert [row["twice"] for row in rows(stored / "events")[-10:]] == [
        2 * met for met in recipe.events()["met"].to_pylist()[:10]
    ]


def test_a_sqlite_file(stored):
    assert rows(f"sqlite:{stored}/store.sqlite/runs") == recipe.events().select(["run"]).to_pylist()


def test_the_catalogue_of_an_archive(stored, minio):
    for pack in (stored / "tape").iterdir():
        minio.curl(f"{recipe.ARCHIVE}/{pack.name}", "--upload-file", pack)
    assert not list((stored / "archived").glob("*.pack"))
    assert rows(stored / "archived") == recipe.events().select(["met"]).to_pylist()


def test_a_pending_job_is_resumed(stored, minio, tmp_path):
    run("copy", stored / "events", recipe.job_dataset(stored))
    with Cluster(tmp_path, stored / "journal") as cluster:
        cluster.start("--local", 1, "--threads", 1, "--cache", tmp_path / "disk", "--cache-size", "64M")
        (job,) = cluster.ask("jobs")
        assert job["state"] == "pending" and 0 < job["committed"] < job["tasks"]
        results = cluster.ask("resume", job["job"])["results"]
        assert [node["tasks"] for node in cluster.nodes().values()] == [job["tasks"] - job["committed"]]
    assert_same(query(stored / "events", recipe.JOB_QUERY, "--set", "scale=0.5")["results"], results)
