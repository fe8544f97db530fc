"""Locations, columns, options and places, from Python's values to the engine's texts."""

import os
import re
from collections.abc import Mapping, Sequence
from pathlib import Path

from .errors import UsageError

Location = str | os.PathLike[str]
Columns = str | Sequence[str] | None

FILE_EXTENSIONS = (".nc", ".zarr", ".parquet", ".root", ".csv")


def location_text(location: Location) -> str:
    """A path is made absolute, so that a dataset outlasts a change of directory."""
    text = os.fsdecode(location)
    if "://" in text:
        return text
    if text.startswith("sqlite:"):
        return f"sqlite:{os.path.join(os.getcwd(), text.removeprefix('sqlite:'))}"
    path = str(Path(os.path.expanduser(text)).absolute())  # ".." stays, since it may follow a symbolic link
    is_escaped = text.endswith("/") and re.search(r"[@#][^/]*$", path)  # or it would name a version or an abstract
    return f"{path}/" if is_escaped else path


def dataset_location(out: Location) -> str:
    text = location_text(out)
    if text.lower().endswith(FILE_EXTENSIONS):
        raise UsageError(f"'{text}' names a file, and this makes a dataset; Dataset.export writes files")
    return text


def column_list(columns: Columns) -> list[str]:
    if columns is not None and not len(columns):
        raise UsageError("name at least one column, or give None for all")
    return [columns] if isinstance(columns, str) else list(columns or [])


def option_texts(options: Mapping[str, object]) -> dict[str, object]:
    """Mappings become ``KEY=VALUE,...``."""
    return {
        name: ",".join(f"{key}={item}" for key, item in value.items()) if isinstance(value, Mapping) else value
        for name, value in options.items()
    }


def place_text(dimension: str, place: object) -> str:
    """As ``--at`` takes it."""

    def text(end: object) -> str:
        return "" if end is None else str(end.isoformat() if hasattr(end, "isoformat") else end)

    ends = (place.start, place.stop) if isinstance(place, slice) and place.step is None else place
    if not isinstance(ends, tuple | list | slice):
        return f"{dimension}={text(ends)}"
    if isinstance(ends, slice) or len(ends) != 2:
        raise UsageError(f"{dimension}= takes a value or a pair (low, high), not {place!r}")
    return f"{dimension}={text(ends[0])}..{text(ends[1])}"
