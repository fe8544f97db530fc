"""How the engine runs, as opposed to what it is asked."""

from collections.abc import Callable
from typing import Any, Self, TypedDict, Unpack


class Settings(TypedDict, total=False):
    threads: int | None
    memory: int | str | None
    prune: bool
    progress: bool | Callable[[float], object] | None


current: Settings = {"threads": None, "memory": None, "prune": True, "progress": None}


class set_options:
    """Changes settings for the whole process: from now on, or for a ``with`` block.

    - ``threads``: how many to use; None is one for each core.
    - ``memory``: the limit of a build, and past which results spill to files; bytes, or text such as ``"2G"``.
    - ``prune``: False ignores the abstracts; the answers are the same.
    - ``progress``: whether to show a bar (None: on a terminal and in a notebook), or a function of the share done.
    """

    def __init__(self, **settings: Unpack[Settings]) -> None:
        if unknown := settings.keys() - current.keys():
            raise TypeError(f"there is no option '{min(unknown)}', only: {', '.join(current)}")
        self._before = current.copy()
        current.update(settings)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *problem: Any) -> None:
        current.update(self._before)
