"""Folders of files, and the keys of Hive partitions, as in ``parts/year=2018/part-0.parquet``."""

import os
import re
from collections.abc import Callable, Collection, Iterator
from urllib.parse import unquote

from .request import Label, MismatchError

NULL_KEY = "__HIVE_DEFAULT_PARTITION__"
# Such a folder also holds the files of earlier versions of its table.
TABLE_LOGS = {"_delta_log": "Delta Lake", ".hoodie": "Hudi"}


def _walk(folder: str, seen: set[str]) -> Iterator[str]:
    seen.add(os.path.realpath(folder))
    for name in sorted(os.listdir(folder), key=os.fsencode):
        path = os.path.join(folder, name)
        if name in TABLE_LOGS:
            raise MismatchError(
                f"'{folder}' is a {TABLE_LOGS[name]} table, whose files may hold deleted and replaced rows; "
                "export its current version as plain Parquet"
            )
        if name.startswith((".", "_")) and not ("=" in name and os.path.isdir(path)):
            continue  # _SUCCESS, _metadata, checksums and unfinished parts
        if not os.path.isdir(path):
            yield path
        elif os.path.realpath(path) not in seen:
            yield from _walk(path, seen)


def files_in(path: str) -> list[str]:
    """The files under a folder, in the order of their names. Anything else stands for itself."""
    return (list(_walk(path, set())) if os.path.isdir(path) else []) or [path]


def absolute(path: str) -> str:
    """Links keep their names, unless a ``..`` leads through one."""
    folder, name = os.path.split(path)
    return os.path.join(os.path.realpath(folder), name) if ".." in folder.split("/") else os.path.abspath(path)


def key_texts(path: str, named: str) -> dict[str, str]:
    """From the ``KEY=VALUE`` folders between a file and the path that was ``named``, and those right above that."""
    folders = absolute(path).split("/")[:-1]
    first = len(folders) - path.removeprefix(named).lstrip("/").count("/")
    while "=" in folders[first - 1]:
        first -= 1
    pairs = (folder.partition("=") for folder in folders[first:])
    return {unquote(key).replace(".", "_"): value for key, equals, value in pairs if key and equals}


_KEY_TYPES: list[tuple[str, Callable[[str], Label]]] = [
    (r"-?[0-9]{1,18}", int),
    (r"-?[0-9]{1,15}(\.[0-9]+)?([eE][-+]?[0-9]{1,2})?", float),
    (r"[tT]rue|[fF]alse", lambda text: text.lower() == "true"),
]


def _typed(texts: set[str], is_text: bool) -> dict[str, Label]:
    """Numbers only if all are, and stay apart as numbers: versions 1.1 and 1.10 are text."""
    for pattern, convert in [] if is_text else _KEY_TYPES:
        if all(re.fullmatch(pattern, unquote(text)) for text in texts):
            values = {text: convert(unquote(text)) for text in texts}
            if len(set(values.values())) == len(values):
                return values
    return {text: unquote(text) for text in texts}


def typed_keys(files: dict[str, dict[str, str]], text_columns: Collection[str]) -> dict[str, dict[str, Label | None]]:
    """Each file's keys, with one type for each key. Those that the dataset has as text stay text."""
    texts: dict[str, set[str]] = {}
    for keys in files.values():
        for key, text in keys.items():
            texts.setdefault(key, set()).update({text} - {NULL_KEY})
    values = {key: _typed(found, key in text_columns) for key, found in texts.items()}
    return {path: {key: values[key].get(text) for key, text in keys.items()} for path, keys in files.items()}
