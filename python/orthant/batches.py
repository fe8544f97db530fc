"""Stored columns as arrays for the user's own code, and what that code gives back."""

import functools
import operator
import sys
from collections.abc import Callable, Generator, Iterator, Mapping
from typing import Any

import awkward as ak
import numpy as np
import pyarrow as pa

from .arguments import Columns, column_list, dataset_location
from .calls import Call, Progress
from .errors import ConflictError, DataError, UsageError
from .globs import matches
from .groups import layout_of
from .input_files import build_from_xarray
from .library import ArrowStream, checked
from .opened import Opened, open_location
from .queries import choosing
from .readers.flatten import column_name, plain_columns
from .scripts import Code
from .tables import arrow_array, send

SLAB_CELLS = 1 << 22


def _in_asked_order(names: list[str], columns: Columns) -> list[str]:
    globs = [glob.strip().replace(".", "_") for text in column_list(columns) for glob in text.split(",")]

    def rank(name: str) -> int:
        fits = (i for i, glob in enumerate(globs) if matches(glob, name, collections=True))
        return globs.index(name) if name in globs else next(fits, 0)

    return sorted(names, key=rank)


def event_batches(dataset: Opened, call: Call, columns: Columns) -> Generator[ak.Array, None, None]:
    handle, stream = dataset.handle, ArrowStream()
    try:
        with call:
            call.run(lambda: checked("ort_dataset_read_events", handle, call.options, stream.address))
            exported = stream.schema()
            schema = pa.Schema._import_from_c(exported.address)
            names = _in_asked_order(schema.names, columns)

            def events(batch: pa.RecordBatch) -> ak.Array:
                fields = [layout_of(batch[name]) for name in names]
                return ak.Array(ak.contents.RecordArray(fields, names, length=batch.num_rows))

            is_empty = True
            while array := call.run(stream.next):
                is_empty = False
                yield events(pa.RecordBatch._import_from_c(array.address, schema))
            if is_empty:
                yield events(pa.record_batch([pa.array([], field.type) for field in schema], schema=schema))
    finally:
        stream.release()  # before the dataset and the options, which it borrows


def chosen_variables(dataset: Opened, columns: Columns) -> Any:
    """As a lazy xarray Dataset."""
    from .xarray_backend import open_grid

    grid = open_grid(dataset, cache=False)
    if columns is not None:
        globs = [glob.strip() for text in column_list(columns) for glob in text.split(",")]
        known = list(map(str, grid.variables))
        found = [[glob] if glob in known else [name for name in known if matches(glob, name)] for glob in globs]
        if not all(found):
            raise UsageError(f"no variable matches '{globs[found.index([])]}'")
        grid = grid[[name for names in found for name in names]]
    return grid


def grid_slabs(dataset: Opened, columns: Columns) -> tuple[Any, str | None, int]:
    """The lazy grid, the dimension along which it is cut, if any, and the steps in a slab."""
    grid = chosen_variables(dataset, columns)
    largest = max(grid.variables.values(), key=lambda variable: variable.size)
    if not largest.ndim or not largest.size:
        return grid, None, 1
    return grid, largest.dims[0], max(1, SLAB_CELLS * largest.shape[0] // largest.size)


def _grid_batches(dataset: Opened, columns: Columns) -> Iterator[Any]:
    grid, dimension, step = grid_slabs(dataset, columns)
    if dimension is None:
        yield grid.load()
        return
    length, progress = grid.sizes[dimension], Progress("read")
    try:
        for start in range(0, length, step):
            progress.show(start / length)
            yield grid.isel({dimension: slice(start, start + step)}).load()
    finally:
        progress.close()


def read_batches(
    dataset: Opened, columns: Columns, where: Code | None, constants: Mapping[str, object]
) -> Iterator[Any]:
    if not dataset.is_grid:
        return event_batches(dataset, choosing(dataset, "read", columns, where, constants), columns)
    if where is not None or constants:
        raise UsageError("where= chooses events; for a part of a grid, use subset() or to_xarray()")
    return _grid_batches(dataset, columns)


def _joined_grids(values: list[Any]) -> Any:
    import xarray as xr

    cut = [name for name, index in values[0].indexes.items() if not index.equals(values[1].indexes[name])]
    if len(cut) != 1:
        raise UsageError("cannot tell along which coordinate to join what the function returns; give merge=")
    return xr.concat(values, cut[0], data_vars="minimal" if isinstance(values[0], xr.Dataset) else "all")


def merged(values: list[Any]) -> Any:
    values = [value for value in values if value is not None] or [None]
    first = values[0]
    pandas, xarray = sys.modules.get("pandas"), sys.modules.get("xarray")
    if len(values) == 1:
        return first
    if isinstance(first, Mapping):
        keys = dict.fromkeys(key for value in values for key in value)
        return {key: merged([value[key] for value in values if key in value]) for key in keys}
    if isinstance(first, tuple):
        return tuple(merged(list(items)) for items in zip(*values, strict=True))
    if isinstance(first, ak.Array):
        return ak.concatenate(values)
    if isinstance(first, np.ndarray) and first.ndim:
        return (np.ma.concatenate if isinstance(first, np.ma.MaskedArray) else np.concatenate)(values)
    if pandas and isinstance(first, pandas.DataFrame | pandas.Series):
        return pandas.concat(values, ignore_index=isinstance(first.index, pandas.RangeIndex))
    if xarray and isinstance(first, xarray.Dataset | xarray.DataArray):
        return _joined_grids(values)
    if isinstance(first, bool | np.bool_) or not hasattr(first, "__add__"):
        raise UsageError(f"cannot merge the {type(first).__name__} that the function returns; give merge=")
    return functools.reduce(operator.add, values)


def merge_all(values: Iterator[Any], merge: Callable[[Any, Any], Any] | None) -> Any:
    return functools.reduce(merge, values) if merge else merged(list(values))


def _new_columns(name: str, values: Any, rows: int) -> pa.RecordBatch:
    """A record gives a column for each field."""
    length = len(values) if hasattr(values, "__len__") and getattr(values, "ndim", 1) != 0 else None
    if length != rows:
        what = f"a {type(values).__name__}" if length is None else f"{length} values"
        raise DataError(f"the function for '{name}' returned {what} for a batch of {rows} events")
    array, columns = arrow_array(values), {}
    for path, _, plain in plain_columns((name,), pa.field(name, array.type), array):
        if plain is None:
            raise DataError(f"the function for '{name}' returned {array.type}, which a column cannot hold")
        columns[column_name(path) if len(path) > 1 else name] = plain
    return pa.record_batch(columns)


def _define_on_grid(
    dataset: Opened, name: str, function: Callable[[Any], Any], columns: Columns, replace: bool
) -> None:
    import xarray as xr

    if name in dataset.columns:
        advice = "a Python function cannot replace a grid's variable" if replace else "choose another name"
        raise ConflictError(f"the dataset has '{name}' already; {advice}")
    chosen = chosen_variables(dataset, columns).variables
    for variable in dataset.info["variables"]:
        if variable["name"] in chosen and variable["loss"] and variable["loss"]["error"]:
            raise DataError(
                f"'{variable['name']}' is lossy, and the error of a Python function's result is not known; "
                f"define '{name}' by a script, or from the originals"
            )
    pieces = []
    for slab in _grid_batches(dataset, columns):
        like = slab[max(slab.variables, key=lambda key: slab[key].size)]
        value = function(slab)
        values = value.transpose(*like.dims, missing_dims="ignore") if isinstance(value, xr.DataArray) else value
        if np.shape(values) != like.shape:
            raise DataError(
                f"the function for '{name}' returned the shape {np.shape(values)} for cells of {like.shape}"
            )
        pieces.append(xr.DataArray(np.asarray(values), like.coords, like.dims, name))
    if open_location(dataset.location).info["version"] != dataset.info["version"]:
        raise ConflictError(f"the dataset has changed since it was opened, so '{name}' was not stored")
    whole = xr.concat(pieces, like.dims[0]) if like.ndim else pieces[0]
    build_from_xarray(Call("build", append=True, defined=name), dataset_location(dataset.location), whole)


def define_from_batches(
    dataset: Opened, name: str, function: Callable[[Any], Any], columns: Columns, replace: bool
) -> None:
    if dataset.is_grid:
        _define_on_grid(dataset, name, function, columns, replace)
        return
    reading = choosing(dataset, "read", columns, None, {})
    source = event_batches(dataset, reading, columns)

    def batches() -> Iterator[pa.RecordBatch]:
        schema = None
        for events in source:
            batch = _new_columns(name, function(events), len(events))
            schema = schema or batch.schema
            try:
                yield batch if batch.schema.equals(schema) else batch.cast(schema)
            except ValueError as problem:
                raise DataError(
                    f"the function for '{name}' returned {batch.schema.types[0]} after {schema.types[0]}: {problem}"
                ) from None

    call = Call("define", dataset.handle, replace=replace)
    send(call, "ort_dataset_write_columns", (dataset.handle,), batches(), reading.done)
