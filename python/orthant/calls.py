"""One piece of work for the engine: its options, its progress bar, its warnings, and Ctrl-C."""

import contextlib
import os
import sys
import threading
import time
import warnings
from collections.abc import Callable, Mapping
from typing import Any, Self, TypeVar

from . import settings
from .errors import Error, OrthantWarning
from .library import Handle, Listener, Taker, checked, library
from .scripts import Script

T = TypeVar("T")

POLL_SECONDS = 0.05
QUIET_SECONDS = 1.0  # work that ends sooner shows no bar


def warn(message: str) -> None:
    """Blames the first caller outside this package."""
    level, frame = 1, sys._getframe()
    while frame.f_back and frame.f_code.co_filename.startswith(os.path.dirname(__file__) + os.sep):
        level, frame = level + 1, frame.f_back
    warnings.warn(message, OrthantWarning, stacklevel=level)


def _is_in_notebook() -> bool:
    ipython = sys.modules.get("IPython")
    return ipython is not None and hasattr(ipython.get_ipython(), "kernel")


class Progress:
    def __init__(self, title: str) -> None:
        self._title, self._start = title, time.monotonic()
        self._wanted = settings.current["progress"]
        self._bar: Any = None

    def show(self, done: float) -> None:
        if callable(self._wanted):
            self._wanted(done)
        elif self._wanted is not False and time.monotonic() - self._start > QUIET_SECONDS:
            if self._bar is None:
                from tqdm import tqdm

                self._bar = tqdm(
                    desc=self._title,
                    total=1.0,
                    initial=done,
                    leave=False,
                    disable=False if self._wanted or _is_in_notebook() else None,
                    bar_format="{l_bar}{bar}| {remaining} left",
                )
            self._bar.update(done - self._bar.n)

    def close(self) -> None:
        if self._bar is not None:
            self._bar.close()


class Call:
    """Options under the command's names, with ``_`` for ``-``. A list repeats one; None and False omit it."""

    def __init__(self, title: str, *handles: Handle, script: Script | None = None, **options: object) -> None:
        self.options = Handle(library().ort_options_free, library().ort_options_new())
        self._handles, self._script = list(handles), script
        self._progress = Progress(title)
        self._messages = messages = list[str]()
        self._listener = Listener(lambda _, message: messages.append(message.decode(errors="replace")))
        library().ort_options_on_message(self.options, self._listener, None)
        self._watcher: Callable[[Handle], object] | None = None
        self._estimates = list[Handle]()
        chosen = settings.current
        self.set(threads=chosen["threads"], memory=chosen["memory"], no_prune=not chosen["prune"])
        self.set(python=os.environ.get("ORTHANT_PYTHON") or sys.executable, **options)
        if script:
            self.set(set=script.settings, script_name=script.name)
            self.join(script.grids)

    def join(self, grids: Mapping[str, Handle]) -> None:
        """Lets the call read other grids by name."""
        for name, grid in grids.items():
            self._handles.append(grid)
            checked("ort_options_with", self.options, name, grid)

    def set(self, **options: object) -> None:
        for name, given in options.items():
            for value in given if isinstance(given, list | tuple) else [given]:
                if value is not None and value is not False:
                    text = (
                        None if value is True else os.fsdecode(value) if isinstance(value, os.PathLike) else str(value)
                    )
                    checked("ort_options_set", self.options, name.replace("_", "-"), text)

    def watch(self, watcher: Callable[[Handle], object]) -> None:
        """``watcher`` is given each early answer on the caller's thread, where it may draw. The engine goes on."""
        self._watcher, estimates = watcher, self._estimates
        self._taker = Taker(lambda _, address: estimates.append(Handle(library().ort_results_free, address)))
        library().ort_options_on_estimate(self.options, self._taker, None)

    def _show(self, done: float) -> None:
        self._progress.show(done)
        while self._watcher and self._estimates:
            self._watcher(self._estimates.pop(0))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *problem: object) -> None:
        self._progress.close()

    def done(self) -> float:
        return float(library().ort_options_progress(self.options))

    def cancel(self) -> None:
        library().ort_options_cancel(self.options)

    def once(self, function: str, *arguments: object) -> None:
        with self:
            self.run(lambda: checked(function, *arguments))

    def run(self, work: Callable[[], T], done: Callable[[], float] | None = None) -> T:
        """Python hears of Ctrl-C only on its main thread, and only between calls: so that thread waits for another."""
        try:
            if self._watcher or threading.current_thread() is threading.main_thread():
                return self._run_aside(work, done or self.done)
            return self._run_locked(work)
        except Error as error:
            raise type(error)(self._located(str(error))) from None
        finally:
            while self._messages:
                warn(self._located(self._messages.pop(0)))

    def _located(self, message: str) -> str:
        return self._script.located(message) if self._script else message

    def _run_locked(self, work: Callable[[], T]) -> T:
        with contextlib.ExitStack() as held:
            for handle in sorted(self._handles, key=id):
                held.enter_context(handle.lock)
            return work()

    def _run_aside(self, work: Callable[[], T], done: Callable[[], float]) -> T:
        values: list[T] = []
        failures: list[BaseException] = []
        finished = threading.Event()

        def attempt() -> None:
            try:
                values.append(self._run_locked(work))
            except BaseException as failure:
                failures.append(failure)
            finished.set()

        thread = threading.Thread(target=attempt, name="orthant")
        try:
            thread.start()
            while not finished.wait(POLL_SECONDS):
                self._show(done())
        except BaseException:
            self.cancel()
            # It takes back what it wrote, and uses the caller's memory until then: another Ctrl-C cannot hurry that.
            while thread.ident and not finished.is_set():
                with contextlib.suppress(KeyboardInterrupt):
                    finished.wait()
            raise
        if failures:
            raise failures.pop()
        self._show(done())
        return values.pop()
