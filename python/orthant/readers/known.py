"""Finds the files of an append that the dataset has already, with the same content and labels."""

import contextlib
import os
from collections.abc import Iterator
from typing import Any

import pyarrow as pa

from .. import errors
from .file_names import stored_names
from .files import blaming, open_file, read_file
from .friends import Chain, with_friends
from .identity import digest_of, has_same_labels
from .repeats import inode
from .request import BadFileError, MismatchError, Request, Stored, as_text
from .source import constant_column, make_batch
from .untyped import depth_and_item

Record = dict[str, Any]


class KnownFiles:
    def __init__(self, stored: Stored, request: Request) -> None:
        self._stored, self._request = stored, request
        self._by_size: dict[int, dict[str, list[Record]]] = {}
        # Format 1 and subsets of files have no digests. Such sources are listed by base name, and by inode for links.
        # Each comes with its first row, its row.file, and its place among the rows of that name.
        self._without_digest: dict[object, list[tuple[Record, int, str, int]]] = {}
        first, earlier = 0, dict[str, int]()
        for source, name in zip(stored.sources, stored_names(stored)[0], strict=True):
            if "digest" in (identity := source.get("identity", {})):
                self._by_size.setdefault(identity["bytes"], {}).setdefault(identity["digest"], []).append(source)
            else:
                for key in {os.path.basename(source["file"]), inode(source["file"])}:
                    self._without_digest.setdefault(key, []).append((source, first, name, earlier.get(name, 0)))
            first += source["rows"]
            earlier[name] = earlier.get(name, 0) + source["rows"]

    def find(self, path: str) -> Record | None:
        """The dataset's record of this file. A bad file has none, and fails when it is read."""
        with contextlib.suppress(BadFileError), blaming(path):
            if os.path.isfile(path):
                return self._with_digest(path) or self._with_values(path)
        return None

    def _table_and_rows(self, path: str) -> tuple[str | None, int]:
        with contextlib.closing(open_file(path, self._request)) as source:
            return source.table, source.rows

    def _with_digest(self, path: str) -> Record | None:
        by_digest = self._by_size.get(os.path.getsize(path))
        alike = by_digest.get(digest_of(path), []) if by_digest else []
        by_table = {old.get("table"): old for old in alike if has_same_labels(old["identity"], path, self._request)}
        if not by_table:
            return None
        asked = self._request.tree
        sure = by_table.get(None) or by_table.get(asked or "Events")
        return sure or (None if asked else by_table.get(self._table_and_rows(path)[0]))

    def _with_values(self, path: str) -> Record | None:
        linked = self._without_digest.get(inode(path), [])
        candidates = linked + self._without_digest.get(as_text(os.path.basename(path)), [])
        own = self._table_and_rows(path) if candidates else None
        for source, first, name, skipped in candidates:
            if own != (source.get("table"), source["rows"]):
                continue
            if "identity" in source and not has_same_labels(source["identity"], path, self._request):
                continue
            doubt = (
                f"'{path}' may be the dataset's '{source['file']}', and they cannot "
                "be compared ({}); leave it out if they are the same, or add it with --repeat"
            )
            if any(0 <= first - part["first"] < part["rows"] for part in self._stored.sorted):
                if os.path.isfile(source["file"]) and digest_of(source["file"]) != digest_of(path):
                    continue
                raise MismatchError(doubt.replace("{}", "its events have been sorted"))
            try:
                if not source["rows"] or self._has_values(path, name, skipped):
                    return source
            except errors.Error as problem:
                raise MismatchError(doubt.replace("{}", str(problem).partition("\n")[0])) from None
        return None

    def _stored_batches(self, name: str) -> Iterator[tuple[str, pa.RecordBatch]]:
        import awkward as ak

        from ..dataset import Dataset

        with Dataset(f"{self._stored.location}@{self._stored.version}") as dataset:
            for events in dataset.batches(where="row.file == wanted_file", wanted_file=name):
                arrays = {field: ak.to_arrow(events[field], extensionarray=False) for field in events.fields}
                yield name, pa.record_batch(arrays)

    def _has_values(self, path: str, name: str, skipped: int) -> bool:
        """Whether the columns that both have agree in every row, and so do the labels."""
        request, names = self._request, {column.name for column in self._stored.columns}
        if not request.labels.keys() <= names:
            return False
        stored = Chain(self._stored_batches(name))
        stored.skip(skipped)
        for batch in read_file(open_file(path, request), request):
            shared = {column: batch[column] for column in batch.schema.names if column in names}
            if not shared:
                return False
            shared |= {label: constant_column(value, batch.num_rows) for label, value in request.labels.items()}
            own = {
                column: array
                for column, array in shared.items()
                if column not in self._stored.defined and depth_and_item(array.type)[1] != pa.null()
            }
            if own.keys() <= request.labels.keys():
                raise errors.Error("no stored column has its values as they were")
            labelled = make_batch([(pa.field(key, array.type), array) for key, array in own.items()], batch.num_rows)
            try:
                for _ in with_friends(labelled, path, [stored]):
                    pass
            except MismatchError:
                return False
        return True
