"""The commands that look at a cluster, and stop it."""

import asyncio
import shutil
import sys
from typing import Any

from ..messages import Note
from . import node
from .access import connect, folder_of, node_settings, seconds_of
from .channel import Channel, UnavailableError


async def ask_each(client: Any, cluster: Note, function: Any) -> dict[str, Any]:
    """Each worker's answer, or its failure."""
    addresses, settings = list(await client.nthreads()), node_settings(cluster)

    async def ask(address: str) -> Any:
        answer = client.run(function, settings, workers=[address])
        return (await asyncio.wait_for(answer, seconds_of(cluster)))[address]

    return dict(zip(addresses, await asyncio.gather(*map(ask, addresses), return_exceptions=True), strict=True))


async def describe(client: Any, cluster: Note) -> Note:
    nodes = [
        {"name": address, "error": str(facts) or "it does not answer"} if isinstance(facts, Exception) else facts
        for address, facts in (await ask_each(client, cluster, node.describe)).items()
    ]
    return {"kind": cluster["kind"], "address": cluster["address"], "nodes": sorted(nodes, key=lambda n: n["name"])}


async def status(cluster: Note, channel: Channel) -> None:
    client = await connect(cluster)
    description = await describe(client, cluster)
    await client.close()
    channel.send(description)


async def stop(cluster: Note, channel: Channel) -> None:
    """The disks are free when it answers. A site's scheduler and workers go on."""
    try:
        client = await connect(cluster)
        await ask_each(client, cluster, node.close)
        await (client.close() if cluster["kind"] == "site" else client.shutdown())
    except UnavailableError as problem:
        print(f"orthant: warning: {problem}, so nothing was stopped; the cluster is forgotten", file=sys.stderr)
    shutil.rmtree(folder_of(cluster), ignore_errors=True)
    channel.send({})
