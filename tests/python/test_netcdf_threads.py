"""libnetcdf serves one thread at a time, and the NetCDF format sees to that itself."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import xarray as xr

import orthant


def test_threads_read_and_write_at_once(tmp_path):
    cubes = np.random.default_rng(1).normal(size=(8, 10, 32, 32)).astype(np.float32)
    for i, cube in enumerate(cubes):
        xr.Dataset({"v": (("z", "y", "x"), cube)}).to_netcdf(tmp_path / f"{i}.in", encoding={"v": {"zlib": i % 2 == 0}})

    def copy(i):
        orthant.build(tmp_path / f"{i}.ort", tmp_path / f"{i}.in").export(tmp_path / f"{i}-built.nc")
        orthant.open(tmp_path / f"{i}-built.nc").export(tmp_path / f"{i}.nc")  # reads one file while it writes another

    with ThreadPoolExecutor(4) as threads:
        list(threads.map(copy, range(len(cubes))))
    for i, cube in enumerate(cubes):
        np.testing.assert_array_equal(xr.load_dataset(tmp_path / f"{i}.nc").v, cube)
