"""Which table of a ROOT file holds its events."""

import re
from collections.abc import Iterator
from typing import Any

from .request import BadFileError, UsageError

TABLE_CLASSES = ("TTree", "TNtuple", "TNtupleD", "ROOT::RNTuple")

# What CMS, ATLAS, LHCb and podio write beside the events. It is all that a file has left if it loses those.
_BOOKKEEPING = re.compile(
    r"runs|luminosityblocks|lumis|lumituple|parametersets|parentage|meta|(\w*_)?metadata\w*|sumweights"
    r"|poolcontainer\w*|##\w+",
    re.IGNORECASE,
)


def _keys(directory: Any, folder: str) -> Iterator[tuple[str, Any]]:
    """Not by name, since uproot takes a slash, a colon or a semicolon in a name for part of a path."""
    for key in sorted(directory._keys, key=lambda key: abs(key.fCycle)):
        if key.fClassName in TABLE_CLASSES:
            yield folder + key.fName, key
        elif key.fClassName in ("TDirectory", "TDirectoryFile"):
            yield from _keys(key.get(), f"{folder}{key.fName}/")


def table_keys(file: Any) -> dict[str, Any]:
    """The key of each table's last cycle, by its path."""
    return dict(_keys(file, ""))


def choose_table(path: str, tables: list[str], asked: str | None) -> str:
    """``--tree``, else ``Events``, else the only one."""
    if (asked or "Events") in tables:
        return asked or "Events"
    if not tables:
        raise BadFileError(path, "it holds no TTree or RNTuple")
    if asked:
        raise BadFileError(path, f"it has no table '{asked}', only: {', '.join(tables)}")
    if all(_BOOKKEEPING.fullmatch(name.rpartition("/")[2]) for name in tables):
        raise BadFileError(path, f"it has no table 'Events', only: {', '.join(tables)}; --tree reads one of those")
    if len(tables) > 1:
        raise UsageError(f"'{path}' has several tables; choose one with --tree: {', '.join(tables)}")
    return tables[0]
