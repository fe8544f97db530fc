"""``a + b``: the result that one query would give on the rows of both."""

from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from .errors import UsageError
from .groups import ResultBatch, as_weighted, is_weighted, largest_errors, note_of, shape_of, with_note

SUMS = ("count", "total", "hist")
MOMENTS = ("mean", "stats")  # the sum of their weights is known only if it is their count


def _units(result: ResultBatch) -> list[object]:
    keys = [note_of(field) for field in result.batch.schema][: len(result.by)]
    stated = [own.get("attributes", {}).get("units") for own in (*result.note["inputs"], *keys)]
    return [None if " since " in str(units) else units for units in stated]  # times are all seconds since 1970


def _obstacle(a: ResultBatch, b: ResultBatch) -> str | None:
    if shape_of(a) != shape_of(b):
        return "they have different kinds, keys or bins"
    if a.type not in (*SUMS, *MOMENTS, "select"):
        return f"the {a.type} of all the rows cannot be found from those of the parts"
    if a.bounded or b.bounded:
        return "an estimate is not exact"
    if a.type in MOMENTS and (a.note["weighted"] or b.note["weighted"]):
        return f"a weighted {a.type} does not hold its sum of weights; add a total and a count instead"
    if a.type == "select" and a.fields != b.fields:
        return "they have different columns"
    pairs = zip(_units(a), _units(b), strict=True)
    return next((f"one is in '{x}' and the other in '{y}'" for x, y in pairs if x and y and x != y), None)


def _united_keys(batches: list[pa.RecordBatch], count: int) -> tuple[list[pa.Array], list[pa.Array]]:
    """The keys of the groups that either has, sorted; and for each batch, its row of each group, or null."""
    ranks, dictionaries = np.zeros((sum(map(len, batches)), count + 1), np.int32), []
    for k in range(count):
        values = pa.concat_arrays([batch.column(k).dictionary_decode() for batch in batches])
        dictionaries.append(values.unique().sort())
        ranks[:, k] = pc.index_in(values, dictionaries[-1]).to_numpy()
    groups, places = np.unique(ranks, axis=0, return_inverse=True)
    rows = []
    for own in np.split(places.ravel(), [len(batches[0])]):
        row = np.full(len(groups), -1)
        row[own] = np.arange(len(own))
        rows.append(pa.array(row, mask=row < 0))
    return [pa.DictionaryArray.from_arrays(groups[:, k], dictionaries[k]) for k in range(count)], rows


def _numbers(column: pa.Array, rows: pa.Array) -> NDArray[Any]:
    """A row of numbers for each group, with zeros where this side has no such group."""
    groups = len(column)
    while isinstance(column, pa.FixedSizeListArray):
        column = column.flatten()
    values = column.to_numpy(zero_copy_only=False).reshape(groups, -1)
    return np.concatenate([values, np.zeros_like(values[:1])])[rows.fill_null(groups).to_numpy()]  # type: ignore[no-any-return]


def _nested(values: NDArray[Any], kind: pa.DataType) -> pa.Array:
    if pa.types.is_fixed_size_list(kind):
        return pa.FixedSizeListArray.from_arrays(_nested(values, kind.value_type), type=kind)
    return pa.array(values.ravel(), kind)


def _added_fields(batches: list[pa.RecordBatch], rows: list[pa.Array]) -> list[pa.Array]:
    def both(name: str) -> NDArray[Any]:
        return np.stack([_numbers(batch[name], own) for batch, own in zip(batches, rows, strict=True)])

    def average(values: NDArray[Any]) -> NDArray[Any]:
        counts = both("count")
        return np.where(counts > 0, counts * values, 0).sum(0) / counts.sum(0)  # type: ignore[no-any-return]

    def added(field: pa.Field) -> pa.Array:
        if field.name in ("min", "max"):
            extreme = pc.min_element_wise if field.name == "min" else pc.max_element_wise
            return extreme(*(batch[field.name].take(own) for batch, own in zip(batches, rows, strict=True)))
        if field.name == "mean":
            return pa.array(average(both("mean")).ravel())
        if field.name == "std":
            return pa.array(np.sqrt(average(both("std") ** 2 + (both("mean") - average(both("mean"))) ** 2)).ravel())
        return _nested(both(field.name).sum(0), field.type)

    with np.errstate(invalid="ignore", over="ignore"):
        return [added(field) for field in batches[0].schema]


def _joined_rows(first: pa.Array, second: pa.Array) -> pa.Array:
    if not isinstance(first, pa.LargeListArray):
        return pc.add(first, second)
    parts = [column.flatten() for column in (first, second)]
    items = pa.concat_arrays([part for part in parts if len(part)] or parts[:1])
    return pa.LargeListArray.from_arrays([0, len(items)], items)


def _sum(a: ResultBatch, b: ResultBatch) -> pa.RecordBatch:
    weighted, count = is_weighted(a) or is_weighted(b), len(a.by)
    batches = [as_weighted(own) if weighted and not is_weighted(own) else own.batch for own in (a, b)]
    if not all(map(len, batches)):
        return max(batches, key=len)
    if a.type == "select":
        columns = [_joined_rows(*pair) for pair in zip(batches[0].columns, batches[1].columns, strict=True)]
    else:
        keys, rows = _united_keys(batches, count)
        columns = keys + _added_fields([batch.select(range(count, batch.num_columns)) for batch in batches], rows)
    fields = [field.with_type(column.type) for field, column in zip(batches[0].schema, columns, strict=True)]
    return pa.record_batch(columns, schema=pa.schema(fields, a.batch.schema.metadata))


def added(a: ResultBatch, b: ResultBatch) -> pa.RecordBatch:
    obstacle = _obstacle(a, b)
    if not obstacle:
        try:
            weighted = a.note["weighted"] or b.note["weighted"]
            return with_note(
                _sum(a, b), name=a.name, ordered=[], weighted=weighted, lossy=largest_errors([a.lossy, b.lossy])
            )
        except pa.ArrowInvalid as problem:
            obstacle = f"their keys or columns have different types ({problem})"
    raise UsageError(f"cannot add the results '{a.name}' and '{b.name}': {obstacle}")
