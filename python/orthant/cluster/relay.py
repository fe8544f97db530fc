"""Carries a coordinator's tasks to Dask, and says who comes and goes. src/cluster/coordinator.c has the messages."""

import asyncio
import concurrent.futures
import contextlib
import itertools
import secrets
from collections.abc import Coroutine
from typing import Any

from distributed import KilledWorker

from ..messages import IO, Note
from . import access, node
from .channel import Channel

LOOK_SECONDS = 0.25
FIRST_WAIT_SECONDS = 2  # for every worker to report what it holds; one that is slower joins later


class Turn:
    """One job, while this front end runs it. A task is pinned to its worker, since Dask cannot see the disks."""

    def __init__(self, client: Any, cluster: Note, channel: Channel, request: bytes) -> None:
        self._client, self._cluster, self._channel, self._request = client, cluster, channel, request
        self._name, self._settings = secrets.token_hex(8), access.node_settings(cluster)
        self._keys = itertools.count()
        self._addresses: list[str] = []  # by the coordinator's numbers
        self._waits: dict[str, set[asyncio.Task[None]]] = {}  # for each worker that is there

    def _start(self, address: str, work: Coroutine[Any, Any, None]) -> asyncio.Task[None]:
        wait, waits = asyncio.create_task(work), self._waits.setdefault(address, set())
        waits.add(wait)
        wait.add_done_callback(waits.discard)
        return wait

    async def _greet(self, address: str) -> None:
        try:
            answers = await self._client.run(node.greet, self._settings, self._name, self._request, workers=[address])
        except Exception as problem:
            self._channel.send({"warning": f"the worker at {address} cannot be used: {problem}"})
            await asyncio.sleep(access.seconds_of(self._cluster))
            self._drop(address)
            return
        facts, report = answers[address]
        self._channel.send({"joined": len(self._addresses), **facts}, report)
        self._addresses.append(address)

    def _drop(self, address: str) -> None:
        for wait in self._waits.pop(address):
            wait.cancel()
        if address in self._addresses:
            number = self._addresses.index(address)
            self._addresses[number] = ""
            self._channel.send({"left": number})

    async def _look(self) -> list[asyncio.Task[None]]:
        """A worker that Dask has paused or is retiring counts as gone, since it would begin no task."""
        try:
            there = await asyncio.wait_for(self._client.scheduler.ncores_running(), access.seconds_of(self._cluster))
        except (OSError, AttributeError) as problem:  # a client that has lost its scheduler has None
            raise access.silent_scheduler(self._cluster, problem) from None
        for address in self._waits.keys() - there.keys():
            self._drop(address)
        return [self._start(address, self._greet(address)) for address in there.keys() - self._waits.keys()]

    async def watch(self) -> None:
        if greetings := await self._look():
            await asyncio.wait(greetings, timeout=access.seconds_of(self._cluster), return_when=asyncio.FIRST_COMPLETED)
            await asyncio.wait(greetings, timeout=FIRST_WAIT_SECONDS)
        self._channel.send({"ready": True})
        while True:
            await asyncio.sleep(LOOK_SECONDS)
            await self._look()

    async def _run(self, order: Note, address: str) -> None:
        key = f"orthant-{self._name}{next(self._keys)}"
        try:
            answer = await self._client.submit(
                node.run, self._name, order, key=key, workers=[address], priority=-order["rank"], pure=False
            )
        except (concurrent.futures.CancelledError, KilledWorker, OSError):
            answer = None
        except Exception as problem:  # a task gives its own failures back, so this is Dask's
            cause = f" ({problem.__cause__!r})" if problem.__cause__ else ""
            self._channel.send({"task": order["task"], "status": IO, "message": f"Dask failed{cause}: {problem}"})
            return
        if not answer:
            self._drop(address)
            return
        ending, outcome, report = answer
        self._channel.send({"holds": order["node"]}, report)
        self._channel.send({"task": order["task"], **ending}, outcome)

    def submit(self, order: Note) -> None:
        if address := self._addresses[order["node"]]:
            self._start(address, self._run(order, address))

    def end(self) -> None:
        for address in list(self._waits):
            self._drop(address)

    async def clear_up(self) -> None:
        with contextlib.suppress(Exception):
            await self._client.run(node.forget, self._name, on_error="ignore")


async def _take_orders(turn: Turn, channel: Channel) -> None:
    while (received := await channel.receive()) and "task" in received[0]:
        turn.submit(received[0])


async def relay(cluster: Note, channel: Channel) -> None:
    client = await access.connect(cluster)
    clearing = set()
    while received := await channel.receive():
        turn = Turn(client, cluster, channel, received[1])
        parts = [asyncio.create_task(turn.watch()), asyncio.create_task(_take_orders(turn, channel))]
        ended, going = await asyncio.wait(parts, return_when=asyncio.FIRST_COMPLETED)
        for part in going:
            part.cancel()
        for part in ended:
            part.result()
        turn.end()
        channel.send({"ended": True})
        clearing.add(cleared := asyncio.create_task(turn.clear_up()))
        cleared.add_done_callback(clearing.discard)
