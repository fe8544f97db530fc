"""Settles what depends on all the files of a request, and on the dataset that they join, before any is read."""

import contextlib
import functools
import json
import os
from collections.abc import Iterator

import pyarrow as pa

from .arrow import schema_of
from .file_names import choose_names
from .files import blaming, format_of, load_root
from .folders import absolute, files_in, key_texts, typed_keys
from .known import KnownFiles
from .repeats import drop_repeats
from .request import BadFileError, Column, Request, Stored, UsualTable, as_text
from .source import make_batch
from .stream import Item
from .untyped import columns_of, deepened, may_be_untyped, stand_ins


def _list_folders(request: Request, stored: Stored) -> None:
    def listed(paths: list[str]) -> Iterator[tuple[str, str]]:
        for named in paths:
            with blaming(named):
                yield from ((path, named) for path in files_in(named))

    found = list(listed(request.files))
    request.files = [path for path, _ in found]
    request.friends = [[path for path, _ in listed(chain)] for chain in request.friends]
    texts = {path: key_texts(path, named) for path, named in found}
    request.keys = typed_keys(texts, {column.name for column in stored.columns if column.item == "string"})


def _counted(paths: list[str]) -> str:
    return f"'{paths[0]}'" + (f" and {len(paths) - 1} more" if len(paths) > 1 else "")


def _find_known(request: Request, stored: Stored) -> Iterator[Item]:
    dataset = KnownFiles(stored, request)
    found = {path: source for path in request.files if (source := dataset.find(path))}
    request.known = {path: source["rows"] for path, source in found.items()}
    for path, source in found.items():
        alias = "" if source["file"] == as_text(path) else f", as '{source['file']}'"
        yield {"message": f"skipped '{path}': the dataset has it already{alias}; --repeat adds it again"}, None


def _formats(paths: list[str]) -> dict[str, str]:
    """Here and below, a bad file is passed over: it fails, or is skipped, in its turn."""
    formats = {}
    for path in filter(os.path.isfile, paths):
        with contextlib.suppress(BadFileError), blaming(path):
            formats[path] = format_of(path)
    return formats


@functools.lru_cache(1)  # a query on files asks twice: for the columns' names, and then for values
def _first_with_events(root_files: tuple[str, ...]) -> str | None:
    for path in root_files:
        with contextlib.suppress(BadFileError), blaming(path):
            if load_root().has_events(path):
                return path
    return None


def _usual_table(root_files: list[str], stored: Stored) -> UsualTable | None:
    if tables := sorted({source["table"] for source in stored.sources if "table" in source}):
        return UsualTable(tables, columns=[column.name for column in stored.columns if column.name[0] != "."])
    path = _first_with_events(tuple(root_files)) if len(root_files) > 1 else None
    return UsualTable(["Events"], file=path) if path else None


@functools.lru_cache(1)
def _distinct_fields(formats: tuple[tuple[str, str], ...]) -> list[pa.Field]:
    fields: dict[pa.Field, None] = {}
    last = None
    for path, kind in formats:
        with contextlib.suppress(BadFileError), blaming(path):
            if kind != "root" and (schema := schema_of(path, kind)) != last:
                fields |= dict.fromkeys(last := schema)
    return list(fields)


def _stand_ins(formats: dict[str, str], stored: Stored) -> dict[tuple[str, int], list[Column]]:
    fields = _distinct_fields(tuple(formats.items()))
    if not any(map(may_be_untyped, fields)) and all(column.item != "null" for column in stored.columns):
        return {}
    return stand_ins([*stored.columns, *columns_of(fields)])


def _coming_columns(request: Request, stored: Stored) -> pa.RecordBatch:
    """Those that take the place of the dataset's untyped ones."""
    untyped = [(column.name, column.depth) for column in stored.columns if column.item == "null"]
    coming = {column for key in untyped for column in request.stand_ins.get(key, []) if request.wants(column.name)}
    arrays = {column: deepened(pa.nulls(0), column.depth) for column in sorted(coming)}
    notes = {column: {"orthant": json.dumps({"path": column.path})} for column in coming}
    return make_batch([(pa.field(c.name, array.type, metadata=notes[c]), array) for c, array in arrays.items()], 0)


def plan(request: Request) -> Iterator[Item]:
    """Completes the request. The last item tells the command how many files follow, and how its rows must change."""
    stored, request.stored = request.stored or Stored(), None
    _list_folders(request, stored)
    if not request.repeat and (dropped := drop_repeats(request)) and not request.exact:
        yield {"message": f"{_counted(dropped)}: a file that is named more than once is read once"}, None
    formats = _formats([*request.files, *(path for chain in request.friends for path in chain)])
    if not request.tree:
        request.usual_table = _usual_table([path for path in request.files if formats.get(path) == "root"], stored)
    if len(formats) > 1 or stored.columns:
        request.stand_ins = _stand_ins(formats, stored)
    if stored.sources and not request.repeat:
        yield from _find_known(request, stored)
    paths = {path: as_text(absolute(path)) for path in request.files if path not in request.known}
    names, renames = choose_names(paths.values(), stored)
    request.names = {path: names[whole] for path, whole in paths.items()}
    known = sum(path in request.known for path in request.files)
    yield (
        {"plan": {"files": len(request.files) - known, "known": known, "renames": renames}},
        _coming_columns(request, stored),
    )
