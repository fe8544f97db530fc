"""How a cluster's processes find and trust one another. Its secrets lie in a folder that only the owner can read."""

import logging
import os
import secrets
import socket
from pathlib import Path
from typing import Any

import dask
from distributed import Client, Security
from distributed.comm import get_address_host, parse_address, parse_host_port
from distributed.utils import get_ip, get_ip_interface

from .. import __version__
from ..errors import Error, UsageError
from ..messages import Note
from .channel import UnavailableError

# Dask serves some pages whatever it is told. Without routes, and on loopback, they show nothing to anyone.
NO_PAGES: dict[str, Any] = {"dashboard": False, "dashboard_address": "127.0.0.1:0"}


def seconds_of(cluster: Note) -> float:
    return float(cluster["timeout"] / 1000)


def configure(cluster: Note) -> None:
    logging.getLogger("distributed").setLevel(logging.WARNING)
    dask.config.set(
        {
            "distributed.admin.system-monitor.interval": "10s",
            "distributed.admin.tick.interval": "1s",
            "distributed.comm.timeouts.connect": seconds_of(cluster),
            "distributed.scheduler.http.routes": [],
            "distributed.scheduler.work-stealing": False,
            "distributed.scheduler.worker-ttl": seconds_of(cluster),
            "distributed.worker.http.routes": [],
            "distributed.worker.profile.enabled": False,
        }
    )


def host_of(cluster: Note) -> str:
    """The one address on which this machine listens."""
    if cluster.get("interface"):
        try:
            return str(get_ip_interface(cluster["interface"]))
        except ValueError as problem:
            raise UsageError(f"--interface: {problem}") from None
    if "address" in cluster:  # a node's own name may stand for its loopback
        return str(get_ip(get_address_host(cluster["address"])))
    return "127.0.0.1" if cluster["kind"] == "local" else socket.gethostbyname(socket.gethostname())


def folder_of(cluster: Note) -> Path:
    return Path(os.environ.get("XDG_STATE_HOME") or Path.home() / ".local/state", "orthant", cluster["id"])


def make_secrets(cluster: Note) -> None:
    folder = folder_of(cluster)
    folder.mkdir(0o700, parents=True)
    (folder / "token").write_text(secrets.token_hex(32))
    if cluster["kind"] != "site":
        made: Any = Security.temporary()
        (folder / "certificate.pem").write_text(made.tls_ca_file)
        (folder / "key.pem").write_text(made.tls_client_key)


def token_of(cluster: Note) -> str:
    try:
        return (folder_of(cluster) / "token").read_text()
    except OSError as problem:
        raise Error(
            f"the cluster admits only its owner, whose keys are in '{folder_of(cluster)}': {problem.strerror}"
        ) from None


def security_of(cluster: Note) -> Security:
    """A site's cluster has what Dask's own configuration says."""
    if cluster["kind"] == "site":
        return Security()
    token_of(cluster)
    certificate, key = (str(folder_of(cluster) / name) for name in ("certificate.pem", "key.pem"))
    roles = ("client", "scheduler", "worker")
    files = {f"tls_{role}_cert": certificate for role in roles} | {f"tls_{role}_key": key for role in roles}
    return Security(require_encryption=True, tls_ca_file=certificate, **files)


def node_settings(cluster: Note) -> Note:
    return {key: cluster[key] for key in ("id", "cache", "cache_size")} | {
        "token": token_of(cluster),
        "release": __version__,
    }


def silent_scheduler(cluster: Note, problem: BaseException) -> UnavailableError:
    return UnavailableError(f"the scheduler at {cluster['address']} does not answer ({problem or 'timed out'})")


async def connect(cluster: Note) -> Any:
    configure(cluster)
    logging.disable(logging.CRITICAL)  # the engine tells the user what matters
    try:
        # Dask would go on trying until the timeout.
        scheme, place = parse_address(cluster["address"])
        if scheme in ("tcp", "tls"):
            socket.create_connection(parse_host_port(place), seconds_of(cluster)).close()
    except ValueError as problem:
        raise UsageError(f"--scheduler takes an address such as tcp://HOST:PORT: {problem}") from None
    except OSError as problem:
        raise silent_scheduler(cluster, problem) from None
    try:
        return await Client(
            cluster["address"], asynchronous=True, security=security_of(cluster), timeout=seconds_of(cluster)
        )
    except (OSError, RuntimeError, ValueError) as problem:
        raise Error(f"cannot use the scheduler at {cluster['address']}: {problem}") from None
