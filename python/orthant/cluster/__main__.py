"""The child of src/cluster/link.c. Its first message has a command, and the record of a cluster."""

import asyncio
import gc
import importlib
import os
import socket
import sys
from types import ModuleType

from ..environment import environment_fault, require
from ..errors import Error
from .channel import Channel, UnavailableError

COMMANDS = {"start": "head", "join": "worker", "relay": "relay", "status": "control", "stop": "control"}


def load(name: str) -> ModuleType:
    """Every job waits for Dask to be imported, so no time goes to collecting garbage meanwhile."""
    if name == "relay":  # it computes nothing, and idle BLAS threads spin
        os.environ["OPENBLAS_NUM_THREADS"] = "1"
    gc.disable()
    require("distributed")
    module = importlib.import_module(f".{name}", __package__)
    gc.freeze()
    gc.enable()
    return module


def main() -> None:
    channel = Channel(socket.socket(fileno=os.dup(0)))
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    message = channel.first_message()
    if message["command"] == "start":  # the head outlives the command
        if os.fork():
            os._exit(0)
        os.setsid()

    async def serve() -> None:
        await channel.open()
        try:
            module = load(COMMANDS[message["command"]])
            await getattr(module, message["command"])(message["cluster"], channel)
        except (Error, OSError, UnavailableError) as problem:
            channel.fail(problem)
        except Exception as problem:
            if not (fault := environment_fault(problem)):
                raise
            channel.fail(Error(str(fault)))
        await channel.close()
        sys.stderr.flush()
        os._exit(0)  # Dask's own ending waits for tasks and peers

    asyncio.run(serve())


main()
