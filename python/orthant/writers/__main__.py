"""The child process that writes a file: frames on standard input, one answer on standard output."""

import importlib
import json
import os
import sys

from ..environment import environment_fault, require
from .channel import Channel

PACKAGES = {
    "parquet": ["pyarrow"],
    "plot": ["pyarrow", "matplotlib"],
    "root": ["pyarrow", "awkward", "uproot"],
    "zarr": ["zarr"],
}


def main() -> None:
    # Whatever a library prints must not land in the answer.
    with os.fdopen(os.dup(sys.stdout.fileno()), "w") as out:
        os.dup2(sys.stderr.fileno(), sys.stdout.fileno())
        channel, error = Channel(sys.stdin.buffer), None
        try:
            path = os.fsdecode(channel.frame())
            request = channel.note()
            require(*PACKAGES[request["format"]])
            importlib.import_module(f".{request['format']}", __package__).write(path, request, channel)
        except EOFError:
            return  # the command has gone
        except Exception as problem:  # each library refuses in its own way
            if environment_fault(problem):
                raise
            error = getattr(problem, "strerror", None) or str(problem) or type(problem).__name__
        json.dump({"messages": channel.messages, "error": error and error.encode(errors="replace").decode()}, out)


if __name__ == "__main__":
    main()
