"""Describes a Zarr store of format 2 or 3 as named arrays on named dimensions, and reads their cells undecoded."""

import base64
import contextlib
import json
import math
import struct
from pathlib import Path
from typing import Any

import numpy as np
import zarr
from zarr.storage import LocalStore

from ..messages import Note

MOST_DIMENSIONS = 8
MOST_NESTING = 100
LARGEST_SHARD_BYTES = 32 << 20
TIME_UNITS = {"W": "weeks", "D": "days", "h": "hours", "m": "minutes", "s": "seconds", "M": "months", "Y": "years"}
TIME_UNITS |= {"ms": "milliseconds", "us": "microseconds", "ns": "nanoseconds"}
NOT_A_TIME = -(2**63)


def _text(text: str) -> str:
    return text.encode(errors="replace").decode()


def _typed(values: list[Any], dtype: str) -> Note:
    """JSON has no NaN, and the engine's has no integer from 2**63 on."""
    if dtype.startswith("float"):
        return {"dtype": dtype, "values": [float(x) if math.isfinite(x) else str(x) for x in values]}
    return {"dtype": dtype, "values": [int(x) if x < 2**63 else str(int(x)) for x in values]}


def _attribute(value: Any) -> Any:
    """In the form of the engine's grid.h. What NetCDF has no type for becomes its JSON text."""
    items = value if isinstance(value, list) else [value]
    kinds = {type(item) for item in items}
    if kinds == {str}:
        return _text(value) if isinstance(value, str) else {"dtype": "string", "values": list(map(_text, items))}
    if kinds == {int} and min(items) >= -(2**63) and max(items) < 2**63:
        return _typed(items, "int64") if isinstance(value, list) else value
    if kinds == {int} and min(items) >= 0 and max(items) < 2**64:
        return _typed(items, "uint64")
    if kinds in ({float}, {int, float}):
        return _typed(items, "float64") if isinstance(value, list) or not math.isfinite(value) else value
    return json.dumps(value)


def _mark(value: Any, dtype: str) -> Any:
    """A mark for missing cells has the type of its array, which JSON has lost."""
    if isinstance(value, str) and dtype.startswith("float") and value.endswith("="):
        with contextlib.suppress(ValueError, struct.error):
            (value,) = struct.unpack("<d", base64.b64decode(value))  # as xarray writes it in format 3
    items = value if isinstance(value, list) else [value]
    if dtype not in ("string", "bool") and all(type(item) in (int, float) for item in items):
        with contextlib.suppress(ValueError, OverflowError), np.errstate(all="ignore"):
            cast = np.array(items, dtype).tolist()
            if all(a == b or math.isnan(a) for a, b in zip(items, cast, strict=True)):
                return _typed(cast, dtype)
    return _attribute(value)


def engine_dtype(dtype: np.dtype[Any]) -> str | None:
    if dtype.kind in "USTO":
        return "string"
    if dtype.kind in "Mm":
        unit, count = np.datetime_data(dtype)
        return "int64" if unit in TIME_UNITS and count == 1 else None
    return {"float16": "float32"}.get(dtype.name, dtype.name) if dtype.kind in "biuf" else None


def _time_attributes(dtype: np.dtype[Any]) -> Note:
    if dtype.kind not in "Mm":
        return {}
    unit = TIME_UNITS[np.datetime_data(dtype)[0]]
    meaning = {"units": f"{unit} since 1970-01-01", "calendar": "proleptic_gregorian"}
    return {"_FillValue": NOT_A_TIME} | (meaning if dtype.kind == "M" else {"units": unit})


def _unit_of_reading(array: Any) -> list[int]:
    if array.shards and math.prod(array.shards) * array.dtype.itemsize <= LARGEST_SHARD_BYTES:
        return list(array.shards)
    return list(array.chunks)


def open_node(path: Path) -> Any:
    return zarr.open(LocalStore(path, read_only=True), mode="r")


def _is_node(path: Path) -> bool:
    return any((path / name).is_file() for name in ("zarr.json", ".zarray", ".zgroup"))


class Description:
    """Groups put their names in front of those of their arrays, dimensions and attributes."""

    def __init__(self, path: Path) -> None:
        self.root = path
        self.note: Note = {"attributes": {}, "dimensions": [], "arrays": [], "left_out": [], "messages": []}
        node = open_node(path)
        if isinstance(node, zarr.Group):
            self._add_group(path, node, "", {})
        else:
            self._add_array(path, node, path.resolve().name.removesuffix(".zarr"), "", {})

    def _open_member(self, path: Path, group: str) -> Any:
        try:
            return open_node(path)
        except ValueError as error:
            if "data type" not in str(error).lower():
                raise
            self._leave_out(group, path.name, "its type is not a number, a time or text")
            return None

    def _leave_out(self, group: str, name: str, reason: str | None) -> None:
        self.note["left_out"].append({"group": group, "name": _text(name), "reason": reason})

    def _add_group(self, path: Path, node: Any, group: str, outer: dict[tuple[str, int], int]) -> None:
        if len(path.relative_to(self.root).parts) > MOST_NESTING:
            raise ValueError(f"its groups nest over {MOST_NESTING} deep")
        self.note["attributes"] |= {group + _text(name): _attribute(value) for name, value in node.attrs.items()}
        members = {child: self._open_member(child, group) for child in sorted(filter(_is_node, path.iterdir()))}
        # A dimension is that of an outer group, unless this group has a coordinate of its own for it.
        known = {key: number for key, number in outer.items() if path / key[0] not in members}
        for child, member in members.items():
            if isinstance(member, zarr.Array):
                self._add_array(child, member, child.name, group, known)
        for child, member in members.items():
            if isinstance(member, zarr.Group):
                self._add_group(child, member, f"{group}{_text(child.name)}_", known)

    def _dimension(self, group: str, name: str, length: int, known: dict[tuple[str, int], int]) -> int:
        if (name, length) not in known:
            known[name, length] = len(self.note["dimensions"])
            self.note["dimensions"].append({"group": group, "name": _text(name), "length": length})
        return known[name, length]

    def _mark_fill(self, array: Any, name: str, dimensions: list[str] | None, attributes: Note) -> None:
        """In format 2, xarray and GDAL keep the mark of missing cells in ``fill_value``.

        0 is also zarr-python's default. It is a mark only where xarray takes it for one, and never on an axis.
        """
        if array.dtype.kind not in "iuf" or array.metadata.fill_value is None:
            return
        fill = array.metadata.fill_value.item()
        if fill == 0 and (dimensions is None or dimensions == [name] or "_FillValue" in attributes):
            return
        if "_FillValue" not in attributes:
            attributes["_FillValue"] = fill
        elif attributes["_FillValue"] != fill and not math.isnan(fill):
            others = attributes.get("missing_value", [])
            attributes["missing_value"] = [*(others if isinstance(others, list) else [others]), fill]
        if fill == 0:
            self.note["messages"].append(f"the fill_value of '{_text(name)}' is 0, so its zeros are missing")

    def _add_array(self, path: Path, array: Any, name: str, group: str, known: dict[tuple[str, int], int]) -> None:
        dtype = engine_dtype(array.dtype)
        if not dtype or array.ndim > MOST_DIMENSIONS:
            self._leave_out(group, name, None if dtype else f"its type is {array.dtype}")
            return
        attributes = dict(array.attrs) | _time_attributes(array.dtype)
        names = attributes.pop("_ARRAY_DIMENSIONS", None) or getattr(array.metadata, "dimension_names", None)
        if array.metadata.zarr_format == 2:
            self._mark_fill(array, name, names, attributes)
        axes = enumerate(zip(names or [None] * array.ndim, array.shape, strict=True))
        self.note["arrays"].append(
            {
                "key": str(path.relative_to(self.root)),
                "group": group,
                "name": _text(name),
                "dtype": dtype,
                "dimensions": [self._dimension(group, dim or f"dim_{i}", size, known) for i, (dim, size) in axes],
                "chunk": _unit_of_reading(array),
                "attributes": {
                    _text(key): _mark(value, dtype) if key in ("_FillValue", "missing_value") else _attribute(value)
                    for key, value in attributes.items()
                },
            }
        )
        fill = array.fill_value
        unmarked = not {"_FillValue", "missing_value"} & attributes.keys()
        if array.metadata.zarr_format > 2 and unmarked and array.dtype.kind in "iuf" and fill and math.isfinite(fill):
            self.note["messages"].append(
                f"the fill_value of '{group}{_text(name)}', {fill}, does not by itself mark cells as missing; "
                "a _FillValue attribute would"
            )


def read_cells(array: Any, start: list[int], size: list[int]) -> np.ndarray[Any, Any] | list[str]:
    cells = np.asarray(array[tuple(slice(first, first + count) for first, count in zip(start, size, strict=True))])
    dtype = engine_dtype(array.dtype)
    if dtype != "string":
        return np.ascontiguousarray(cells, dtype)
    return [_decoded(item) if isinstance(item, bytes) else _text(item or "") for item in cells.ravel().tolist()]


def _decoded(text: bytes) -> str:
    try:
        return text.decode()
    except UnicodeDecodeError:
        return text.decode("latin-1")
