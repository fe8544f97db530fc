"""The child process that reads Zarr stores for ``orthant build``, one request at a time.

A request is a line of JSON: a store's ``path`` in hexadecimal, and for cells the ``key`` of an array with a ``start``
and a ``size``. The answer is a note, which is JSON after its length as 8 bytes. It holds an ``error``, the store's
description, the ``strings`` that were asked for, or the number of ``bytes`` of numbers that follow it. An error
that is not the store's fault comes with ``no_memory`` or ``environment``.
"""

import functools
import json
import os
import re
import signal
import sys
from pathlib import Path
from typing import Any

from ..environment import environment_fault, require

require("zarr")

import numcodecs.registry  # noqa: E402
import zarr  # noqa: E402

from .zarr_store import Description, Note, open_node, read_cells  # noqa: E402

UNKNOWN_CODEC = re.compile("unknown ?codec|codec not available", re.IGNORECASE)

open_array = functools.lru_cache(64)(open_node)


def answer(request: Note) -> tuple[Note, Any]:
    path = Path(os.fsdecode(bytes.fromhex(request["path"])))
    if "key" not in request:
        zarr.config.set({"threading.max_workers": request["threads"]})
        return Description(path).note, b""
    cells = read_cells(open_array(path / request["key"]), request["start"], request["size"])
    return ({"strings": cells}, b"") if isinstance(cells, list) else ({"bytes": cells.nbytes}, cells.data)


def failure(error: Exception) -> Note:
    detail = ascii(" ".join(str(error).split()))[1:-1][:400]
    if fault := environment_fault(error):
        return {"error": str(fault), "no_memory" if fault.no_memory else "environment": True}
    if UNKNOWN_CODEC.search(f"{type(error).__name__} {detail}") and "pickle" not in detail:
        cure = "install the Python package that provides it"
        return {"error": f"it needs a codec that is not installed ({detail}); {cure}", "environment": True}
    return {"error": f"it is damaged or cannot be read ({type(error).__name__}: {detail})"}


def main() -> None:
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)  # end quietly when the command has gone
    numcodecs.registry.codec_registry.pop("pickle", None)  # with it, a store could run code
    # Whatever a library prints must not land in the answers.
    with os.fdopen(os.dup(sys.stdout.fileno()), "wb") as out:
        os.dup2(sys.stderr.fileno(), sys.stdout.fileno())
        for line in sys.stdin.buffer:
            try:
                note, cells = answer(json.loads(line))
            except Exception as error:  # damage surfaces from the libraries as almost any exception
                note, cells = failure(error), b""
            text = json.dumps(note).encode()
            out.write(len(text).to_bytes(8, "little") + text)
            out.write(cells)
            out.flush()


if __name__ == "__main__":
    main()
