"""The process that a started cluster leaves behind: Dask's scheduler, and a launcher for each worker."""

import asyncio
import contextlib
import json
import logging
import os
import re
import secrets
import shutil
import signal
import sys
import time
from typing import Any

from distributed import Scheduler

from ..environment import require
from ..errors import Error
from ..messages import Note
from . import access
from .channel import Channel
from .control import describe

PATIENCE_SECONDS = 60  # for workers at the start; those that Slurm has queued join later
LONGEST_PAUSE_SECONDS = 60
# Of Slurm's variables, those that the user sets and no job does.
SLURM_SETTINGS = ("CONF", "CONF_SERVER", "JWT", "CLUSTERS")


def worker_command(cluster: Note) -> list[str]:
    command = [sys.executable, "-P", "-m", "orthant.cluster.worker", json.dumps(cluster)]
    if cluster["kind"] == "local":
        return command
    options = ["--job-name=orthant", "--nodes=1", "--ntasks=1", "--exclusive"]
    if not any(re.match(r"--mem($|=|-per-)", option) for option in cluster["slurm_options"]):
        options.append("--mem=0")  # a whole node does not come with all its memory
    # srun's own --exclusive would hold the whole node and give the worker one core of it.
    step = ["srun", "--ntasks=1", "--cpu-bind=none", "--export=ALL"]
    return ["salloc", *options, *cluster["slurm_options"], *step, *command]


def worker_environment(cluster: Note) -> dict[str, str]:
    """Within a Slurm job, srun would take that job's sizes for its own options."""
    is_within = cluster["kind"] == "slurm" and "SLURM_JOB_ID" in os.environ
    return {
        name: value
        for name, value in os.environ.items()
        if not (is_within and name.startswith("SLURM_")) or name.removeprefix("SLURM_") in SLURM_SETTINGS
    }


async def keep_a_worker(cluster: Note, is_kept: asyncio.Event) -> None:
    """Slurm ends a job whose node dies or whose time is up, and then another is asked for."""
    pause = 1
    while True:
        start = time.monotonic()
        child = await asyncio.create_subprocess_exec(*worker_command(cluster), env=worker_environment(cluster))
        try:
            await child.wait()
        finally:
            with contextlib.suppress(ProcessLookupError):
                child.terminate()
            await child.wait()
        if not is_kept.is_set():
            last_lines = (access.folder_of(cluster) / "log").read_text(errors="replace").strip().splitlines()[-3:]
            if cluster["kind"] == "slurm" and "//127." in cluster["address"]:
                last_lines.append("hint: nodes cannot reach a scheduler on loopback; give --interface")
            raise Error("a worker could not start: " + "\n".join(last_lines))
        pause = 1 if time.monotonic() - start > 10 else min(2 * pause, LONGEST_PAUSE_SECONDS)
        await asyncio.sleep(pause)


async def is_recorded(cluster: Note, channel: Channel) -> bool:
    """Whether the engine has put the record in STATE. It is then told of the nodes."""
    client = await access.connect(cluster)
    description = await describe(client, cluster)
    await client.close()
    for node in description["nodes"]:
        if "error" in node:
            raise Error(f"the worker {node['name']} cannot be a node: {node['error']}")
    channel.send(cluster)
    if not await channel.receive():
        return False
    channel.send(description)
    return True


async def lead(cluster: Note, channel: Channel, scheduler: Any, is_kept: asyncio.Event) -> None:
    end = time.monotonic() + PATIENCE_SECONDS
    while len(scheduler.workers) < cluster["workers"] and time.monotonic() < end:
        if channel.is_abandoned:
            return
        await asyncio.sleep(0.05)
    is_kept.set()
    if await is_recorded(cluster, channel):
        logging.disable(logging.NOTSET)  # the log should tell of lost workers
        await scheduler.finished()


async def run_own_cluster(cluster: Note, channel: Channel) -> None:
    log = os.open(access.folder_of(cluster) / "log", os.O_WRONLY | os.O_CREAT | os.O_APPEND, 0o600)
    os.dup2(log, 1)
    os.dup2(log, 2)
    access.configure(cluster)
    scheduler = await Scheduler(
        host=access.host_of(cluster), port=0, protocol="tls", security=access.security_of(cluster), **access.NO_PAGES
    )
    cluster |= {"address": scheduler.address, "process": os.getpid()}
    is_kept = asyncio.Event()
    parts = [asyncio.create_task(keep_a_worker(cluster, is_kept)) for _ in range(cluster["workers"])]
    parts.append(asyncio.create_task(lead(cluster, channel, scheduler, is_kept)))
    for ending in (signal.SIGTERM, signal.SIGHUP):
        asyncio.get_running_loop().add_signal_handler(ending, parts[-1].cancel)
    ended, _ = await asyncio.wait(parts, return_when=asyncio.FIRST_COMPLETED)
    for part in parts:
        part.cancel()
    await asyncio.gather(*parts, return_exceptions=True)
    for part in ended:
        if not part.cancelled():
            part.result()


async def start(cluster: Note, channel: Channel) -> None:
    cluster["id"] = secrets.token_hex(8)
    if not cluster["cache"].startswith(("$", "~")):  # those are for each node to expand
        cluster["cache"] = os.path.abspath(cluster["cache"])
    if cluster["kind"] != "site":
        require("cryptography")  # for its certificate
    access.make_secrets(cluster)
    is_in_use = False
    try:
        if cluster["kind"] == "site":
            is_in_use = await is_recorded(cluster, channel)
        else:
            await run_own_cluster(cluster, channel)
    finally:
        if not is_in_use:
            shutil.rmtree(access.folder_of(cluster), ignore_errors=True)
