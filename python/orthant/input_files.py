"""Gives the engine files to build from."""

import ctypes
import os
import tempfile
from typing import Any

from .calls import Call
from .library import encoded


def build_from_files(call: Call, location: str, paths: list[str]) -> None:
    names = (ctypes.c_char_p * len(paths))(*map(encoded, paths))
    call.once("ort_dataset_build", location, names, len(paths), call.options)


def build_from_xarray(call: Call, location: str, source: Any) -> None:
    """xarray's own writer knows how to put times, calendars and attributes in the CF form."""
    with tempfile.TemporaryDirectory(prefix="orthant-") as folder:
        source.to_netcdf(path := os.path.join(folder, "memory.nc"))
        build_from_files(call, location, [path])
