"""Columns without a type. A part whose lists are all empty has ``list<null>``, where others have a list of records.

Such a column stands for the columns that the other parts have in its place. src/reorganize/revise.c does the same
for one that a dataset has already.
"""

from collections.abc import Iterable

import numpy as np
import pyarrow as pa

from .flatten import column_name, plain_columns
from .request import Column


def depth_and_item(kind: pa.DataType) -> tuple[int, pa.DataType]:
    depth = 0
    while pa.types.is_large_list(kind):
        depth, kind = depth + 1, kind.value_type
    return depth, kind


def columns_of(fields: Iterable[pa.Field]) -> list[Column]:
    columns = []
    for top in fields:
        for path, _, values in plain_columns((top.name,), top, pa.nulls(0, top.type)):
            if values is not None:
                depth, item = depth_and_item(values.type)
                columns.append(Column(column_name(path), depth, str(item), ".".join(path)))
    return columns


def may_be_untyped(field: pa.Field) -> bool:
    return "null" in str(field.type).replace("not null", "")


def _in_place_of(untyped: Column, columns: dict[str, Column]) -> list[Column]:
    same, size = columns[untyped.name], len(untyped.name)
    if same.item == "null":
        members = [
            member
            for column in columns.values()
            if column.name.startswith(untyped.name + "_") and column.path[size:][:1] == "."
            for member in (column.item == "null" and _in_place_of(column, columns)) or [column]
            if member.depth >= untyped.depth
        ]
        if members:
            return list(dict.fromkeys(members))
    return [same] if same.depth > untyped.depth else []


def stand_ins(parts: Iterable[Column]) -> dict[tuple[str, int], list[Column]]:
    """By the name and depth of an untyped column among those of all the parts, the columns that take its place."""
    distinct = dict.fromkeys(parts)
    telling = {column.name: column for column in sorted(distinct, key=lambda c: (c.item != "null", c.depth))}
    found = {(c.name, c.depth): _in_place_of(c, telling) for c in distinct if c.item == "null"}
    return {key: columns for key, columns in found.items() if columns}


def deepened(array: pa.Array, depth: int) -> pa.Array:
    """An untyped column with lists ``depth`` deep: its nulls become empty lists."""
    if not depth:
        return array
    if pa.types.is_large_list(array.type):
        return pa.LargeListArray.from_arrays(array.offsets, deepened(array.values, depth - 1))
    return pa.LargeListArray.from_arrays(np.zeros(len(array) + 1, np.int64), deepened(pa.nulls(0), depth - 1))
