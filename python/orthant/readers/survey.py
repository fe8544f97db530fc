"""Files that are queried in place are read twice: for the names and types of all columns, then for some values."""

import dataclasses
from collections.abc import Iterator

import pyarrow as pa

from .files import blaming, open_file
from .flatten import column_name, outer_lists
from .request import Request
from .source import Source, make_batch, plain_batches
from .stream import Item, Table

# Opening a ROOT file with a thousand branches takes as long as reading several of them.
MOST_KEPT_OPEN = 16


def _unaligned_prefixes(source: Source, stored: pa.RecordBatch) -> set[str]:
    """Those with lists that the file's schema allows to differ in length."""
    owners: dict[str, set[object]] = {}
    for name, array in zip(stored.schema.names, stored.columns, strict=True):
        for path in outer_lists((name,), array):
            owner = source.counters.get(name, path) if path == (name,) else path
            owners.setdefault(column_name(path).partition("_")[0] + "_", set()).add(owner)
    return {prefix for prefix, found in owners.items() if len(found) > 1}


class Survey(Table):
    """Gives each file's columns without values, and then its rows without columns."""

    def __init__(self, request: Request) -> None:
        super().__init__(request)
        self.kept_open: dict[str, Source] = {}
        self._unaligned: set[str] = set()

    def items(self) -> Iterator[Item]:
        yield from super().items()
        yield from (({"unaligned": prefix}, None) for prefix in sorted(self._unaligned) if "\0" not in prefix)

    def _file_items(self, path: str, chains: object) -> Iterator[Item]:
        source = open_file(path, self._request)
        with blaming(path):
            stored = next(source.read())
            self._unaligned |= _unaligned_prefixes(source, stored)
            empty = next(plain_batches(dataclasses.replace(source, read=lambda: iter([stored])), self._request))
        self._note_remarks(source)
        source.left_out.clear()
        yield self._source_note(source), next(self._with_constants(empty, path))
        yield {"rows": True}, make_batch([], source.rows)
        yield from self.message_items()
        if source.table and len(self.kept_open) < MOST_KEPT_OPEN:
            self.kept_open[path] = source
        else:
            source.close()
