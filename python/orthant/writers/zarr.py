"""Zarr, in format 2 with xarray's conventions: the form that the most tools read."""

import math
from pathlib import Path
from typing import Any

import numpy as np
import zarr

from ..messages import Note
from .channel import Channel, plain_attributes


def _create(group: zarr.Group, variable: Note) -> Any:
    name, attributes = variable["variable"], plain_attributes(variable["attributes"])
    if "/" in name or "\\" in name or name.startswith("."):
        raise ValueError(f"Zarr does not allow the name '{name}'")
    is_text = variable["dtype"] == "string"
    # xarray takes the array's fill for the mark of missing data. Other readers want the attribute, if JSON holds it.
    fill = None if is_text else attributes.get("_FillValue")
    if fill is not None and not math.isfinite(fill):
        del attributes["_FillValue"]
    return group.create_array(
        name,
        shape=variable["shape"],
        chunks=tuple(max(size, 1) for size in variable["chunks"]),
        dtype=str if is_text else variable["dtype"],
        fill_value=fill,
        attributes=attributes | {"_ARRAY_DIMENSIONS": variable["dimensions"]},
        config={"write_empty_chunks": fill is None},  # without a fill, a chunk that is left out is undefined
    )


def _read_values(dtype: str, channel: Channel) -> Any:
    values, text = channel.buffer(), channel.buffer()
    if dtype != "string":
        return np.frombuffer(values, dtype)
    ends = np.frombuffer(values, np.int64).tolist()
    return np.array([text[start:end].decode() for start, end in zip([0, *ends], ends, strict=False)], object)


def write(path: str, request: Note, channel: Channel) -> None:
    zarr.config.set({"threading.max_workers": request["threads"]})
    group = zarr.create_group(Path(path), zarr_format=2, attributes=plain_attributes(request["attributes"]))
    for variable in channel.notes("variable"):
        array = _create(group, variable)
        for box in channel.notes("start"):
            place = tuple(slice(start, start + size) for start, size in zip(box["start"], box["shape"], strict=True))
            array[place] = _read_values(variable["dtype"], channel).reshape(box["shape"])
    zarr.consolidate_metadata(Path(path))
