"""Messages to and from src/cluster/link.c, in an event loop."""

import asyncio
import contextlib
import socket

from ..errors import UsageError
from ..messages import INVALID, IO, UNAVAILABLE, Note, await_message, failure, read_message, write_message


class UnavailableError(Exception):
    """The scheduler does not answer."""


class Channel:
    def __init__(self, connection: socket.socket) -> None:
        self._socket = connection

    def first_message(self) -> Note:
        """Before there is an event loop."""
        return read_message(lambda size: self._socket.recv(size, socket.MSG_WAITALL))[0]

    async def open(self) -> None:
        self._reader, self._writer = await asyncio.open_unix_connection(sock=self._socket)

    @property
    def is_abandoned(self) -> bool:
        return self._reader.at_eof()

    async def receive(self) -> tuple[Note, bytes] | None:
        """None once the engine has gone."""
        try:
            return await await_message(self._reader.readexactly)
        except (asyncio.IncompleteReadError, ConnectionError):
            return None

    def send(self, message: Note, data: bytes = b"") -> None:
        if not self._writer.is_closing():
            write_message(self._writer.write, message, data)

    def fail(self, problem: Exception) -> None:
        status = {UsageError: INVALID, UnavailableError: UNAVAILABLE}.get(type(problem), IO)
        self.send(failure(str(problem), status))

    async def close(self) -> None:
        self._writer.close()
        with contextlib.suppress(ConnectionError):
            await self._writer.wait_closed()
