"""Parquet and Arrow files."""

import os
from collections.abc import Iterator

import pyarrow as pa
import pyarrow.parquet as pq

from .flatten import column_name, plain_columns
from .request import BadFileError, MismatchError, Request
from .source import Source, text_attributes

END_OF_STREAM = b"\xff\xff\xff\xff\0\0\0\0"


def _empty_batch(schema: pa.Schema) -> pa.RecordBatch:
    return pa.record_batch([pa.nulls(0, field.type) for field in schema], schema=schema)


def _wanted_fields(schema: pa.Schema, request: Request) -> list[str] | None:
    if not request.patterns and not request.exact:
        return None
    stood_for = {name for (name, _), some in request.stand_ins.items() if any(request.wants(c.name) for c in some)}
    wanted = [
        field.name
        for field in schema
        if request.may_want_under(field.name)
        and any(
            request.wants(column_name(path)) or column_name(path) in stood_for
            for path, _, _ in plain_columns((field.name,), field, pa.nulls(0, field.type))
        )
    ]
    return list(dict.fromkeys(wanted))


def schema_of(path: str, kind: str) -> pa.Schema:
    with pa.OSFile(os.fsencode(path)) as handle:
        if kind == "parquet":
            return pq.ParquetFile(handle).schema_arrow
        return (pa.ipc.open_stream if kind == "stream" else pa.ipc.open_file)(handle).schema


def _parquet_rows(path: str, footer: pq.FileMetaData) -> int:
    """The row groups' own counts, since some writers leave the footer's total at 0 or do not keep it up."""
    groups = [footer.row_group(number) for number in range(footer.num_row_groups)]
    rows: int = sum(group.num_rows for group in groups)
    if rows < footer.num_rows:
        raise BadFileError(path, f"it claims {footer.num_rows} rows and holds {rows}")
    if any(not group.num_rows and group.num_columns and group.column(0).num_values for group in groups):
        raise BadFileError(path, "it is damaged: a row group claims no rows and holds values")
    return rows


def open_parquet(path: str, request: Request) -> Source:
    handle = pa.OSFile(os.fsencode(path))
    # Unbuffered, a whole row group of every column would be in memory at once.
    file = pq.ParquetFile(handle, buffer_size=1 << 16, pre_buffer=False, page_checksum_verification=True)
    schema = file.schema_arrow
    wanted, total = _wanted_fields(schema, request), _parquet_rows(path, file.metadata)

    def read() -> Iterator[pa.RecordBatch]:
        if not total or request.survey:
            yield _empty_batch(schema)
            return
        # Sizes in the footer are of encoded data, which says little: measure some rows instead.
        sample = next(file.iter_batches(256, columns=wanted, use_threads=False))
        rows = max(1, request.batch_bytes * sample.num_rows // max(sample.nbytes, 8 * sample.num_rows))
        yield from file.iter_batches(rows, columns=wanted, use_threads=request.threads > 1)

    return Source(path, total, read, handle.close, attributes=text_attributes(schema.metadata))


def open_arrow(path: str, request: Request, *, is_stream: bool) -> Source:
    # Mapped, since one batch may be the whole table; only a compressed one then takes memory.
    handle = pa.memory_map(os.fsencode(path))
    # A stream that is cut between two batches reads without complaint.
    if is_stream and handle.read_at(len(END_OF_STREAM), max(0, handle.size() - len(END_OF_STREAM))) != END_OF_STREAM:
        raise BadFileError(path, "it is cut short: the end-of-stream mark is missing")

    def batches() -> Iterator[pa.RecordBatch]:
        handle.seek(0)
        if is_stream:
            while handle.tell() < handle.size():  # streams may have been written one after another
                stream = pa.ipc.open_stream(handle)
                if stream.schema != schema:
                    raise MismatchError(f"'{path}' holds several streams with different columns; give each a file")
                yield from stream
        else:
            file = pa.ipc.open_file(handle)
            yield from map(file.get_batch, range(file.num_record_batches))

    def read() -> Iterator[pa.RecordBatch]:
        yield _empty_batch(schema)
        for batch in batches():
            batch.validate(full=True)  # Arrow files have no checksums, and their offsets are taken on trust
            step = max(1, request.batch_bytes * batch.num_rows // max(batch.nbytes, 1))
            yield from (batch.slice(start, step) for start in range(0, batch.num_rows, step))

    handle.seek(0)
    schema = (pa.ipc.open_stream if is_stream else pa.ipc.open_file)(handle).schema
    rows = sum(batch.num_rows for batch in batches())
    return Source(path, rows, read, handle.close, attributes=text_attributes(schema.metadata))
