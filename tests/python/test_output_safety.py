"""An output never takes the place of an input, and is no more open than what it replaces."""

import os
import stat
import struct
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import xarray as xr

import orthant
from harness import run

COUNT = ("-e", 'count("n")')
MAP = ("-e", 'mean("m", x, by=t)')


@pytest.fixture(autouse=True)
def inputs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("a.parquet", "b.parquet"):
        pq.write_table(pa.table({"x": [1.0, ord(name[0])], "run": [1, 1]}), name)
    grid = xr.Dataset({"x": ("t", [1.0, 2.0])}, {"t": [0, 1]})
    grid.to_netcdf("g.nc")
    grid.to_netcdf("h.nc")
    grid.to_zarr("g.zarr", zarr_format=2)
    run("build", "g.ort", "g.nc")


def contents():
    return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}


@pytest.mark.parametrize(
    "words",
    [
        ("query", "a.parquet", *COUNT, "--out", "a.parquet"),
        ("query", "a.parquet", "b.parquet", *COUNT, "--out", "./g.ort/../b.parquet"),
        ("query", "*.parquet", *COUNT, "--out", "b.parquet"),
        ("query", "a.parquet", *COUNT, "--out", "hard.csv"),
        ("query", "a.parquet", *COUNT, "--plot", "soft.png"),
        ("query", "soft.png", *COUNT, "--out", "a.parquet"),
        ("query", "g.nc", "--with", "h=h.nc", *MAP, "--out", "h.nc"),
        ("query", "g.ort", *MAP, "--out", "g.ort/"),
        ("query", "g.ort@1", *MAP, "--out", "g.ort/m.nc"),
        ("query", "g.ort", "query.csv", "--out", "query.csv"),
        ("query", "a.parquet", "-e", 'if certified("runs.csv", run, run): count("n")', "--out", "runs.csv"),
        ("subset", "a.parquet", "runs.csv", "--where", 'certified("runs.csv", run, run)'),
        ("subset", "g.zarr", "g.zarr"),
        ("subset", "g.zarr", "g.zarr/x/part.nc"),
        ("subset", "g.zarr", "g.zarr/part.ort"),
        ("subset", "g.ort", "g.ort", "--where", "t > 0"),
        ("subset", "holder.zarr/g.nc", "holder.zarr"),
        ("composite", "h.nc", "g=g.nc", "h=h.nc", "--name", "s", "-e", "g.x + h.x"),
        ("define", "g.nc", "y", "-e", "2 * x", "--out", "g.nc"),
        ("build", "g.zarr/inner.ort", "g.zarr"),
    ],
    ids=" ".join,
)
def test_an_output_is_kept_off_every_input(words):
    os.link("a.parquet", "hard.csv")
    os.symlink("a.parquet", "soft.png")
    Path("query.csv").write_text('count("n")')
    Path("runs.csv").write_text('{"1": [[1, 5]]}')
    xr.Dataset().to_zarr("holder.zarr", zarr_format=2)
    Path("holder.zarr/g.nc").write_bytes(Path("g.nc").read_bytes())
    before = contents()
    assert "the input '" in run(*words, "--replace", status=2).stderr
    assert contents() == before


def test_datasets_of_one_database_are_told_apart():
    run("build", "sqlite:all.db/a", "a.parquet")
    run("subset", "sqlite:all.db/a", "sqlite:all.db/b")
    assert "is the input" in run("subset", "sqlite:all.db/a", "sqlite:./all.db/a", "--replace", status=2).stderr


def test_a_copy_stays_out_of_its_source():
    assert "lies inside the input" in run("copy", "g.ort", "g.ort/backup", status=2).stderr


def test_python_keeps_results_off_their_inputs(monkeypatch):
    results, before = orthant.open("a.parquet").query('count("n")'), contents()
    samples = orthant.query({"a": "b.parquet", "b": "a.parquet"}, 'count("n")')
    with monkeypatch.context() as elsewhere:
        elsewhere.chdir("g.ort")
        for save in (
            lambda: results.save("../a.parquet", replace=True),
            lambda: samples.save("../{sample}.parquet", replace=True),
        ):
            with pytest.raises(orthant.UsageError, match="is the input"):
                save()
    assert contents() == before


def mode_of(path):
    return stat.S_IMODE(os.stat(path).st_mode)


@pytest.mark.parametrize("name", ["out.csv", "out.nc", "out.parquet", "out.svg"])
def test_a_replaced_file_keeps_its_mode_and_group(name):
    Path(name).touch()
    os.chmod(name, 0o640)
    group = 12345 if os.geteuid() == 0 else max(os.getgroups(), default=os.getegid())
    os.chown(name, -1, group)
    run("query", "g.ort", *MAP, "--plot" if name == "out.svg" else "--out", name, "--replace")
    assert (mode_of(name), os.stat(name).st_gid) == (0o640, group)
    assert os.path.getsize(name)


def test_a_replaced_file_keeps_its_access_list():
    """With a list, the group's bits are its mask: copied alone they would let the group read."""
    entries = [(0x01, 6, -1), (0x02, 4, 12345), (0x04, 0, -1), (0x10, 4, -1), (0x20, 0, -1)]
    listed = struct.pack("<I", 2) + b"".join(struct.pack("<HHi", *entry) for entry in entries)
    Path("out.csv").touch()
    try:
        os.setxattr("out.csv", "system.posix_acl_access", listed)
    except OSError:
        pytest.skip("the file system has no access lists")
    run("subset", "g.ort", "out.csv", "--replace")
    assert os.getxattr("out.csv", "system.posix_acl_access") == listed


def test_a_replaced_zarr_store_keeps_its_modes():
    os.chmod("g.zarr", 0o750)
    os.chmod("g.zarr/.zgroup", 0o600)
    run("subset", "g.ort", "g.zarr", "--replace")
    assert {(path.is_dir(), mode_of(path)) for path in [Path("g.zarr"), *Path("g.zarr").rglob("*")]} == {
        (True, 0o750),
        (False, 0o600),
    }


def test_an_output_goes_where_its_link_points():
    os.mkdir("private")
    Path("private/real.csv").touch(0o600)
    os.symlink("private/real.csv", "out.csv")
    run("subset", "g.ort", "out.csv", "--replace")
    assert Path("out.csv").is_symlink()
    assert (Path("private/real.csv").read_text(), mode_of("out.csv")) == ("t,x\n0,1.0\n1,2.0\n", 0o600)


def test_replacing_deletes_nothing_but_an_earlier_output():
    Path("g.zarr/x/notes.txt").write_text("mine")
    os.mkfifo("pipe.csv")
    assert "notes.txt" in run("subset", "g.ort", "g.zarr", "--replace", status=1).stderr
    assert "no plain file" in run("subset", "g.ort", "pipe.csv", "--replace", status=1).stderr
    np.testing.assert_array_equal(xr.open_zarr("g.zarr").x, [1, 2])


def test_a_writer_names_the_package_that_it_lacks(tmp_path):
    Path("old").mkdir()
    Path("old/uproot.py").write_text('__version__ = "5.0.0"')
    paths = os.pathsep.join([str(tmp_path / "old"), os.environ.get("PYTHONPATH", "")])
    (line,) = run("subset", "g.ort", "out.root", env={"PYTHONPATH": paths}, status=1).stderr.splitlines()
    assert "pip install 'uproot>=" in line
    assert not Path("out.root").exists()
