"""Runs a module as the command's child process. A fault of the environment ends it with one line, not a traceback."""

import os
import runpy
import sys

from .environment import environment_fault

# src/base/child.c has the same numbers.
REPORT_DESCRIPTOR = 3
STATUS_NO_MEMORY = 71


def main() -> None:
    os.set_inheritable(REPORT_DESCRIPTOR, False)
    os.write(REPORT_DESCRIPTOR, b"+")  # the package is there, whatever fails later
    try:
        runpy.run_module(sys.argv.pop(1), run_name="__main__", alter_sys=True)
    except Exception as error:
        fault = environment_fault(error)
        if fault is None:
            raise
        os.write(REPORT_DESCRIPTOR, str(fault).encode(errors="replace")[:2000])
        os._exit(STATUS_NO_MEMORY if fault.no_memory else 1)  # a normal exit waits for threads


if __name__ == "__main__":
    main()
