"""Tells a fault of the environment from a fault of the data, and words its cure in one line.

Libraries report damage as almost any exception, so a reader asks ``environment_fault`` before it blames a file.
"""

import errno
import importlib
import os
import re
import sys
from collections.abc import Iterator

# The same as in pyproject.toml, for the packages that are checked when they are first used.
LEAST_VERSIONS = {
    "awkward": "2.8.11",
    "cryptography": "42",
    "distributed": "2025.1",
    "hist": "2.8",
    "matplotlib": "3.8",
    "pyarrow": "17",
    "uproot": "5.7.8",
    "zarr": "3.1",
}

_MORE_MEMORY = "free some memory, or raise the limit (ulimit -v)"
_CURES = {
    errno.EACCES: "get the permission, or run as a user who has it",
    errno.EPERM: "get the permission, or run as a user who has it",
    errno.EMFILE: "raise the limit (ulimit -n)",
    errno.ENFILE: "close other programs, or raise the system's limit (fs.file-max)",
    errno.EAGAIN: "raise the limit on processes (ulimit -u), or lower --threads",
    errno.ENOSPC: "free some space",
    errno.EDQUOT: "free some space, or ask for a larger quota",
    errno.EFBIG: "raise the limit (ulimit -f)",
    errno.EROFS: "choose a place that can be written",
}
_CHECK_THE_DISK = "check the disk or the mount, and try again"
_NO_MEMORY = re.compile(
    f"{os.strerror(errno.ENOMEM)}|bad_alloc|not enough memory|failed to map segment|Error -4 while", re.IGNORECASE
)
_NO_THREAD = re.compile("can't start new thread|Failed to launch worker thread")
# The system says these of a wrong name, or of an offset that came from a damaged file.
_OF_THE_INPUT = {
    errno.ENOENT,
    errno.ENOTDIR,
    errno.EISDIR,
    errno.ELOOP,
    errno.ENAMETOOLONG,
    errno.EEXIST,
    errno.EINVAL,
    errno.EOVERFLOW,
    errno.ESPIPE,
}


class EnvironmentFaultError(Exception):
    """The input may be sound. The message is one line, and names the cure."""

    def __init__(self, message: str, *, no_memory: bool = False) -> None:
        super().__init__(" ".join(message.split()))
        self.no_memory = no_memory

    def at(self, place: str) -> "EnvironmentFaultError":
        """The same fault, with the file where it was met."""
        return EnvironmentFaultError(f"'{place}': {self}", no_memory=self.no_memory)


def _install(package: str, option: str = "") -> str:
    wanted = f"'{package}>={LEAST_VERSIONS[package]}'" if package in LEAST_VERSIONS else package
    return f"run: {sys.executable} -m pip install {option}{wanted}"


def _causes(error: BaseException | None) -> Iterator[BaseException]:
    """The innermost first, since a library may wrap the system's error in one of its own."""
    if error is not None:
        yield from _causes(error.__cause__ or (None if error.__suppress_context__ else error.__context__))
        yield error


def _import_fault(error: ImportError) -> str:
    package = (error.name or "").partition(".")[0]
    if not package:
        return f"a Python package cannot be loaded ({error}); install it again for {sys.executable}"
    if isinstance(error, ModuleNotFoundError) and package == error.name:
        return f"the Python package '{package}' is missing; {_install(package)}"
    return f"the Python package '{package}' is too old or broken ({error}); {_install(package, '--upgrade ')}"


def _error_number(error: OSError) -> int | None:
    """pyarrow gives some of the system's errors only as text."""
    spelled = (number for number in (*_CURES, errno.EIO, errno.ESTALE) if os.strerror(number) in str(error))
    return error.errno or next(spelled, None)


def _own_fault(error: BaseException) -> EnvironmentFaultError | None:
    text = (error.strerror if isinstance(error, OSError) else None) or str(error)
    if isinstance(error, MemoryError) or _NO_MEMORY.search(text):
        return EnvironmentFaultError(f"out of memory; {_MORE_MEMORY}", no_memory=True)
    if _NO_THREAD.search(text):
        return EnvironmentFaultError("cannot start a thread; raise the limits (ulimit -u and -v), or lower --threads")
    if isinstance(error, ImportError):
        return EnvironmentFaultError(_import_fault(error))
    if re.search(r"Support for codec '\w+' not built", text):
        return EnvironmentFaultError(f"this pyarrow lacks a codec ({text}); {_install('pyarrow', '--upgrade ')}")
    if isinstance(error, OSError) and (number := _error_number(error)) and number not in _OF_THE_INPUT:
        return EnvironmentFaultError(f"{os.strerror(number)}; {_CURES.get(number, _CHECK_THE_DISK)}")
    return None


def environment_fault(error: BaseException) -> EnvironmentFaultError | None:
    """The fault of the environment that caused ``error``, or None if there was none."""
    if isinstance(error, EnvironmentFaultError):
        return error
    return next(filter(None, map(_own_fault, _causes(error))), None)


def _release(version: str) -> list[int]:
    return [int(part) for part in re.findall(r"\d+", version)[:3]]


def require(*packages: str) -> None:
    """Imports packages of ``LEAST_VERSIONS``, and raises EnvironmentFaultError for one that is missing or old."""
    for package in packages:
        try:
            version = importlib.import_module(package).__version__
        except Exception as error:  # packages of the wrong versions fail together in any way
            broken = ImportError(f"{type(error).__name__}: {error}", name=package)
            raise environment_fault(error) or EnvironmentFaultError(_import_fault(broken)) from error
        if _release(version) < _release(LEAST_VERSIONS[package]):
            raise EnvironmentFaultError(
                f"{package} {version} is too old: Orthant needs {LEAST_VERSIONS[package]} or later; {_install(package)}"
            )
