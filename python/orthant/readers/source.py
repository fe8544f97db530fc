"""One input file as a table of plain columns."""

import json
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa

from .flatten import Path, column_name, plain_columns
from .request import BadFileError, Label, MismatchError, Request, as_text
from .untyped import deepened, depth_and_item

Attributes = dict[str, str]


@dataclass
class Source:
    """An open file. ``read`` gives its batches as they are stored, and at least one."""

    path: str
    rows: int
    read: Callable[[], Iterator[pa.RecordBatch]]
    close: Callable[[], None]
    table: str | None = None
    attributes: Attributes = field(default_factory=dict)
    titles: dict[str, str] = field(default_factory=dict)
    counters: dict[str, int] = field(default_factory=dict)  # fields with one number here have the same lengths
    left_out: dict[str, str] = field(default_factory=dict)  # column: why
    repeated: set[str] = field(default_factory=set)  # names that several columns have

    def remarks(self) -> dict[str, str]:
        """What the user is to be told, by a key under which it is told once for all the files."""
        left_out = {name: f"left out column '{name}', since {why}" for name, why in self.left_out.items()}
        return left_out | {
            f"{name}\0": f"several columns are called '{name}'; the first is read" for name in sorted(self.repeated)
        }


def text_attributes(metadata: Mapping[bytes, bytes] | None) -> Attributes:
    """Arrow metadata, less what libraries keep there to rebuild their own types."""
    private = (b"ARROW:", b"PARQUET:", b"pandas", b"ak:", b"awkward", b"org.apache.spark", b"parquet.")
    return {
        key.decode(errors="replace"): value.decode(errors="replace")
        for key, value in (metadata or {}).items()
        if not key.startswith(private)
    }


def cannot_hold(kind: str) -> str:
    return f"Orthant cannot hold {kind}"


def _columns(
    batch: pa.RecordBatch, source: Source, request: Request
) -> Iterator[tuple[Path, pa.Field, pa.Array | None]]:
    seen: set[Path] = set()
    for top, array in zip(batch.schema, batch.columns, strict=True):
        for path, described, values in plain_columns((top.name,), top, array):
            if path in seen:
                source.repeated.add(column_name(path))
                continue
            seen.add(path)
            depth, item = depth_and_item(values.type) if request.stand_ins and values is not None else (0, None)
            if item == pa.null() and (columns := request.stand_ins.get((column_name(path), depth))):
                for column in columns:
                    yield tuple(column.path.split(".")), pa.field("", pa.null()), deepened(values, column.depth)
            else:
                yield path, described, values


def plain_batches(source: Source, request: Request) -> Iterator[pa.RecordBatch]:
    """The wanted columns. Adds those that cannot be held to ``source.left_out``."""
    fields: dict[str, pa.Field] = {}
    wanted: dict[str, bool] = {}
    for batch in source.read():
        columns: dict[str, pa.Array] = {}
        for path, described, values in _columns(batch, source, request):
            name = column_name(path)
            if name not in fields:
                attributes = text_attributes(described.metadata)
                attributes |= {"title": source.titles[name]} if name in source.titles else {}
                attributes |= {"path": ".".join(path)} if (name,) != path else {}
                metadata = {"orthant": json.dumps(attributes)} if attributes else None
                fields[name] = pa.field(name, pa.null(), metadata=metadata)
                wanted[name] = request.wants(name)
            if not wanted[name]:
                continue
            if values is None or "\0" in name:
                source.left_out[name] = cannot_hold(str(described.type) if values is None else "a name with a NUL")
            elif name in columns and not same_values(columns[name], values):
                raise MismatchError(
                    f"'{source.path}': two different columns are both called '{name}'; leave them out with --columns"
                )
            else:
                _check_text(values, name, source)
                columns[name] = values
        yield make_batch(
            [(fields[name].with_type(array.type), array) for name, array in columns.items()], batch.num_rows
        )


def _check_text(array: pa.Array, name: str, source: Source) -> None:
    """Results are written as JSON, which needs well-formed UTF-8."""
    while pa.types.is_large_list(array.type):
        array = array.values
    try:
        array.validate(full=pa.types.is_large_string(array.type))
    except pa.ArrowInvalid as error:
        reason = f"column '{name}' holds text that is not UTF-8; leave it out with --columns"
        raise BadFileError(source.path, reason) from error


def make_batch(columns: list[tuple[pa.Field, pa.Array]], rows: int) -> pa.RecordBatch:
    """A batch that keeps its length even without columns."""
    if not columns:
        return pa.record_batch({"": pa.nulls(rows)}).select([])
    return pa.record_batch([array for _, array in columns], schema=pa.schema([kept for kept, _ in columns]))


def constant_column(value: Label | None, rows: int) -> pa.Array:
    return pa.repeat(pa.scalar(as_text(value), pa.large_string()) if isinstance(value, str) else value, rows)


def same_values(a: pa.Array, b: pa.Array) -> bool:
    """Equality in which NaN equals NaN and null, and a number equals itself in a wider type."""
    if pa.types.is_large_list(a.type) and pa.types.is_large_list(b.type):
        return bool(a.value_lengths().equals(b.value_lengths())) and same_values(a.flatten(), b.flatten())
    if (a.type == pa.large_string()) != (b.type == pa.large_string()):
        return False
    floats = sum(pa.types.is_floating(array.type) for array in (a, b))
    try:
        a, b = (array.cast(pa.float64() if floats == 1 else a.type) for array in (a, b))
    except pa.ArrowException:
        return False
    return bool(np.array_equal(a.to_numpy(False), b.to_numpy(False), equal_nan=True) if floats else a.equals(b))
