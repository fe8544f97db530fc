"""What a dataset records of a file, by which an append knows the file again under any name."""

import hashlib
import json
import os
from collections.abc import Mapping
from typing import Any

import xxhash

from .folders import absolute
from .request import Label, Request, as_text


def digest_of(path: str) -> str:
    with open(path, "rb") as file:
        return hashlib.file_digest(file, xxhash.xxh3_128).hexdigest()


def _as_json(labels: Mapping[str, Label | None]) -> str:
    """The same for 2 and 2.0, which are one value in a column."""
    whole = {name: int(value) for name, value in labels.items() if isinstance(value, float) and value.is_integer()}
    return json.dumps({**labels, **whole}, sort_keys=True, separators=(",", ":")) if labels else ""


def identity_of(path: str, request: Request) -> dict[str, Any]:
    """Without what follows from the path as it was given. A query reads too little of a file to take its digest."""
    identity: dict[str, Any] = {
        "labels": _as_json(request.labels),
        "keys": _as_json(request.keys[path]),
        "path": absolute(path) != path and absolute(path),
        "name": request.names[path] != as_text(os.path.basename(path)) and request.names[path],
    }
    if not request.survey and not request.exact:
        identity |= {"bytes": os.path.getsize(path), "digest": digest_of(path)}
    return {key: value for key, value in identity.items() if value}


def has_same_labels(identity: Mapping[str, Any], path: str, request: Request) -> bool:
    """A partition key that only one side has does not count: a copy or a link may lie outside its partition."""
    labels, keys = (json.loads(identity.get(part, "{}")) for part in ("labels", "keys"))
    stored, own = keys | labels, request.labels_of(path)
    names = labels.keys() | request.labels.keys() | (stored.keys() & own.keys())
    return _as_json({name: stored.get(name) for name in names}) == _as_json({name: own.get(name) for name in names})
