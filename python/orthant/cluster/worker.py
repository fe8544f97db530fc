"""A Dask worker of a cluster that we started. It lasts as long as the scheduler does."""

import asyncio
import json
import os
import sys

from distributed import Worker

from ..errors import Error
from ..messages import Note
from . import access, node
from .channel import Channel


async def work(cluster: Note) -> None:
    access.configure(cluster)
    host = access.host_of(cluster)
    node.node_for(access.node_settings(cluster), host)
    worker = await Worker(
        cluster["address"],
        host=host,
        protocol=cluster["address"].partition("://")[0],
        security=access.security_of(cluster),
        nthreads=cluster["threads"] or int(os.environ.get("SLURM_CPUS_ON_NODE") or len(os.sched_getaffinity(0))),
        memory_limit=0,  # the engine spills for itself
        death_timeout=access.seconds_of(cluster),
        **access.NO_PAGES,
    )
    await worker.finished()


async def join(cluster: Note, channel: Channel) -> None:
    parts = [asyncio.create_task(work(cluster)), asyncio.create_task(channel.receive())]
    ended, _ = await asyncio.wait(parts, return_when=asyncio.FIRST_COMPLETED)
    try:
        ended.pop().result()
    except RuntimeError as problem:
        raise access.silent_scheduler(cluster, problem) from None
    channel.send({})


if __name__ == "__main__":
    try:
        asyncio.new_event_loop().run_until_complete(work(json.loads(sys.argv[1])))
    except (Error, OSError) as failure:
        sys.exit(str(failure))
    os._exit(0)  # without waiting for tasks that nobody will collect
