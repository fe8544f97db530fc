"""The child process that writes a file: messages on standard input, one answer on standard output."""

import importlib
import os
import sys

from ..environment import environment_fault, require
from ..messages import IO, failure, private_output, read_message, write_message
from .channel import Channel

PACKAGES = {
    "parquet": ["pyarrow"],
    "plot": ["pyarrow", "matplotlib"],
    "root": ["pyarrow", "awkward", "uproot"],
    "zarr": ["zarr"],
}


def main() -> None:
    with private_output() as out:
        channel = Channel(sys.stdin.buffer)
        try:
            request, path = read_message(sys.stdin.buffer.read)
            require(*PACKAGES[request["format"]])
            importlib.import_module(f".{request['format']}", __package__).write(os.fsdecode(path), request, channel)
            write_message(out.write, {"messages": channel.messages})
        except EOFError:
            return  # the command has gone
        except Exception as problem:  # each library refuses in its own way
            if environment_fault(problem):
                raise
            error = getattr(problem, "strerror", None) or str(problem) or type(problem).__name__
            write_message(out.write, failure(error, IO))


if __name__ == "__main__":
    main()
