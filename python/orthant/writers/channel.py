"""What the engine sends. src/formats/out/child.c lists the notes."""

from collections.abc import Iterator
from typing import Any, BinaryIO

from ..messages import Note, read_message


class Channel:
    def __init__(self, stream: BinaryIO) -> None:
        self._stream = stream
        self._coming: Note | None = None
        self.messages: list[str] = []

    def buffer(self) -> bytes:
        return read_message(self._stream.read)[1]

    def note(self) -> Note:
        note, self._coming = self._coming or read_message(self._stream.read)[0], None
        return note

    def notes(self, key: str) -> Iterator[Note]:
        """The next notes, for as long as they have ``key``."""
        while key in (note := self.note()):
            yield note
        self._coming = note


def plain_attributes(attributes: Note) -> Note:
    """Numbers lose their types, and a list of one becomes its item."""

    def plain(value: Any) -> Any:
        if not isinstance(value, dict) or value.keys() != {"dtype", "values"}:
            return value
        kind = float if value["dtype"].startswith("float") else int if "int" in value["dtype"] else str
        items = [kind(item) for item in value["values"]]
        return items[0] if len(items) == 1 else items

    return {key: plain(value) for key, value in attributes.items()}
