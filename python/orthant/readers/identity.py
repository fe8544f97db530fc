"""What a dataset records of a file, by which an append knows the file again under any name."""

import json
import os
from collections.abc import Mapping
from typing import Any

import xxhash

from .folders import absolute
from .request import Label, Request, as_text

PIECE_BYTES = 1 << 20


def _has_root_uuid(header: bytes) -> bool:
    is_large = int.from_bytes(header[4:8]) >= 1_000_000  # such a file's header has 64-bit offsets
    return header.startswith(b"root") and any(header[59 if is_large else 47 :][:16])


def digest_of(path: str) -> str:
    """Of the whole file. A ROOT file's two ends do: they hold its UUID, its time of writing and its directory.

    So taking a few branches of a large file does not read all the others.
    """
    digest = xxhash.xxh3_128()
    with open(path, "rb", buffering=0) as file:
        digest.update(header := file.read(PIECE_BYTES))
        if _has_root_uuid(header):
            file.seek(max(len(header), os.fstat(file.fileno()).st_size - 8 * PIECE_BYTES))
        while piece := file.read(PIECE_BYTES):
            digest.update(piece)
    return digest.hexdigest()


def labels_text(labels: Mapping[str, Label | None]) -> str:
    """The same for 2 and 2.0, which are one value in a column."""
    whole = {name: int(value) for name, value in labels.items() if isinstance(value, float) and value.is_integer()}
    return json.dumps({**labels, **whole}, sort_keys=True, separators=(",", ":")) if labels else ""


def identity_of(path: str, request: Request) -> dict[str, Any]:
    """Without what follows from the path as it was given."""
    identity: dict[str, Any] = {"bytes": os.path.getsize(path), "digest": digest_of(path)}
    if labels := labels_text(request.labels_of(path)):
        identity["labels"] = labels
    if absolute(path) != path:
        identity["path"] = absolute(path)
    if request.names[path] != as_text(os.path.basename(path)):
        identity["name"] = request.names[path]
    return identity
