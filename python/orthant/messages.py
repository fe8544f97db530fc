"""Messages between the engine and its child processes: two u64 sizes, a note in JSON, and some bytes.

src/base/child.h is the other side.
"""

import json
import os
import struct
from collections.abc import Awaitable, Callable
from typing import Any, BinaryIO

from .environment import EnvironmentFaultError

Note = dict[str, Any]
SIZES = struct.Struct("<QQ")
INVALID, BAD_DATA, IO, NO_MEMORY, UNAVAILABLE = 1, 2, 6, 7, 9  # of ort_status


def private_output() -> BinaryIO:
    """Standard output, for messages alone. Whatever a library prints then goes to standard error."""
    out = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)
    return out


def read_message(read: Callable[[int], bytes]) -> tuple[Note, bytes]:
    """Raises EOFError once the engine has gone."""

    def exactly(size: int) -> bytes:
        if len(data := read(size)) < size:
            raise EOFError
        return data

    text, size = SIZES.unpack(exactly(SIZES.size))
    return json.loads(exactly(text)), exactly(size)


async def await_message(read_exactly: Callable[[int], Awaitable[bytes]]) -> tuple[Note, bytes]:
    text, size = SIZES.unpack(await read_exactly(SIZES.size))
    return json.loads(await read_exactly(text)), await read_exactly(size)


def write_message(write: Callable[[Any], object], note: Note, data: bytes | memoryview = b"") -> None:
    text = json.dumps(note, ensure_ascii=False).encode(errors="replace")
    write(SIZES.pack(len(text), memoryview(data).nbytes) + text)
    write(data)


def failure(text: str, status: int) -> Note:
    return {"error": text, "status": status}


def fault_failure(fault: EnvironmentFaultError) -> Note:
    return failure(str(fault), NO_MEMORY if fault.no_memory else IO)
