"""Orthant: a store and query engine for physics events and climate grids."""

from typing import Any

from .building import build, composite
from .dataset import Dataset, open, resume
from .errors import (
    ConflictError,
    CorruptError,
    DataError,
    Error,
    NotFoundError,
    OrthantWarning,
    StoreError,
    UsageError,
)
from .extensions import Criterion, LocationCode, NodeSummary, Scheme, Transform, register
from .result import Histogram, Result
from .results import Results
from .samples import query
from .settings import set_options

__version__ = "0.2.0"
__all__ = [
    "ConflictError",
    "CorruptError",
    "Criterion",
    "DataError",
    "Dataset",
    "Error",
    "Histogram",
    "LocationCode",
    "NodeSummary",
    "NotFoundError",
    "OrthantWarning",
    "Result",
    "Results",
    "Scheme",
    "StoreError",
    "Transform",
    "UsageError",
    "build",
    "composite",
    "open",
    "query",
    "register",
    "resume",
    "set_options",
]


def load_ipython_extension(shell: Any) -> None:
    """``%load_ext orthant`` adds the ``%%orthant`` cell magic."""
    from .magic import register

    register(shell)
