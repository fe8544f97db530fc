"""How to open the same version of a dataset again, later or in another process."""

from __future__ import annotations

import os
import re
import weakref
from dataclasses import dataclass
from typing import TYPE_CHECKING

from .errors import ConflictError
from .library import Handle, captured_bytes, declare, library

if TYPE_CHECKING:
    from .dataset import Dataset


@dataclass(frozen=True)
class Pin:
    location: str
    tree: str | None
    is_grid: bool
    version: int
    identity: str  # differs for a dataset that was built again, and for files that have changed
    files: tuple[str, ...]  # that the location stood for, since a glob may match more later


def pin_of(handle: Handle, location: str, tree: str | None) -> Pin:
    identify = declare(library(), {}, {"ort_private_dataset_identify": ("-", "pp")}).ort_private_dataset_identify
    texts = captured_bytes(lambda file: identify(handle, file)).split(b"\0")[:-1]
    kind, version, identity, *files = map(os.fsdecode, texts)
    return Pin(location, tree, kind == "grid", int(version), identity, tuple(files))


def open_pinned(pin: Pin) -> Dataset:
    """The newest version is opened without ``@``, so that it can still take a column."""
    from .dataset import Dataset

    dataset = Dataset(pin.files or pin.location, pin.tree)
    if dataset._pin.identity != pin.identity and not pin.files:
        numbered = re.sub(r"(@[0-9]+)?(#[^/]*)?$", rf"@{pin.version}\2", pin.location, count=1)
        dataset = Dataset(numbered) if dataset._pin.version > pin.version else dataset
    dataset.location = pin.location
    if dataset._pin.identity != pin.identity:
        what = "has changed" if pin.files else "has been replaced by another dataset"
        raise ConflictError(f"'{dataset._shown}' {what} since it was opened; open it again")
    dataset._pin = pin
    return dataset


class Queried:
    """The dataset of some results. It does not keep that open, but opens it again when it is needed."""

    def __init__(self, dataset: Dataset) -> None:
        self.pin, self._dataset = dataset._pin, weakref.ref(dataset)

    def open(self) -> Dataset:
        dataset = self._dataset()
        return dataset if dataset is not None and dataset._open else open_pinned(self.pin)
