"""Writes the files of a request as messages. src/formats/in/python_events.c describes their notes and bytes."""

import json
from collections.abc import Iterator, Sequence
from typing import BinaryIO

import pyarrow as pa

from ..messages import Note, write_message
from .files import blaming, open_file, read_file
from .friends import Chain, check_lengths, read_chain, with_friends
from .identity import identity_of
from .request import BadFileError, Label, MismatchError, Request, UsageError, as_text
from .source import Source, constant_column

FILE_COLUMN = ".file"

Item = tuple[Note | None, pa.RecordBatch | None]


def write_item(out: BinaryIO, note: Note | None, batch: pa.RecordBatch | None) -> None:
    """A note goes with the batch's schema, which holds for the batches that follow."""
    if note is not None:
        schema = pa.schema([]) if batch is None else batch.schema
        write_message(out.write, json.loads(as_text(json.dumps(note, ensure_ascii=False))), schema.serialize())
    if batch is not None and batch.num_rows:
        write_message(out.write, {}, batch.serialize())
    out.flush()


class Table:
    """The one table that the files of a request make."""

    def __init__(self, request: Request, already_open: dict[str, Source] | None = None) -> None:
        self._request = request
        self._already_open = already_open or {}
        self._told: set[str] = set()
        self._messages: list[str] = []

    def items(self) -> Iterator[Item]:
        request, files_read = self._request, 0
        if request.skip_bad and any(len(chain) != len(request.files) for chain in request.friends):
            raise UsageError(
                "with --skip-bad, --friend needs one file for each input file, so that both can be skipped"
            )
        chains = [] if request.skip_bad else self._open_friends(request.files, request.friends)
        for number, path in enumerate(request.files):
            if path in request.known:
                for chain in [] if request.skip_bad else chains:
                    chain.skip(request.known[path])
                continue
            yield {"opening": path}, None
            if request.skip_bad:
                friends = [[chain[number]] for chain in request.friends]
                try:
                    self._read_through([path, *(chain[0] for chain in friends)])
                except BadFileError as bad:
                    reason = bad.reason if bad.path == path else f"its friend {bad}"
                    yield {"skipped": {"file": path, "reason": reason}, "message": f"skipped '{path}': {reason}"}, None
                    continue
                chains = self._open_friends([path], friends)
            yield from self._file_items(path, chains)
            files_read += 1
        self.check_whole(files_read)

    def check_whole(self, files_read: int) -> None:
        request = self._request
        if not files_read and not request.known:
            raise MismatchError("no file could be read")
        if files_read and (unmatched := [pattern for pattern in request.patterns if pattern not in request.matched]):
            raise UsageError(f"no column matches --columns '{unmatched[0]}'")

    def _read_through(self, paths: list[str]) -> None:
        """Rows cannot be taken back once they are sent, so a file that may be skipped is tried first."""
        for path in paths:
            for _ in read_file(open_file(path, self._request), self._request):
                pass

    def _open_friends(self, files: list[str], friends: list[list[str]]) -> list[Chain]:
        check_lengths(files, friends, self._request)
        return [Chain(read_chain(chain, self._request, self._note_remarks)) for chain in friends]

    def _note_remarks(self, source: Source) -> None:
        for key, remark in source.remarks().items():
            self.tell_once(key, f"'{source.path}': {remark}")

    def tell_once(self, key: str, message: str) -> None:
        if key not in self._told:
            self._told.add(key)
            self._messages.append(message)

    def _with_constants(self, batch: pa.RecordBatch, path: str) -> Iterator[pa.RecordBatch]:
        """In pieces, at least one, since the constants may be far wider than a narrow table's own rows."""
        request, own = self._request, set(batch.schema.names)
        if taken := request.labels.keys() & own:
            raise UsageError(f"--label {min(taken)}: '{path}' has a column of that name")
        keys = {name: value for name, value in request.keys[path].items() if name not in own and request.wants(name)}
        constants: dict[str, Label | None] = {**keys, **request.labels}
        if not request.exact or FILE_COLUMN in request.exact:
            constants[FILE_COLUMN] = request.names[path]
        if not constants:
            yield batch
            return
        step = max(1, self._request.batch_bytes // sum(8 + len(str(value)) for value in constants.values()))
        for start in range(0, max(batch.num_rows, 1), step):
            piece = batch.slice(start, min(step, batch.num_rows - start))
            for name, value in constants.items():
                piece = piece.append_column(as_text(name), constant_column(value, piece.num_rows))
            yield piece

    def _source_note(self, source: Source, friends: Sequence[Chain] = ()) -> Note:
        record: Note = {"file": source.path, "rows": source.rows} | ({"table": source.table} if source.table else {})
        record |= {"friends": [chain.path for chain in friends]} if friends else {}
        with blaming(source.path):
            record["identity"] = identity_of(source.path, self._request)
        return {"source": record, "attributes": source.attributes}

    def message_items(self) -> Iterator[Item]:
        while self._messages:
            yield {"message": self._messages.pop(0)}, None

    def _file_items(self, path: str, chains: list[Chain]) -> Iterator[Item]:
        source = self._already_open.pop(path, None) or open_file(path, self._request)
        schema = None
        for own in read_file(source, self._request):
            self._note_remarks(source)
            joined = with_friends(own, path, chains) if chains else [own]
            for batch in (piece for part in joined for piece in self._with_constants(part, path)):
                if schema is None:
                    yield self._source_note(source, chains), batch
                else:
                    yield (None if batch.schema.equals(schema) else {"rows": True}), batch
                schema = batch.schema
        yield from self.message_items()
