"""Builds, operations and abstracts on a cluster of two workers on loopback."""

import contextlib
import os
import shutil
import signal
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import xarray as xr
import xxhash

import orthant
from cluster_fixtures import LONG, results_of
from clusters import wait_for
from harness import FULL, build, query, run


def test_operations_commit_one_version_with_the_values_of_the_nodes(cluster, events, grid, tmp_path):
    seen = set()

    def both(name, operation):
        near, far = operation(tmp_path / f"{name}-near", None), operation(tmp_path / f"{name}-far", cluster.state)
        job = cluster.ask("jobs")[-1]
        assert far.info["version"] == near.info["version"] and job["kind"] != "query"
        assert job["tasks"] > (name != "composite") and job["job"] not in seen
        seen.add(job["job"])
        assert not list(cluster.state.glob(f"{job['job']}.*.commit"))
        assert (
            far.to_xarray().identical(near.to_xarray())
            if far.is_grid
            else far.arrays().tolist() == near.arrays().tolist()
        )
        return far

    both("subset", lambda out, on: orthant.open(events).subset(out, "n < 700 and x > -1", cluster=on))
    some = build(
        tmp_path,
        {"n": range(300), "word": ["", "a", "é"] * 100, "hits": [[], [0], [1, 2], [3]] * 75},
        "--leaf-size",
        50,
    )
    script = "if n % 5 == 0: continue\n[word for hit in hits if hit]"
    both("define", lambda out, on: orthant.open(shutil.copytree(some, out)).define("w", script, cluster=on))
    both("field", lambda out, on: grid.define("w", "v * lat if v > 0 else -1", out=out, cluster=on))
    box = both("box", lambda out, on: grid.subset(out, "v > 1 and 3 < time < 15", cluster=on))
    both("composite", lambda out, on: orthant.composite(out, "d", "a.v - 2 * b.v", cluster=on, a=box, b=grid))


def test_nodes_read_the_files_of_a_build(cluster, tmp_path):
    files = [tmp_path / f"{i}.parquet" for i in range(4)]
    for i, file in enumerate(files[:3]):
        columns = {"n": range(100 * i, 100 * i + 70), "odd": [b"x"] * 70, f"only{i}": [[0.5 * i] * i] * 70}
        pq.write_table(pa.table(columns), file)
    files[3].write_text("no Parquet")
    options = ["--leaf-size", 64, "--columns", "n,only1,odd", "--label", "kind=a", "--skip-bad"]
    near = run("build", tmp_path / "near", *files, *options)
    far = run("build", tmp_path / "far", *files, *options, "--cluster", cluster.state)
    assert far.stderr == near.stderr and "skipped" in far.stderr
    assert orthant.open(tmp_path / "far").info == orthant.open(tmp_path / "near").info
    assert (job := cluster.ask("jobs")[-1])["committed"] == 4 and not list(cluster.state.glob(f"{job['job']}.job"))
    done = run("build", tmp_path / "far", *files, "--append", "--cluster", cluster.state, status=1)
    assert str(files[3]) in done.stderr
    run("define", tmp_path / "far", "twice", "-e", "2 * n", "--cluster", cluster.state)
    samples = orthant.query({"a": tmp_path / "far", "b": tmp_path / "far"}, "top('t', 1, twice)", cluster=cluster.state)
    assert samples.scan["tasks"] == 4 and results_of(samples.samples["b"])["t"]["columns"]["key"] == [538]
    assert orthant.open(tmp_path / "far").info["version"] == 2


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGKILL])
def test_a_build_that_is_ended_lets_go_of_its_job(cluster, events, tmp_path, ending):
    words = [tmp_path / "new", events.parent / "events.parquet", "--label", f"by={ending}"]
    with held_build(cluster, words) as (process, job):
        process.send_signal(ending)
        cluster.finish(process, 1 if ending == signal.SIGINT else -ending)
        assert cluster.job(job)["state"] == "pending"
    run("build", *words, "--cluster", cluster.state)
    assert cluster.job(job)["state"] == "done"
    assert query(tmp_path / "new", LONG)["results"] == query(events, LONG)["results"]


def abstract_of(dataset, name):
    made = dataset.open_abstract(name)
    return made.to_xarray() if made.is_grid else made.arrays().tolist()


def test_nodes_read_for_abstracts(cluster, grid, tmp_path):
    def both(source, make):
        """Each call changes its own copy."""
        copies = [orthant.open(shutil.copytree(source, tmp_path / str(len(os.listdir(tmp_path))) / on)) for on in "ab"]
        before = {job["job"] for job in cluster.ask("jobs")}
        near, far = make(copies[0], None), make(copies[1], cluster.state)
        jobs = [job for job in cluster.ask("jobs") if job["job"] not in before]
        assert jobs and all(job["committed"] == job["tasks"] > 1 for job in jobs)
        assert not list(cluster.state.glob(f"{jobs[0]['job']}.*.commit"))
        assert far.info["version"] == copies[1].info["version"] + 1
        return near, far

    data = grid.to_xarray().load()
    data["w"] = data.v.where(data.v > -1).astype("f8").transpose("time", "lon", "lat")
    orthant.build(holes := tmp_path / "holes", data, leaf_shape="time=2,lat=3,lon=4")
    for options in ({"reduce": "time=3,lon=5", "memory": "4K"}, {"reduce": "lat=all"}, {"pyramid": True, "levels": 2}):
        near, far = both(holes, lambda dataset, on, options=options: dataset.abstract("a", cluster=on, **options))
        xr.testing.assert_allclose(abstract_of(near, "a"), abstract_of(far, "a"), rtol=1e-7)
    near, far = both(holes, lambda dataset, on: dataset.classify("a", "min(v - cut, 1)", cluster=on, cut=0.5))
    assert abstract_of(near, "a") == abstract_of(far, "a") != []
    near, far = both(holes, lambda dataset, on: dataset.classify("a", "v * other.v > 1", cluster=on, other=grid))
    assert abstract_of(near, "a") == abstract_of(far, "a") != []

    table = build(tmp_path, {"n": np.arange(700) * 351 % 700, "word": ["a", "é"] * 350}, "--leaf-size", 2)
    near, far = both(table, lambda dataset, on: dataset.abstract("a", index="n,word", cluster=on))
    assert near.info["abstracts"] == far.info["abstracts"]
    plain, *indexed = (one.query("if n == 370: select('s', word=word)") for one in (orthant.open(table), near, far))
    assert results_of(plain) == results_of(indexed[1])
    assert indexed[0].scan["leaves_read"] == indexed[1].scan["leaves_read"] < plain.scan["leaves_read"]


def field(first, steps, shape=(6, 9), names="v"):
    rng = np.random.default_rng(first)
    time = xr.Variable("time", np.arange(first, first + steps), {"units": "days since 2000-01-01"})
    lon = xr.Variable("lon", np.arange(shape[1]) * 360 / shape[1], {"units": "degrees_east"})
    coordinates = {"time": time, "lat": np.arange(float(shape[0])), "lon": lon}
    values = {name: (tuple(coordinates), rng.random((steps, *shape), "f4")) for name in names}
    return xr.Dataset(values, coordinates)


def saved(data, path, **options):
    if path.suffix == ".zarr":
        data.to_zarr(path, mode="w", consolidated=False, zarr_format=2, **options)
    else:
        data.to_netcdf(path, **options)
    return path


def assert_same_packs(near, far):
    packs = [sorted(xxhash.xxh3_64_intdigest(pack.read_bytes()) for pack in one.glob("*.pack")) for one in (near, far)]
    assert packs[0] == packs[1] != []


def build_both(cluster, folder, *words):
    """Here and on the cluster, with the same messages, chunks and abstracts. Gives the messages and the job."""
    near = run("build", folder / "near", *words)
    far = run("build", folder / "far", *words, "--cluster", cluster.state)
    assert (far.stdout, far.stderr) == (near.stdout, near.stderr)
    assert_same_packs(folder / "near", folder / "far")
    assert orthant.open(folder / "far").info == orthant.open(folder / "near").info
    run("verify", folder / "far")
    job = cluster.ask("jobs")[-1]
    assert (job["kind"], job["state"], job["committed"]) == ("grid", "done", job["tasks"])
    assert not list(cluster.state.glob(f"{job['job']}.*.commit"))
    return far.stderr, job


def test_nodes_build_a_grid_from_files_that_differ(cluster, tmp_path, monkeypatch):
    parts = [field(0, 5, names="vwx"), field(5, 4, names="v"), field(9, 4, names="vw")]
    parts[0].v.attrs["valid_max"] = np.float32(0.9)
    parts[0] = parts[0].assign(word=("time", list("abcdé")), count=("lat", np.arange(6, dtype="i2")), height=2.0)
    parts[1] = parts[1].isel(lat=slice(None, None, -1)).roll(lon=4, roll_coords=True)
    parts[2]["time"] = ("time", np.arange(4) * 24, {"units": "hours since 2000-01-10"})
    packed = {"w": {"dtype": "i2", "scale_factor": 0.001, "_FillValue": -1, "zlib": True}}
    monkeypatch.chdir(tmp_path)
    files = [
        saved(parts[2], Path("c.nc"), encoding=packed),
        saved(parts[0], Path("a.nc")),
        saved(parts[1], Path("b.zarr")),
    ]
    layout = ["--leaf-shape", "time=2,lat=3,lon=4", "--order", "hilbert", "--spread", 0.95, "--pack-size", "1K"]
    messages, job = build_both(cluster, tmp_path, *files, *layout, "--columns", "v,w,word,count,height")
    assert "the valid range of 'v' masked" in messages and job["tasks"] == 8
    xr.testing.assert_identical(*(orthant.open(tmp_path / name).to_xarray() for name in ("near", "far")))


def test_nodes_append_to_a_lossy_grid(cluster, tmp_path):
    layout = ["--leaf-shape", "time=4,lat=2,lon=2", "--error-bound", "v=0.01"]
    build_both(cluster, tmp_path, saved(field(0, 23, names="vw"), tmp_path / "a.nc"), *layout, "--transform", "dct")
    build_both(cluster, tmp_path, saved(field(23, 30, names="vx"), tmp_path / "steps.nc"), "--append")
    if FULL:
        build_both(cluster, tmp_path, saved(field(0, 53, names="y"), tmp_path / "variable.nc"), "--append")
    overlap = [saved(field(50, 6), tmp_path / "overlap.nc"), "--append", "--overlap", "last"]
    assert "all of it is written again" in build_both(cluster, tmp_path, *overlap)[0]
    xr.testing.assert_identical(*(orthant.open(tmp_path / name).to_xarray() for name in ("near", "far")))

    assert query(tmp_path / "far", "stats('s', v)", "--cluster", cluster.state)["lossy"] == {"v": 0.01}

    run("abstract", tmp_path / "near", "a", "--error-bound", "v=0.1,w=0.1")
    run("abstract", tmp_path / "far", "a", "--error-bound", "v=0.1,w=0.1", "--cluster", cluster.state)
    assert_same_packs(tmp_path / "near", tmp_path / "far")
    assert orthant.open(tmp_path / "far").info == orthant.open(tmp_path / "near").info
    assert (job := cluster.ask("jobs")[-1])["dataset"] == str(tmp_path / "far") and job["committed"] == 5


def test_nodes_append_to_a_variable_that_a_definition_replaced(cluster, tmp_path):
    build_both(
        cluster, tmp_path, saved(field(0, 6, names="v"), tmp_path / "a.nc"), "--leaf-shape", "time=4,lat=2,lon=2"
    )
    script = "v - row.shift(time=-1).v"
    run("define", tmp_path / "far", "v", "-e", script, "--replace", "--cluster", cluster.state)
    later = saved(field(6, 5, names="v"), tmp_path / "b.nc")
    run("build", tmp_path / "far", later, "--append", "--cluster", cluster.state)
    run("build", tmp_path / "near", later, "--append")
    run("define", tmp_path / "near", "v", "-e", script, "--replace")
    xr.testing.assert_equal(*(orthant.open(tmp_path / name).to_xarray() for name in ("near", "far")))
    run("verify", tmp_path / "far")


def test_a_lossy_copy_of_packed_values_is_that_of_one_machine(cluster, tmp_path):
    packed = {"v": {"dtype": "i2", "scale_factor": 0.001, "_FillValue": -1}}
    run("build", tmp_path / "near", saved(field(0, 9, (30, 40)), tmp_path / "a.nc", encoding=packed))
    shutil.copytree(tmp_path / "near", tmp_path / "far")
    run("abstract", tmp_path / "near", "a", "--error-bound", "v=0.0001")
    run("abstract", tmp_path / "far", "a", "--error-bound", "v=0.0001", "--cluster", cluster.state)
    assert_same_packs(tmp_path / "near", tmp_path / "far")
    assert orthant.open(tmp_path / "far").info == orthant.open(tmp_path / "near").info


def test_a_variable_of_several_slabs_and_bands(cluster, tmp_path):
    files = [saved(field(first, 10, (512, 512)), tmp_path / f"{first}.nc") for first in (0, 10, 20, 30)]
    layout = ["--memory", "256M", "--leaf-shape", "time=1,lat=64,lon=64", "--scheme", "lat,lon;time"]
    assert build_both(cluster, tmp_path, *files[:3], *layout)[1]["tasks"] > 4
    if FULL:
        build_both(cluster, tmp_path, files[3], "--append", "--memory", "256M")


def test_damage_that_only_a_node_meets(cluster, tmp_path):
    files = [saved(field(4 * i, 4, (40, 50)), tmp_path / f"{i}.nc", encoding={"v": {"zlib": True}}) for i in range(3)]
    with files[1].open("r+b") as file:
        file.seek(-10_000, os.SEEK_END)
        file.write(bytes(64))
    near = run("build", tmp_path / "near", *files, status=1)
    assert run("build", tmp_path / "far", *files, "--cluster", cluster.state, status=1).stderr == near.stderr
    assert cluster.ask("jobs")[-1]["state"] == "failed"
    assert f"skipped '{files[1]}': variable 'v'" in build_both(cluster, tmp_path, *files, "--skip-bad")[0]


@contextlib.contextmanager
def held_build(cluster, words):
    """A build whose job has begun, and whose workers are suspended."""
    workers, before = [node["process"] for node in cluster.nodes().values()], set(cluster.state.glob("*.job"))
    try:
        for worker in workers:
            os.kill(worker, signal.SIGSTOP)
        process = cluster.spawn("build", *words, "--cluster", cluster.state)
        yield process, wait_for(lambda: set(cluster.state.glob("*.job")) - before, "the job").pop().stem
    finally:
        for worker in workers:
            os.kill(worker, signal.SIGCONT)


@pytest.mark.parametrize("name", ["a.nc", "a.zarr"] if FULL else ["a.zarr"])
def test_a_file_that_changes_during_a_build_is_noticed(cluster, tmp_path, name):
    file = saved(field(0, 4), tmp_path / name)
    with held_build(cluster, [tmp_path / "far", file]) as (process, _):
        os.utime(file / "v/0.0.0" if file.is_dir() else file, (1, 1))
    assert f"'{file}': the file has changed" in cluster.finish(process, 1)[1]
    assert not (tmp_path / "far/head").exists()


def test_results_are_not_kept_from_a_store_that_lacked_chunks_for_a_while(cluster, tmp_path):
    store = saved(field(0, 4, names="abcdefghijk"), tmp_path / "a.zarr")
    last = saved(xr.Dataset({"w": ("x", np.arange(3.0))}), tmp_path / "b.nc")  # its task fails, after the others
    moved = {store / "a/0.0.0": tmp_path / "chunk", last: tmp_path / "away"}
    with held_build(cluster, [tmp_path / "far", store, last]) as (process, _):
        for place, away in moved.items():
            place.rename(away)
    assert f"'{store}': the file has changed" in cluster.finish(process, 1)[1]
    for place, away in moved.items():
        away.rename(place)
    run("build", tmp_path / "far", store, last, "--cluster", cluster.state)
    np.testing.assert_array_equal(orthant.open(tmp_path / "far").to_xarray().a, field(0, 4).v)


def test_the_same_command_goes_on_with_the_build_of_a_grid(cluster, tmp_path):
    many = saved(field(0, 4, names=[f"v{i}" for i in range(30)]), tmp_path / "a.nc")
    last = saved(field(0, 4, names="w"), tmp_path / "b.nc")
    with held_build(cluster, [tmp_path / "far", many, last]) as (process, job):
        last.rename(tmp_path / "away")
    assert str(last) in cluster.finish(process, 1)[1]
    (tmp_path / "away").rename(last)
    begun = sum(node["tasks"] for node in cluster.nodes().values())
    resumed = build_both(cluster, tmp_path, many, last)[1]
    assert resumed["job"] == job
    assert 0 < sum(node["tasks"] for node in cluster.nodes().values()) - begun < resumed["tasks"]


def test_what_nodes_cannot_help_with_is_refused(cluster, tmp_path):
    class Always(orthant.Criterion):
        def splits(self, node):
            return True

    orthant.register("always", Always())
    file = saved(field(0, 4), tmp_path / "grid.nc")
    with pytest.raises(orthant.UsageError, match="'always' is an extension that the nodes have not registered"):
        orthant.build(tmp_path / "new", file, criterion="always", cluster=cluster.state)
    run("build", lossy := tmp_path / "lossy", file, "--error-bound", "v=0.1")
    done = run("abstract", lossy, "a", "--classify", "v > 1", "--cluster", cluster.state, status=2)
    assert "leave out --cluster" in done.stderr and orthant.open(lossy).info["version"] == 1
