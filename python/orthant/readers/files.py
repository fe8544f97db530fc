"""Opens a file by what it holds, whatever its name, and blames it for what goes wrong unless the environment did."""

import contextlib
import os
from collections.abc import Iterator
from types import ModuleType
from typing import cast

import pyarrow as pa

from ..environment import EnvironmentFaultError, environment_fault, require
from .arrow import open_arrow, open_parquet
from .request import BadFileError, MismatchError, Request, UsageError
from .source import Source, plain_batches


@contextlib.contextmanager
def blaming(path: str) -> Iterator[None]:
    """Damage surfaces from the libraries as almost any exception."""
    try:
        yield
    except (BadFileError, EnvironmentFaultError, MismatchError, UsageError):
        raise
    except Exception as error:
        if fault := environment_fault(error):
            raise fault.at(path) from None
        if isinstance(error, OSError):
            raise BadFileError(path, error.strerror or " ".join(str(error).split())) from error
        detail = " ".join(str(error).split())[:400]
        raise BadFileError(path, f"it is damaged or cut short ({type(error).__name__}: {detail})") from error


def _refuse_other_addresses(path: str) -> None:
    """ROOT and uproot take these in place of a file's name."""
    if "://" in path:
        raise BadFileError(path, "only local files can be read; copy it here first")
    file, _, table = path.rpartition(":")
    if os.path.isfile(file):
        raise UsageError(f"there is no file '{path}'; name the table with --tree {table}")


def format_of(path: str) -> str:
    with open(path, "rb") as file:
        start = file.read(8)
    for mark, kind in {b"root": "root", b"PAR1": "parquet", b"ARROW1": "arrow", b"\xff\xff\xff\xff": "stream"}.items():
        if start.startswith(mark):
            return kind
    raise BadFileError(path, "it is not a ROOT, Parquet or Arrow file" if start else "it is empty")


def load_root() -> ModuleType:
    """Only when it is needed, since uproot takes most of a second to load."""
    require("awkward", "uproot")
    from . import root

    return root


def open_file(path: str, request: Request) -> Source:
    with blaming(path):
        if not os.path.exists(path):
            _refuse_other_addresses(path)
        if os.path.isdir(path):
            raise BadFileError(path, "it is a folder without files")
        match kind := format_of(path):
            case "root":
                return cast(Source, load_root().open_root(path, request))
            case "parquet":
                return open_parquet(path, request)
            case _:
                return open_arrow(path, request, is_stream=kind == "stream")


def read_file(source: Source, request: Request) -> Iterator[pa.RecordBatch]:
    """Plain batches, at least one, with exactly ``source.rows`` rows. Closes the file."""
    rows = 0
    with blaming(source.path), contextlib.closing(source):
        for batch in plain_batches(source, request):
            rows += batch.num_rows
            yield batch
    if rows != source.rows:
        raise BadFileError(source.path, f"it claims {source.rows} rows and holds {rows}")
