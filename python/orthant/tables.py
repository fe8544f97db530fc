"""Events in memory, on their way to the engine as an Arrow stream. Values are not copied on the way."""

import itertools
import json
import sys
from collections.abc import Callable, Iterator, Mapping
from typing import Any

import pyarrow as pa

from .calls import Call, warn
from .errors import DataError, NotFoundError, UsageError
from .library import ArrowStream, checked
from .opened import open_location
from .readers import request as requests
from .readers.source import Source, plain_batches, text_attributes
from .readers.untyped import columns_of, may_be_untyped, stand_ins

BATCH_BYTES = 16 << 20


def arrow_array(values: Any) -> pa.Array:
    """Of an awkward or NumPy array, a pandas series or a list."""
    import awkward as ak

    if isinstance(values, ak.Array) or getattr(values, "ndim", 1) > 1:
        return ak.to_arrow(values, extensionarray=False)
    array = values if isinstance(values, pa.Array | pa.ChunkedArray) else pa.array(values)
    return array.combine_chunks() if isinstance(array, pa.ChunkedArray) else array


def _reader_of(source: Any) -> tuple[pa.RecordBatchReader, int]:
    """With its rows, or 0 if they are not known."""
    awkward, pandas = sys.modules.get("awkward"), sys.modules.get("pandas")
    if awkward and isinstance(source, awkward.Array):
        if not source.fields:
            raise UsageError("the awkward array needs fields, one for each column, as ak.zip gives")
        source = {name: source[name] for name in source.fields}
    if isinstance(source, Mapping):
        source = pa.table({name: arrow_array(values) for name, values in source.items()})
    elif pandas and isinstance(source, pandas.DataFrame):
        source = pa.Table.from_pandas(source, preserve_index=any(source.index.names))
    if not hasattr(source, "__arrow_c_stream__"):
        raise UsageError(
            f"cannot build from a {type(source).__name__}: give files, an awkward array, an Arrow table, "
            "a pandas frame, a dict of columns or an xarray Dataset"
        )
    return pa.RecordBatchReader.from_stream(source), getattr(source, "num_rows", 0)


def send(
    call: Call, function: str, target: tuple[object, ...], batches: Iterator[pa.RecordBatch], done: Callable[[], float]
) -> None:
    """Gives the engine ``batches``, of which there is at least one. What they raise comes out as it is."""
    failures: list[BaseException] = []

    def watched() -> Iterator[pa.RecordBatch]:
        try:
            yield from batches
        except Exception as failure:
            failures.append(failure)
            raise

    def write() -> None:
        first, stream = next(batches), ArrowStream()
        pa.RecordBatchReader.from_batches(first.schema, itertools.chain([first], watched()))._export_to_c(
            stream.address
        )
        checked(function, *target, stream.address, call.options)

    try:
        with call:
            call.run(write, done)
    except DataError:
        if failures:
            raise failures.pop() from None
        raise


def _stored_columns(location: str) -> list[requests.Column]:
    try:
        dataset = open_location(location)
        described = [] if dataset.is_grid else dataset.info["columns"]
    except NotFoundError:
        return []
    return [
        requests.Column(name, column["type"].count("<"), column["type"].rpartition("<")[2].rstrip(">"), path)
        for column in described
        for name, path in [(column["name"], column["attributes"].get("path", column["name"]))]
    ]


def store_table(
    call: Call, location: str, table: Any, patterns: list[str], labels: Mapping[str, object], *, append: bool
) -> None:
    try:
        reader, rows = _reader_of(table)
    except pa.ArrowException as problem:
        raise DataError(f"cannot make a table of it: {problem}") from problem
    request = requests.Request(patterns=[glob.strip() for text in patterns for glob in text.split(",")])
    if append and any(map(may_be_untyped, reader.schema)):
        request.stand_ins = stand_ins([*_stored_columns(location), *columns_of(reader.schema)])
    taken = 0

    def pieces() -> Iterator[pa.RecordBatch]:
        nonlocal taken
        yield pa.record_batch([pa.nulls(0, field.type) for field in reader.schema], schema=reader.schema)
        for batch in reader:
            step = max(1, BATCH_BYTES * batch.num_rows // max(batch.nbytes, 1))
            for start in range(0, batch.num_rows, step):
                yield (piece := batch.slice(start, step))
                taken += piece.num_rows

    def batches() -> Iterator[pa.RecordBatch]:
        for batch in plain_batches(source, request):
            if unmatched := [pattern for pattern in request.patterns if pattern not in request.matched]:
                raise UsageError(f"no column matches '{unmatched[0]}'")
            labelled = batch
            for name, value in labels.items():
                labelled = labelled.append_column(name, pa.repeat(value, batch.num_rows))
            yield labelled.replace_schema_metadata({"orthant": json.dumps(text_attributes(reader.schema.metadata))})

    source = Source("memory", rows, pieces, reader.close)
    try:
        send(call, "ort_dataset_write_events", (location,), batches(), lambda: taken / rows if rows else 0.0)
    except requests.BadFileError as problem:
        raise DataError(problem.reason) from None
    except requests.MismatchError as problem:
        raise DataError(str(problem)) from None
    for remark in source.remarks().values():
        warn(remark)
