"""What the command asks of the reader, and how the reader refuses."""

import json
import os
import sys
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from ..globs import matches
from ..messages import read_message

Label = bool | int | float | str


class BadFileError(Exception):
    """A file that cannot be read: ``--skip-bad`` goes on without it."""

    def __init__(self, path: str, reason: str) -> None:
        super().__init__(f"'{path}': {reason}")
        self.path = path
        self.reason = reason


class MismatchError(Exception):
    """Readable files that do not make one table."""


class UsageError(Exception):
    """The command is at fault."""


class Column(NamedTuple):
    name: str
    depth: int  # of lists
    item: str  # the type of the values: "null" if there is none
    path: str  # the name, with a dot before each member of a record


@dataclass
class Stored:
    """The dataset that the files are appended to. src/ingest/stored_facts.c writes it."""

    location: str = ""
    version: int = 0
    has_tape: bool = False
    sources: list[dict[str, Any]] = field(default_factory=list)
    sorted: list[dict[str, Any]] = field(default_factory=list)
    columns: list[Column] = field(default_factory=list)
    defined: list[str] = field(default_factory=list)  # the columns that hold computed values, not those of the files
    inherited_names: dict[str, bool] = field(default_factory=dict)  # of row.file, in a subset that lists no sources


@dataclass
class UsualTable:
    """Where the other files have their events, and the columns there, or a file that has them."""

    names: list[str]
    columns: list[str] = field(default_factory=list)
    file: str | None = None  # None if the columns are a dataset's, which may have more than its files had


@dataclass
class Request:
    files: list[str] = field(default_factory=list)
    friends: list[list[str]] = field(default_factory=list)
    patterns: list[str] = field(default_factory=list)
    labels: dict[str, Label] = field(default_factory=dict)
    tree: str | None = None
    cluster: str | None = None
    skip_bad: bool = False
    repeat: bool = False
    stored: Stored | None = None
    memory: int = 1 << 30
    threads: int = 1
    survey: bool = False  # only the names and types of the columns
    exact: set[str] = field(default_factory=set)  # if any, only the columns of these names
    matched: set[str] = field(default_factory=set)
    # plan.py sets these.
    keys: dict[str, dict[str, Label | None]] = field(default_factory=dict)  # of each main file's partition
    known: dict[str, int] = field(default_factory=dict)  # the files that the dataset has already, and their rows
    names: dict[str, str] = field(default_factory=dict)  # row.file for each of the others
    usual_table: UsualTable | None = None
    stand_ins: dict[tuple[str, int], list[Column]] = field(default_factory=dict)  # see untyped.py

    def labels_of(self, path: str) -> dict[str, Label | None]:
        return {**self.keys[path], **self.labels}

    @property
    def batch_bytes(self) -> int:
        """A batch exists several times over: as read, as converted, in flight and in the engine."""
        return min(self.memory // 64, 16 << 20) // (1 + len(self.friends))

    def may_want_under(self, name: str) -> bool:
        """False if the name of a branch or field alone rules out all its columns."""
        flat = flat_name(name)
        return not self.exact or flat in self.exact or any(column.startswith(flat + "_") for column in self.exact)

    def wants(self, column: str) -> bool:
        """Whether ``--columns`` takes a column: by its name, or by that of a collection that holds it."""
        if self.exact:
            return column in self.exact
        found = {pattern for pattern in self.patterns if matches(flat_name(pattern), column, collections=True)}
        self.matched |= found
        return bool(found) or not self.patterns


def flat_name(name: str) -> str:
    """``A.b`` and ``A_b`` are one column, stored under the second name."""
    return name.replace(".", "_")


def as_text(text: str) -> str:
    """File names may be any bytes; what is stored must be UTF-8."""
    return os.fsencode(text).decode(errors="replace")


def parse_label(text: str) -> tuple[str, Label]:
    """The value is a bool, a number or a quoted string if it is spelled as one, and otherwise text."""
    name, equals, value = text.partition("=")
    if not name or not equals:
        raise UsageError(f"--label takes NAME=VALUE, not '{text}'")
    try:
        parsed = json.loads({"True": "true", "False": "false"}.get(value, value))
    except ValueError:
        parsed = value
    too_large = isinstance(parsed, int) and not -(2**63) <= parsed < 2**63
    return flat_name(name), parsed if isinstance(parsed, Label) and not too_large else value


def read_request() -> Request:
    """The next one on standard input. It names no file if the command has gone."""
    try:
        words = read_message(sys.stdin.buffer.read)[1].split(b"\0")[:-1]
    except EOFError:
        words = []
    request = Request()
    for word in words:
        key, _, value = os.fsdecode(word).partition("=")
        match key:
            case "file":
                request.files.append(value)
            case "chain":
                request.friends.append([])
            case "friend":
                request.friends[-1].append(value)
            case "columns":
                request.patterns += [glob.strip() for glob in value.split(",") if glob.strip()] or [value]
            case "label":
                name, label = parse_label(value)
                if repr(request.labels.setdefault(name, label)) != repr(label):
                    raise UsageError(f"--label {name} has two values; a label is for all the files of one call")
            case "stored":
                request.stored = Stored(**json.loads(word.partition(b"=")[2].decode(errors="replace")))
                request.stored.columns = [Column(*column) for column in request.stored.columns]
            case "repeat":
                request.repeat = True
            case "tree":
                request.tree = value
            case "cluster":
                request.cluster = value
            case "exact":
                request.exact.add(value)
            case "survey":
                request.survey = True
            case "skip_bad":
                request.skip_bad = True
            case "memory":
                request.memory = int(value)
            case "threads":
                request.threads = int(value)
            case _:
                raise UsageError(f"the command and the Python package are of different versions ('{key}')")
    return request
