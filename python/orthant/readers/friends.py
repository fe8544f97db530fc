"""Friends: files with more columns of the same events, row for row."""

import contextlib
from collections.abc import Callable, Iterable, Iterator

import pyarrow as pa

from .files import open_file, read_file
from .request import MismatchError, Request
from .source import Source, make_batch, same_values


def count_rows(paths: Iterable[str], request: Request) -> int:
    rows = 0
    for path in paths:
        with contextlib.closing(open_file(path, request)) as source:
            rows += source.rows
    return rows


def check_lengths(files: list[str], chains: list[list[str]], request: Request) -> None:
    rows = count_rows(files, request) if chains else 0
    for chain in chains:
        if (theirs := count_rows(chain, request)) != rows:
            several = "; for several sets of columns, give --friend once for each" if len(chain) > 1 else ""
            raise MismatchError(f"{_named(files)} {rows} events, but the friend {_named(chain)} {theirs}{several}")


def _named(paths: list[str]) -> str:
    return f"'{paths[0]}' has" if len(paths) == 1 else f"'{paths[0]}' and {len(paths) - 1} more have"


def read_chain(
    paths: list[str], request: Request, on_read: Callable[[Source], None]
) -> Iterator[tuple[str, pa.RecordBatch]]:
    for path in paths:
        source = open_file(path, request)
        for batch in read_file(source, request):
            on_read(source)
            yield path, batch


class Chain:
    """The rows of several files, handed out in pieces of any length."""

    def __init__(self, batches: Iterator[tuple[str, pa.RecordBatch]]) -> None:
        self._batches = batches
        self.path, self._held = next(batches)

    def available(self, wanted: int) -> int:
        while wanted and not self._held.num_rows:
            self.path, self._held = next(self._batches)
        return min(wanted, int(self._held.num_rows))

    def take(self, rows: int) -> pa.RecordBatch:
        taken, self._held = self._held.slice(0, rows), self._held.slice(rows)
        return taken

    def skip(self, rows: int) -> None:
        while rows:
            rows -= self.take(self.available(rows)).num_rows


def with_friends(batch: pa.RecordBatch, path: str, chains: list[Chain]) -> Iterator[pa.RecordBatch]:
    """A column that both have, such as the event number, is kept once and must agree."""
    while True:
        rows = min([batch.num_rows, *(chain.available(batch.num_rows) for chain in chains)])
        columns: dict[str, tuple[pa.Field, pa.Array]] = {}
        for origin, piece in [(path, batch.slice(0, rows)), *((chain.path, chain.take(rows)) for chain in chains)]:
            for field, array in zip(piece.schema, piece.columns, strict=True):
                if not same_values(columns.setdefault(field.name, (field, array))[1], array):
                    raise MismatchError(
                        f"column '{field.name}' of the friend '{origin}' differs from that of '{path}': "
                        "they are not the same events in the same order, or it needs another name"
                    )
        yield make_batch(list(columns.values()), rows)
        batch = batch.slice(rows)
        if not batch.num_rows:
            return
