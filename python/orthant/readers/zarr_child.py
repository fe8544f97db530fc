"""The child process that reads Zarr stores for ``orthant build``, one request at a time.

A request's bytes are a store's path. For cells, its note has the ``key`` of an array, a ``start`` and a ``size``. The
answer is a failure, the store's description, the ``strings`` that were asked for, or numbers as its bytes.
"""

import contextlib
import functools
import os
import re
import signal
import sys
from pathlib import Path
from typing import Any

from ..environment import environment_fault, require
from ..messages import BAD_DATA, IO, Note, failure, fault_failure, private_output, read_message, write_message

require("zarr")

import numcodecs.registry  # noqa: E402
import zarr  # noqa: E402

from .zarr_store import Description, open_node, read_cells  # noqa: E402

UNKNOWN_CODEC = re.compile("unknown ?codec|codec not available", re.IGNORECASE)

open_array = functools.lru_cache(64)(open_node)


def answer(request: Note, path: Path) -> tuple[Note, Any]:
    if "key" not in request:
        zarr.config.set({"threading.max_workers": request["threads"]})
        return Description(path).note, b""
    cells = read_cells(open_array(path / request["key"]), request["start"], request["size"])
    return ({"strings": cells}, b"") if isinstance(cells, list) else ({}, cells.data)


def failure_of(error: Exception) -> Note:
    detail = ascii(" ".join(str(error).split()))[1:-1][:400]
    if fault := environment_fault(error):
        return fault_failure(fault)
    if UNKNOWN_CODEC.search(f"{type(error).__name__} {detail}") and "pickle" not in detail:
        cure = "install the Python package that provides it"
        return failure(f"it needs a codec that is not installed ({detail}); {cure}", IO)
    return failure(f"it is damaged or cannot be read ({type(error).__name__}: {detail})", BAD_DATA)


def main() -> None:
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)  # end quietly when the command has gone
    numcodecs.registry.codec_registry.pop("pickle", None)  # with it, a store could run code
    with private_output() as out, contextlib.suppress(EOFError):
        while True:
            request, path = read_message(sys.stdin.buffer.read)
            try:
                note, cells = answer(request, Path(os.fsdecode(path)))
            except Exception as error:  # damage surfaces from the libraries as almost any exception
                note, cells = failure_of(error), b""
            write_message(out.write, note, cells)
            out.flush()


if __name__ == "__main__":
    main()
