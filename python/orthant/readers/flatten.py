"""Turns any Arrow column into the plain ones that the engine takes.

A plain column is null, bool, a number or a large string, inside large lists that are never null. A struct
becomes a column for each field, a null list an empty one, and a null float NaN.
"""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from .request import flat_name

MAX_LIST_DEPTH = 8

Path = tuple[str, ...]


def is_list(kind: pa.DataType) -> bool:
    return isinstance(
        kind, pa.ListType | pa.LargeListType | pa.FixedSizeListType | pa.ListViewType | pa.LargeListViewType
    ) and not isinstance(kind, pa.MapType)


def column_name(path: Path) -> str:
    return "_".join(flat_name(part) for part in path)


def _unwrapped(array: pa.Array) -> pa.Array:
    if isinstance(array, pa.ExtensionArray):
        return _unwrapped(array.storage)
    if isinstance(array, pa.DictionaryArray):
        return _unwrapped(array.dictionary_decode())
    if isinstance(array, pa.RunEndEncodedArray):
        return _unwrapped(pc.run_end_decode(array))
    return array


def _plain_values(array: pa.Array) -> pa.Array | None:
    kind = array.type
    if pa.types.is_floating(kind):
        array = array.cast(pa.float32()) if kind == pa.float16() else array
        return array.fill_null(float("nan")) if array.null_count else array
    if kind in (pa.string(), pa.large_string(), pa.string_view()):
        return array.cast(pa.large_string())
    return array if pa.types.is_integer(kind) or kind in (pa.bool_(), pa.null()) else None


def _list_offsets(array: pa.Array) -> pa.Array:
    """Offsets into ``array.flatten()``, which leaves out whatever lies under a null."""
    if isinstance(array, pa.ListArray | pa.LargeListArray) and not array.null_count and len(array):
        offsets = array.offsets.to_numpy().astype(np.int64, copy=False)
        return pa.array(offsets - offsets[0] if offsets[0] else offsets)
    lengths = pc.list_value_length(array).fill_null(0).to_numpy()
    return pa.array(np.concatenate([[0], np.cumsum(lengths, dtype=np.int64)]))


def outer_lists(path: Path, array: pa.Array) -> Iterator[Path]:
    """The lists under ``path`` that are in no other. All the columns in one have its lengths."""
    array = _unwrapped(array)
    if pa.types.is_struct(array.type):
        for child, values in zip(array.type, array.flatten(), strict=True):
            yield from outer_lists((*path, child.name), values)
    elif is_list(array.type):
        yield path


def plain_columns(
    path: Path, field: pa.Field, array: pa.Array, depth: int = 0
) -> Iterator[tuple[Path, pa.Field, pa.Array | None]]:
    """Each column under ``path`` and the field that describes it, with None for one that cannot be held."""
    array = _unwrapped(array)
    if pa.types.is_struct(array.type):
        for child, values in zip(array.type, array.flatten(), strict=True):
            yield from plain_columns((*path, child.name), child, values, depth)
    elif is_list(array.type) and depth < MAX_LIST_DEPTH:
        offsets, item = _list_offsets(array), array.type.value_field
        if item.metadata:  # units may be stated for the list or for its items
            field = field.with_metadata(item.metadata | (field.metadata or {}))
        for inner, described, values in plain_columns(path, field, array.flatten(), depth + 1):
            yield inner, described, None if values is None else pa.LargeListArray.from_arrays(offsets, values)
    else:
        yield path, field, _plain_values(array)
