"""The record batch behind a result: its columns as arrays, its groups as a grid, and choosing and stacking groups."""

import functools
import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from .errors import UsageError

LISTINGS = ("select", "top", "regions")
GREGORIAN_START = -12219292800  # 1582-10-15, before which the standard calendar is Julian
FURTHEST_DATETIME = 9e12  # seconds that microseconds in an int64 can hold
LARGEST_EXACT_INTEGER = 2**53  # in a float64
MOST_CELLS_FOR_A_GROUP, FREELY_SPARSE_CELLS = 64, 1 << 28


def note_of(described: pa.Schema | pa.Field) -> dict[str, Any]:
    return dict(json.loads((described.metadata or {}).get(b"orthant", b"{}")))


class ResultBatch:
    """A row for each group: its keys, then its fields. ``Result`` wraps one, and the modules below it take one."""

    def __init__(self, batch: pa.RecordBatch) -> None:
        self.batch, self.note = batch, note_of(batch.schema)
        self.name: str = self.note["name"]
        self.type: str = self.note["kind"]
        self.by: tuple[str, ...] = tuple(batch.schema.names[: self.note["keys"]])
        self.fields: tuple[str, ...] = tuple(batch.schema.names[len(self.by) :])
        self.lossy: dict[str, float] = self.note.get("lossy", {})

    @property
    def dimensions(self) -> dict[str, int]:
        """The dimensions of the grid that are keys, with the place of each among the keys."""
        notes = (note_of(self.batch.field(k)) for k in range(len(self.by)))
        return {note["dimension"]: k for k, note in enumerate(notes) if "dimension" in note}

    def position(self, name: str) -> int:
        """A key may have a field's name; the field comes first."""
        if name in self.fields:
            return len(self.batch.schema.names) - 1 - self.fields[::-1].index(name)
        if name in self.by:
            return self.by.index(name)
        raise KeyError(f"the {self.type} {self.name!r} has no {name!r}, only: {', '.join(self.by + self.fields)}")

    def __getitem__(self, name: str) -> Any:
        position = self.position(name)
        column, field = self.batch.column(position), self.batch.field(position)
        if self.by:
            return plain_values(column, field)
        if hasattr(column, "flatten"):
            return plain_values(column.flatten(), field)
        return column[0].as_py()

    @property
    def bounded(self) -> list[str]:
        """The fields of an estimate that have a low and a high."""
        return [] if self.type in LISTINGS else [name for name in self.fields if f"{name}_low" in self.fields]

    def groups(self) -> Iterator[tuple[tuple[Any, ...], pa.RecordBatch]]:
        keys = [key_values(self, k).tolist() for k in range(len(self.by))]
        rest = without_keys(self.batch, self.by)
        for group in range(rest.num_rows):
            yield tuple(key[group] for key in keys), rest.slice(group, 1)

    @functools.cached_property
    def edges(self) -> list[NDArray[Any]]:
        return [np.array([float(edge) for edge in axis["edges"]]) for axis in self.note["inputs"]]

    def bins(self, field: str, flow: bool = False) -> NDArray[Any]:
        """A histogram's ``values`` or ``variances``. Without weights they are the same."""
        values = spread(self, field if field in self.fields else "values")
        return values if flow else without_flows(values, len(self.edges))


def dates(moments: NDArray[Any], calendar: str) -> NDArray[Any]:
    """Seconds since 1970 as datetime64 where the calendar allows, else as cftime objects."""
    known = moments[~np.isnan(moments)]
    is_usual = calendar == "proleptic_gregorian" or (calendar == "standard" and (known >= GREGORIAN_START).all())
    if is_usual and (np.abs(known) < FURTHEST_DATETIME).all():
        whole = np.floor(moments)
        return np.asarray(whole.astype("datetime64[s]") + np.round((moments - whole) * 1e6).astype("timedelta64[us]"))
    import cftime

    found = cftime.num2date(np.ma.masked_invalid(moments), "seconds since 1970-01-01", calendar)
    return np.where(np.isnan(moments), np.array(None), np.ma.getdata(found))


def unrounded(column: pa.Array) -> NDArray[Any]:
    """NumPy has no missing integers, so those with nulls become floats, or objects if a float would round one."""
    if column.null_count and pa.types.is_integer(column.type):
        known = column.drop_null().to_numpy()
        if len(known) and max(int(known.max()), -int(known.min())) > LARGEST_EXACT_INTEGER:
            return np.array(column.to_pylist(), object)
    return column.to_numpy(zero_copy_only=False)  # type: ignore[no-any-return]


def layout_of(array: pa.Array) -> Any:
    """Without a copy, and without the optional types that awkward gives whatever Arrow allows to be null."""
    import awkward as ak

    if isinstance(array, pa.LargeListArray):
        return ak.contents.ListOffsetArray(ak.index.Index64(array.offsets.to_numpy()), layout_of(array.values))
    if array.null_count or not pa.types.is_primitive(array.type) or pa.types.is_null(array.type):
        return ak.from_arrow(array, highlevel=False)
    return ak.contents.NumpyArray(array.to_numpy(zero_copy_only=False))


def plain_values(column: pa.Array, field: pa.Field) -> Any:
    """A NumPy array, or an awkward one for lists of different lengths."""
    if isinstance(column, pa.DictionaryArray):
        return plain_values(column.dictionary, field)[column.indices.to_numpy()]
    if isinstance(column, pa.FixedSizeListArray):
        items = plain_values(column.flatten(), field)
        return items.reshape(len(column), column.type.list_size, *items.shape[1:])
    if isinstance(column, pa.LargeListArray):
        import awkward as ak

        return ak.Array(layout_of(column))
    values = unrounded(column)
    calendar = note_of(field).get("calendar")
    return dates(values, calendar) if calendar else values


def key_values(result: ResultBatch, k: int) -> Any:
    return plain_values(result.batch.column(k), result.batch.field(k))


def key_axes(result: ResultBatch) -> list[tuple[NDArray[Any], NDArray[Any]]]:
    """For each key, the values that it has and each group's place among them. They rise, unless the user chose."""
    axes = []
    for k, name in enumerate(result.by):
        column = result.batch.column(k)
        positions = column.indices.to_numpy()
        used = np.flatnonzero(np.bincount(positions, minlength=len(column.dictionary)))
        if name in result.note.get("ordered", ()):
            first, places = used, np.arange(len(used))
        else:
            values = column.dictionary.to_numpy(zero_copy_only=False)[used]
            _, first, places = np.unique(values, return_index=True, return_inverse=True)
            first = used[first]
        place_of = np.zeros(len(column.dictionary), np.int32)
        place_of[used] = places
        axes.append((plain_values(column.dictionary.take(first), result.batch.field(k)), place_of[positions]))
    return axes


def spread(
    result: ResultBatch, field: str, axes: list[tuple[NDArray[Any], NDArray[Any]]] | None = None
) -> NDArray[Any]:
    """A field with a dimension for each key. Where there is no group, what counts is 0 and the rest NaN."""
    position = result.position(field)
    values: NDArray[Any] = plain_values(result.batch.column(position), result.batch.field(position))
    axes = key_axes(result) if axes is None else axes
    shape = tuple(len(steps) for steps, _ in axes)
    cells = np.prod(shape, dtype=float)
    if cells > max(FREELY_SPARSE_CELLS, MOST_CELLS_FOR_A_GROUP * len(values)):
        raise UsageError(
            f"as a grid, the {len(values)} groups of '{result.name}' take {cells:.3g} cells; use to_pandas"
        )
    places = tuple(place for _, place in axes)
    if cells == len(values) and (len(values) < 2 or (np.diff(np.ravel_multi_index(places, shape)) > 0).all()):
        return values.reshape(shape + values.shape[1:])
    counts = result.type in ("count", "hist", "spells") or field in ("count", "missing")
    is_large = (
        not counts
        and values.dtype.kind in "iO"
        and any(abs(value or 0) > LARGEST_EXACT_INTEGER for value in values.ravel().tolist())
    )
    dense = np.full(
        shape + values.shape[1:], 0 if counts else np.nan, values.dtype if counts else object if is_large else float
    )
    dense[places] = values
    return dense


def with_note(batch: pa.RecordBatch, **changes: object) -> pa.RecordBatch:
    return batch.replace_schema_metadata({"orthant": json.dumps(note_of(batch.schema) | changes)})


def without_keys(batch: pa.RecordBatch, names: Sequence[str]) -> pa.RecordBatch:
    keys = note_of(batch.schema)["keys"]
    kept = [i for i, name in enumerate(batch.schema.names) if i >= keys or name not in names]
    return with_note(batch.select(kept), keys=keys - len(names))


def _matches(values: NDArray[Any], wanted: Any) -> NDArray[Any]:
    if isinstance(wanted, str) and values.dtype.kind == "M":
        wanted = np.datetime64(wanted)
    found = np.asarray(values == wanted)
    if isinstance(wanted, float) and values.dtype.kind == "f" and not found.any():
        with np.errstate(over="ignore"):
            if (values.astype(np.float32) == values).all():  # a float32 key, such as a latitude of 45.1
                return np.asarray(values == float(np.float32(wanted)))
    return found


def chosen(result: ResultBatch, keys: Mapping[str, object]) -> pa.RecordBatch:
    batch, ordered, dropped = result.batch, set(result.note.get("ordered", ())), []
    for name, wanted in keys.items():
        if name not in result.by:
            raise KeyError(f"{result.name!r} has no key {name!r}; its keys are {result.by}")
        k = result.by.index(name)
        values = plain_values(batch.column(k), batch.field(k))
        items = wanted if isinstance(wanted, list | tuple) else [wanted]
        rows = [np.flatnonzero(_matches(values, item)) for item in items]
        if lacking := [item for item, found in zip(items, rows, strict=True) if not len(found)]:
            raise KeyError(f"no group of {result.name!r} has {name} = {lacking[0]!r}")
        batch = batch.take(np.concatenate(rows))
        if items is wanted:
            batch = batch.set_column(k, batch.field(k), batch.column(k).dictionary_decode().dictionary_encode())
            ordered.add(name)
        else:
            dropped.append(name)
    return with_note(without_keys(batch, dropped), ordered=sorted(ordered))


def as_weighted(result: ResultBatch) -> pa.RecordBatch:
    """Every weight is 1."""
    batch, at = result.batch, len(result.by)
    counted = batch.column(at)
    kind = pa.float64()
    for edges in reversed(result.note["inputs"]):
        kind = pa.list_(kind, len(edges["edges"]) + 1)
    if result.type == "hist":
        batch = batch.set_column(at, "values", counted.cast(kind))
        return batch.add_column(at + 1, "variances", counted.cast(kind))
    return batch.append_column("sumw", counted.cast(kind)).append_column("sumw2", counted.cast(kind))


def is_weighted(result: ResultBatch) -> bool:
    return result.type in ("count", "hist") and ("variances" in result.fields or "sumw" in result.fields)


def shape_of(result: ResultBatch) -> object:
    """What results must share, to be stacked or added."""
    edges = [axis.get("edges") for axis in result.note["inputs"]]
    calendars = [note_of(field).get("calendar") for field in result.batch.schema]
    return result.type, result.by, edges, result.note.get("levels"), list(filter(None, calendars))


def largest_errors(lossy: Iterable[Mapping[str, float]]) -> dict[str, float]:
    errors: dict[str, float] = {}
    for own in lossy:
        errors |= {name: max(error, errors.get(name, 0), key=float) for name, error in own.items()}
    return errors


def stacked(key: str, batches: Mapping[str, pa.RecordBatch]) -> pa.RecordBatch:
    """The groups of all, under one more key."""
    results = {name: ResultBatch(batch) for name, batch in batches.items()}
    first = next(iter(results.values()))
    advice = f"the samples' results '{first.name}' cannot be one; see each in .samples"
    if key in first.by or any(shape_of(result) != shape_of(first) for result in results.values()):
        raise UsageError(f"{advice}: they have a key '{key}', or different kinds, keys or bins")
    weighted, tables = any(map(is_weighted, results.values())), []
    for name, result in results.items():
        batch = as_weighted(result) if weighted and not is_weighted(result) else result.batch
        for k in range(len(first.by)):
            batch = batch.set_column(
                k, batch.field(k).with_type(batch.field(k).type.value_type), batch[k].dictionary_decode()
            )
        tables.append(pa.table(batch.add_column(0, key, pa.repeat(name, batch.num_rows))))
    try:
        table = pa.concat_tables(tables, promote_options="permissive")
    except pa.ArrowException as problem:
        raise UsageError(f"{advice}: {problem}") from None
    columns = [column.combine_chunks() for column in table.columns]
    columns = [column.dictionary_encode() if i <= len(first.by) else column for i, column in enumerate(columns)]
    fields = [field.with_type(column.type) for field, column in zip(table.schema, columns, strict=True)]
    batch = pa.record_batch(columns, schema=pa.schema(fields, first.batch.schema.metadata))
    any_weights = any(result.note["weighted"] for result in results.values())
    lossy = largest_errors(result.lossy for result in results.values())
    return with_note(batch, keys=len(first.by) + 1, ordered=[key], weighted=any_weights, lossy=lossy)


def without_flows(bins: NDArray[Any], axes: int) -> NDArray[Any]:
    """The histogram's axes are the last ones."""
    return bins[(slice(None),) * (bins.ndim - axes) + (slice(1, -1),) * axes]
