"""Refuses the keywords that an operation would ignore. The C library ignores the options of its other calls."""

import functools
import re
from collections.abc import Iterable, Mapping

from .errors import UsageError
from .library import declare, encoded, library
from .scripts import Script

# The options and keywords that are neither a build's nor an abstract's.
OTHERS = frozenset({
    "abstracts", "approximate", "at", "block", "constants", "copy", "drop", "explain", "file", "friends", "halo",
    "json", "labels", "level", "max_cells", "merge", "min_cells", "min_certainty", "no_prune", "out", "partial", "plot",
    "progress", "prune", "remember", "threads", "tolerance", "watch", "where",
})  # fmt: skip
STRINGS_AND_COMMENTS = re.compile(r""""[^"\n]*"|'[^'\n]*'|#.*""")


def _code_of(text: str) -> str:
    """Without comments, and of strings only what lies in braces, which an f-string reads."""
    return STRINGS_AND_COMMENTS.sub(lambda found: " ".join(["", *re.findall(r"{.*?}", found[0]), ""]), text)


@functools.cache
def _is_option(of: str, name: str) -> bool:
    function = f"ort_private_is_{of}_option"
    return bool(getattr(declare(library(), {}, {function: ("z", "s")}), function)(encoded(name.replace("_", "-"))))


def _refuse_any(names: Iterable[str], operation: str) -> None:
    if name := min(names, default=None):
        raise UsageError(f"{operation} has no option '{name.replace('_', '-')}'")


def check_for_build(options: Iterable[str]) -> None:
    _refuse_any((name for name in options if not _is_option("build", name) and name not in ("threads", "set")), "build")


def check_for_abstract(options: Iterable[str], *also: str) -> None:
    known = ("columns", "set", *also)
    _refuse_any((name for name in options if not _is_option("abstract", name) and name not in known), "an abstract")


def check_constants(constants: Mapping[str, object], script: Script) -> None:
    """Any keyword may be a constant, so ``query(code, where=...)`` would otherwise run on all the rows."""
    for name in constants:
        if name not in OTHERS and not _is_option("build", name):
            continue
        if not re.search(rf"\b{name}(_\w*)?\b", _code_of(script.text)):
            raise UsageError(f"{name}= is no option of this call, and its script reads no constant of that name")
