#!/usr/bin/env python3
"""Write the NetCDF files of conformance/traps.toml beside this script. Needs netCDF4."""

import os
from pathlib import Path

import netCDF4
import numpy as np
from numpy import nan

CUBE = ("time", "lat", "lon")


def create(name, format="NETCDF3_CLASSIC"):
    return netCDF4.Dataset(name, "w", format=format)


def put(file, name, dtype, dims, values, fill=None, **attributes):
    """Store `values` as they are, with no packing or masking."""
    variable = file.createVariable(name, dtype, dims, fill_value=fill, zlib=np.size(values) > 1000)
    variable.set_auto_maskandscale(False)
    variable.setncatts(attributes)
    variable[: len(values)] = np.array(values, object if dtype is str else dtype)


def axis(file, name, values, dtype="f8", **attributes):
    file.createDimension(name, len(values))
    put(file, name, dtype, (name,), values, **attributes)


def lat_lon(file, lat, lon, dtype="f8"):
    axis(file, "lat", lat, dtype, units="degrees_north")
    axis(file, "lon", lon, dtype, units="degrees_east")


def downloads():
    """The later file has the earlier name and the smaller time values."""
    for name, units, times, scale, offset, stored in (
        ("download_a.nc", "days since 2001-01-03", [0, 1], 0.125, 300.0, [0, 10, -8, 80]),
        ("download_b.nc", "hours since 1900-01-01", [885_360, 885_384], 0.5, 250.0, [0, 10, -32767, 20]),
    ):
        with create(name) as file:
            axis(file, "time", times, units=units)
            lat_lon(file, [10], [0, 10])
            put(file, "t2m", "i2", CUBE, np.reshape(stored, (2, 1, 2)), -32767, scale_factor=scale, add_offset=offset)


def encodings():
    with create("encodings.nc") as file:
        file.createDimension("x", 6)
        x = ("x",)
        put(
            file,
            "unsigned",
            "i2",
            x,
            np.array([0, 40000, 65530, 65531, 65535, 32768], "u2").view("i2"),
            -1,
            _Unsigned="true",
            valid_range=np.array([0, -6], "i2"),
            scale_factor=0.25,
        )
        put(file, "signed", "i2", x, [-2, -1, 0, 1, -25536, 7], _Unsigned="false")
        put(
            file,
            "stored",
            "i2",
            x,
            [-1, 0, 50, 100, 101, 20],
            valid_range=np.array([0, 100], "i2"),
            scale_factor=-0.5,
            add_offset=10.0,
        )
        put(
            file,
            "physical",
            "i2",
            x,
            [-101, -100, 0, 100, 101, 250],
            valid_range=np.array([200, 300], "f4"),
            scale_factor=0.5,
            add_offset=250.0,
        )
        put(file, "marks", "f4", x, [0, -999, -888, -777, nan, 2.5], -999, missing_value=np.array([-888, -777], "f4"))
        put(file, "unwritten", "f4", x, [1, 0])
        put(file, "flags", "i1", x, [-127, -128, 0, 127, 1, -1])
        put(
            file,
            "sunshine",
            "i2",
            x,
            [-32766, -32765, 1, -32766, 0, -32767],
            -32767,
            scale_factor=512.03125,
            add_offset=32766 * 512.03125,
        )


def plateau():
    mask = np.ones((40, 64, 64))
    mask[3, 5, 7] = mask[20, 63, 0] = -999
    mask[10, 31, 32] = nan
    mask[30:] = -999
    with create("plateau.nc", "NETCDF4") as file:
        axis(file, "time", range(40), units="days since 2000-01-01")
        lat_lon(file, np.arange(64) - 31.5, range(64))
        put(file, "cover", "f4", CUBE, mask, -999)
        put(file, "ps", "f4", CUBE, np.resize([100_000.25, 100_000.75], mask.shape))


def one_grid():
    """Every field is 1000 * (whole degrees north) + (degrees east, from 0 to 360)."""
    north, east = np.array([-29.9, 0.1, 30.1, 60.1]), np.arange(0, 360, 60)
    for name, variable, lat, lon, dtype in (
        ("field_u.nc", "u", north, east, "f8"),
        ("field_v.nc", "v", north[::-1], east - 180, "f4"),
        ("field_w.nc", "w", north + 0.3, east, "f8"),
    ):
        with create(name) as file:
            lat_lon(file, lat, lon, dtype)
            put(file, variable, "f4", ("lat", "lon"), 1000 * np.round(lat)[:, None] + lon % 360)


def clocks():
    with create("clock_months.nc") as file:
        axis(file, "time", [0, 1, 2, 3, 14, 1202], units="months since 1999-11-01")
        put(file, "v", "f4", ("time",), range(6))
    with create("clock_no_leap.nc") as file:
        axis(file, "time", [58, 59, 365], units="days since 2000-01-01", calendar="NoLeap")
        put(file, "v", "f4", ("time",), range(3))
    with create("clock_unknown.nc") as file:
        axis(file, "time", [0, 1.5, 3], units="days since the start of the run")
        put(file, "v", "f4", ("time",), [10, 20, 40])


def thin():
    with create("thin.nc", "NETCDF4") as file:
        axis(file, "time", [12], units="hours since 2020-02-29")
        axis(file, "höhe", [2], units="m")
        axis(file, "station", ["Tromsø", 'Cap "Nord"', "Val-d'Or"], str)
        put(file, "température", "f4", ("time", "höhe", "station"), [[[-1.5, 2, 4]]], units="°C")


def broken():
    """The classic format's header still opens when the data behind it is gone."""
    with create("cut_short.nc") as file:
        lat_lon(file, range(16), range(32))
        put(file, "v", "f4", ("lat", "lon"), np.ones((16, 32)))
    os.truncate("cut_short.nc", 1500)
    Path("web_page.nc").write_text("<!DOCTYPE html>\n<html><body>404 Not Found</body></html>\n")


if __name__ == "__main__":
    os.chdir(Path(__file__).parent)
    for write in (downloads, encodings, plateau, one_grid, clocks, thin, broken):
        write()
