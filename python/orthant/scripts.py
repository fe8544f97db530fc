"""A query or a value script as the engine takes it, with the constants and grids that it names."""

import math
import numbers
import os
import re
from collections.abc import Callable, Mapping
from typing import Any

from .library import Handle

Code = str | Callable[..., Any]

ASSEMBLED = "<assembled>"
SAMPLE = "sample"  # a constant that is offered to a query over samples, which need not use it


class Script:
    def __init__(self, text: str = "") -> None:
        self.text = text
        self.settings: list[str] = []  # NAME=LITERAL
        self.grids: dict[str, Handle] = {}
        self.places: list[str] = []  # of each line, if the text was put together

    @property
    def name(self) -> str | None:
        return ASSEMBLED if self.places else None

    def located(self, message: str) -> str:
        """Points at the user's own file and line."""
        pattern = re.escape(ASSEMBLED) + r", line (\d+)"
        return re.sub(pattern, lambda found: self.places[min(int(found[1]), len(self.places)) - 1], message)


def is_numpy(value: object) -> bool:
    return type(value).__module__.partition(".")[0] == "numpy" and hasattr(value, "tolist")


def literal(value: Any) -> str | None:
    """The value as a query writes it, or None if it is no constant."""
    if is_numpy(value):
        value = value.astype(str).tolist() if value.dtype.kind == "M" else value.tolist()
    if value is None or isinstance(value, bool):
        return repr(value)
    if isinstance(value, str | os.PathLike):
        return str.__repr__(os.fsdecode(value))
    if isinstance(value, numbers.Integral):
        return repr(int(value))
    if isinstance(value, numbers.Real):
        return repr(float(value)).replace("inf", "1e999") if math.isinf(value) else repr(float(value))
    if isinstance(value, Mapping):
        parts = [literal(part) for pair in value.items() for part in pair]
        pairs = (f"{key}: {item}" for key, item in zip(parts[::2], parts[1::2], strict=True))
        return None if None in parts else "{" + ", ".join(pairs) + "}"
    if isinstance(value, tuple | list | range | set | frozenset):
        parts = [literal(item) for item in (sorted(value) if isinstance(value, set | frozenset) else value)]
        items = "".join(f"{part}, " for part in parts)
        return None if None in parts else f"({items})" if isinstance(value, tuple) else f"[{items}]"
    return None
