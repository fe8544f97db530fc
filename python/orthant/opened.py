"""The engine's handle of a dataset, with its schema. ``Dataset`` wraps one, and the modules below it take one."""

from __future__ import annotations

import functools
import json
import os
import re
import weakref
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from .arguments import Location, location_text
from .calls import Call
from .errors import ConflictError, UsageError
from .library import Handle, captured, captured_bytes, checked, declare, library


@dataclass(frozen=True)
class Pin:
    """How to open the same version again, later or in another process."""

    location: str
    tree: str | None
    is_grid: bool
    version: int
    identity: str  # differs for a dataset that was built again, and for files that have changed
    files: tuple[str, ...]  # that the location stood for, since a glob may match more later


class Opened:
    def __init__(self, handle: Handle, location: str, tree: str | None = None) -> None:
        self._handle: Handle | None = handle
        self.location = location
        identify = declare(library(), {}, {"ort_private_dataset_identify": ("-", "pp")}).ort_private_dataset_identify
        texts = captured_bytes(lambda file: identify(handle, file)).split(b"\0")[:-1]
        kind, version, identity, *files = map(os.fsdecode, texts)
        self.pin = Pin(location, tree, kind == "grid", int(version), identity, tuple(files))

    def __reduce__(self) -> tuple[Any, ...]:
        return open_pinned, (self.pin,)

    def close(self) -> None:
        self._handle = None

    @property
    def is_open(self) -> bool:
        return bool(self._handle)

    @property
    def handle(self) -> Handle:
        if not self._handle:
            raise UsageError(f"the dataset '{self.shown}' is closed")
        return self._handle

    @property
    def shown(self) -> str:
        """The location without its password, since a notebook keeps what it has shown."""
        return re.sub(r"(?<=://)[^/]*@", "", self.location)

    @functools.cached_property
    def info(self) -> dict[str, Any]:
        with self.handle.lock:
            return dict(json.loads(captured(lambda file: checked("ort_dataset_describe", self.handle, file))))

    @property
    def is_grid(self) -> bool:
        return bool(self.info["kind"] == "grid")

    @property
    def columns(self) -> list[str]:
        return [column["name"] for column in self.info["variables" if self.is_grid else "columns"]]

    @property
    def sizes(self) -> dict[str, int]:
        if not self.is_grid:
            return {"row": self.info["rows"]}
        return {dimension["name"]: dimension["length"] for dimension in self.info["dimensions"]}

    @functools.cached_property
    def readable_names(self) -> set[str]:
        if self.is_grid:
            return {*self.columns, *self.sizes}
        starts = {name[:at] for name in self.columns for at, letter in enumerate(name + "_") if letter == "_"}
        lists = {column["name"].partition("_")[0] for column in self.info["columns"] if "list" in column["type"]}
        return starts | {f"n{name}" for name in lists}

    def abstract_location(self, name: str) -> str:
        return f"{re.sub(r'@[0-9]+$', '', self.location)}@{self.info['version']}#{name}"


def opened_of(value: Any) -> Opened | None:
    """What a ``Dataset`` wraps, or None for any other value."""
    return value.__opened__() if hasattr(type(value), "__opened__") else None


def open_location(location: Location | Sequence[Location], tree: str | None = None) -> Opened:
    locations = [location_text(one) for one in ([location] if isinstance(location, str | os.PathLike) else location)]
    if not locations:
        raise UsageError("there are no files to open")
    handle, call = Handle(library().ort_dataset_close), Call("open", file=locations[1:], tree=tree)
    call.once("ort_dataset_open", locations[0], call.options, handle.out)
    return Opened(handle, locations[0], tree)


def open_pinned(pin: Pin) -> Opened:
    """The newest version is opened without ``@``, so that it can still take a column."""
    dataset = open_location(pin.files or pin.location, pin.tree)
    if dataset.pin.identity != pin.identity and not pin.files:
        numbered = re.sub(r"(@[0-9]+)?(#[^/]*)?$", rf"@{pin.version}\2", pin.location, count=1)
        dataset = open_location(numbered) if dataset.pin.version > pin.version else dataset
    dataset.location = pin.location
    if dataset.pin.identity != pin.identity:
        what = "has changed" if pin.files else "has been replaced by another dataset"
        raise ConflictError(f"'{dataset.shown}' {what} since it was opened; open it again")
    dataset.pin = pin
    return dataset


class Queried:
    """The dataset of some results. It does not keep that open, but opens it again when it is needed."""

    def __init__(self, dataset: Opened) -> None:
        self.pin, self._dataset = dataset.pin, weakref.ref(dataset)

    def open(self) -> Opened:
        dataset = self._dataset()
        return dataset if dataset is not None and dataset.is_open else open_pinned(self.pin)
