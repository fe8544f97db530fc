"""A grid's file that cannot be read is refused by its true cause, and --skip-bad drops only what is itself at fault."""

import bz2
import errno
import fcntl
import gzip
import lzma
import os
import resource
import subprocess
import tarfile
import zipfile

import numpy as np
import pytest
import zarr

from grid_inputs import build, cells, cube, listed, refusal, spelled, write
from harness import BINARY, ROOT, environment, run


def archive(kind):
    def make(path, inner):
        with zipfile.ZipFile(path, "w") if kind == "zip" else tarfile.open(path, "w", format=tarfile.GNU_FORMAT) as out:
            (out.write if kind == "zip" else out.add)(inner, "a.nc")

    return make


def holding(content):
    return lambda path, inner: path.write_bytes(content(inner.read_bytes()) if callable(content) else content)


FOREIGN = {
    "zip archive": archive("zip"),
    "tar archive": archive("tar"),
    "gzip": holding(gzip.compress),
    "bzip2": holding(bz2.compress),
    "xz": holding(lzma.compress),
    "is GRIB": holding(b"GRIB\0\0\0\2"),
    "GRIB;": holding(b"\1\r\r\n123\r\r\nHTRA85 KWBC 010000\r\r\nGRIB\0\0\x50\1"),
    "HTML": holding(b"\n <!DOCTYPE HTML><title>Log in</title>"),
    "HDF4": holding(b"\x0e\x03\x13\x01\0\x10"),
    "Git LFS": holding(b"version https://git-lfs.github.com/spec/v1\noid sha256:00\n"),
    "empty": holding(b""),
}


@pytest.mark.parametrize("words", FOREIGN)
def test_a_foreign_file_is_named_for_what_it_is(tmp_path, words):
    good = cube(tmp_path / "good.nc", [0])
    FOREIGN[words](path := tmp_path / "download", cube(tmp_path / "inner.nc", [1]))
    assert words in refusal(tmp_path, good, path)
    assert words in refusal(tmp_path, path)
    assert words in build(tmp_path, path, good, "--skip-bad")[1]


def test_an_unknown_filter_is_named_and_not_skipped(tmp_path):
    """The file names the filter of ZFP, which no package of scripts/setup provides."""
    path = ROOT / "tests/data/unknown_filter.nc"
    message = refusal(tmp_path, path, write(tmp_path / "a.nc", {"w": (("z",), [1])}), "--skip-bad")
    assert "filter 32013 (ZFP)" in message and "HDF5_PLUGIN_PATH" in message and "damaged" not in message


def test_the_plugin_that_setup_installs_is_found(tmp_path):
    """h5py wrote the file."""
    dataset, _ = build(tmp_path, ROOT / "tests/data/lz4_filter.nc")
    assert cells(dataset, "v") == [i // 50 for i in range(600)]


def test_a_file_that_a_writer_has_locked_is_not_skipped(tmp_path):
    paths = cube(tmp_path / "a.nc", [0]), cube(tmp_path / "b.nc", [1])
    with paths[1].open("r+b") as file:
        fcntl.flock(file, fcntl.LOCK_EX)
        message = refusal(tmp_path, *paths, "--skip-bad", env={"HDF5_USE_FILE_LOCKING": "TRUE"})
    assert "b.nc" in message and "wait for the program" in message and "damaged" not in message


@pytest.mark.parametrize("compression", ["zstd", "bzip2", "blosc_lz4"])
def test_a_damaged_compressed_chunk_is_damage(tmp_path, compression):
    path = write(tmp_path / "a.nc", {"v": (("y", "x"), np.arange(9000).reshape(90, 100))}, compression=compression)
    path.write_bytes(path.read_bytes()[:-300] + b"\xff" * 300)
    assert "damaged" in refusal(tmp_path, path)


@pytest.mark.parametrize("version", [2, 3])
def test_an_unknown_codec_is_named_and_not_skipped(tmp_path, version):
    zarr.create_array(store := tmp_path / "a.zarr", data=np.arange(4), zarr_format=version)
    metadata = store / (".zarray" if version == 2 else "zarr.json")
    metadata.write_text(metadata.read_text().replace('"zstd"', '"novel"').replace('"blosc"', '"novel"'))
    message = refusal(tmp_path, store, cube(tmp_path / "a.nc", [0]), "--skip-bad")
    assert "novel" in message and "install" in message and "damaged" not in message


@pytest.mark.parametrize("content", ["raise ModuleNotFoundError(name='zarr')", "__version__ = '2.18.0'"])
def test_a_missing_or_old_package_gets_one_line(tmp_path, content):
    zarr.create_array(tmp_path / "a.zarr", data=np.arange(4))
    (tmp_path / "zarr.py").write_text(content)
    search = {"PYTHONPATH": os.pathsep.join([str(tmp_path), os.environ.get("PYTHONPATH", "")]).rstrip(os.pathsep)}
    message = refusal(tmp_path, tmp_path / "a.zarr", cube(tmp_path / "a.nc", [0]), "--skip-bad", env=search)
    assert "pip install" in message and message.count("\n") == 1


def test_a_failed_read_drops_no_file(tmp_path, faults):
    (folder := tmp_path / "disk").mkdir()
    paths = cube(folder / "a.nc", [0], zlib=True), cube(tmp_path / "b.nc", [1])
    build(tmp_path, *paths, env=faults(folder, log=tmp_path / "calls"))
    refusals = 0
    for at in range(len((tmp_path / "calls").read_text().splitlines())):
        dataset = tmp_path / f"{at}.ort"
        done = run("build", dataset, *paths, "--skip-bad", env=faults(folder, at=at, kind=errno.EIO), status=None)
        if done.returncode:
            assert done.returncode == 1 and "check the disk" in done.stderr, done.stderr
            refusals += 1
        else:
            assert cells(dataset, "v") == listed(spelled([0, 1])), done.stderr
    assert refusals


def test_too_many_open_files_drop_no_file(tmp_path):
    paths = [cube(tmp_path / f"{day}.nc", [day]) for day in range(20)]
    done = subprocess.run(
        [BINARY, "build", tmp_path / "d", *paths, "--skip-bad"],
        env=environment(),
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (16, 16)),
        capture_output=True,
        text=True,
        check=False,
    )
    assert done.returncode == 1 and "ulimit -n" in done.stderr and "skipped" not in done.stderr
