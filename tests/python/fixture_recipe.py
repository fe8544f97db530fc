"""What the datasets in tests/fixtures hold. The values come from arithmetic alone, so they are the same for ever.

`python tests/python/fixture_recipe.py tests/fixtures/format-N` makes those of a new format version. Those of a
released one are never made again.
"""

import itertools
import os
import shutil
import signal
import sys
import tempfile
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

import grid_inputs
from clusters import Cluster
from glacier import Glacier
from harness import run
from servers import BUCKET, Minio

ROWS, FIRST_ROWS, DAYS, FIRST_DAYS = 300, 250, 45, 37
LAT, LON = np.arange(-35.0, 40, 10), np.arange(0.0, 360, 30)
ERROR_BOUND, TRANSFORMS = 0.25, ["quantise", "dct", "wavelet", "eof", "complex-eof"]
HOT = 291
SCALE, OFFSET = np.float32(0.01), np.float32(273.15)
ARCHIVE = "fixture-tape"
JOB_QUERY = """
count("count", by=word)
stats("stats", met, weight=scale)
mean("mean", met)
fit("fit", met, run)
hist("hist", met, (5, 0, 100))
quantiles("quantiles", met, [0.5])
top("top", 3, met, event=event)
for muon in Muon:
    if muon.pt > 90: select("select", event=event, pt=muon.pt)
"""


def job_dataset(folder):
    """A journal names its dataset, and this name holds on any machine."""
    return f"s3://{BUCKET}/" + ("fixture" if folder.name == "format-1" else f"fixture-{folder.name}")


def events():
    rows = range(ROWS)
    columns = {
        "run": pa.array([100 + i // 40 for i in rows], pa.uint32()),
        "event": pa.array([i * 7919 % 1009 + 2**40 for i in rows], pa.int64()),
        "met": pa.array([i * 37 % 401 / 4 for i in rows], pa.float32()),
        "ratio": pa.array([(-1) ** i / (i + 1) for i in rows], pa.float64()),
        "vertex": pa.array([None if i % 11 == 0 else i % 5 - 2 for i in rows], pa.int8()),
        "good": pa.array([i % 3 > 0 for i in rows]),
        "word": pa.array([["", "μ", "electron"][i * i % 7 % 3] for i in rows]),
        "Muon_pt": pa.array([[(i * 13 + j * 29) % 199 / 2 for j in range(i % 4)] for i in rows]),
        "hits": pa.array([[list(range(j)) for j in range(i % 3)] for i in rows], pa.list_(pa.list_(pa.int16()))),
    }
    return pa.table(columns)


def temperatures(days=DAYS):
    day, y, x = np.indices((days, len(LAT), len(LON)))
    values = 280 + abs(day % 20 - 10) / 2 + y * (7 - y) / 3 + abs(x - 6) * 0.6 + (day * 31 + y * 17 + x * 7) % 13 / 50
    return np.where((y == 2) & (x < 3), np.nan, values).astype("f4")


def make_events(out, work):
    for name, part in {"first": events()[:FIRST_ROWS], "rest": events()[FIRST_ROWS:]}.items():
        pq.write_table(part, work / f"{name}.parquet")
    run("build", out, "first.parquet", "--leaf-size", 4)
    run("abstract", out, "tags", "--index", "run,event,word")
    run("build", out, "rest.parquet", "--append")
    run("define", out, "twice", "-e", "2 * met")


def write_days(path, first, end):
    variables = {
        "time": (("time",), np.arange(first, end) + 0.0, {"units": "days since 2000-01-01", "calendar": "360_day"}),
        "lat": (("lat",), LAT, {"units": "degrees_north"}),
        "lon": (("lon",), LON, {"units": "degrees_east"}),
        "tas": (grid_inputs.CUBE, temperatures(end)[first:], {"units": "K"}),
    }
    return grid_inputs.write(path, variables)


def make_grid(out, work):
    write_days(work / "first.nc", 0, FIRST_DAYS)
    write_days(work / "rest.nc", FIRST_DAYS, DAYS)
    run("build", out, "first.nc", "--leaf-shape", "time=16,lat=8,lon=6")
    run("build", out, "rest.nc", "--append")
    run("abstract", out, "monthly", "--reduce", "time=month")
    run("abstract", out, "levels", "--pyramid", "--levels", 2)
    run("abstract", out, "hot", "--classify", f"tas > {HOT}")
    for transform in TRANSFORMS:
        run("abstract", out, transform, "--error-bound", f"tas={ERROR_BOUND}", "--transform", transform)


def make_patched(events_out, grid_out, work):
    """Small appends leave patches to patches. Only the last versions are kept, for the size."""
    for first, end in itertools.pairwise([0, *range(ROWS - 20, ROWS + 1, 5)]):
        pq.write_table(events()[first:end], work / f"{first}.parquet")
        run("build", events_out, f"{first}.parquet", "--append")
    for first, end in itertools.pairwise([0, *range(DAYS - 4, DAYS + 1)]):
        options = (
            [] if first else ["--leaf-shape", "time=64,lat=8,lon=6", "--abstract", "hot", "--classify", f"tas > {HOT}"]
        )
        run("build", grid_out, write_days(work / f"{first}.nc", first, end).name, "--append", *options)
    for out in (events_out, grid_out):
        run("gc", out, "--keep", 1, "--grace", 0)


def packed_numbers():
    return (np.arange(600).reshape(20, 30) * 7 % 1001 - 500).astype("i2")


def make_packed(out, work):
    """They unpack in float32, which has a form of field of its own."""
    scaling = {"scale_factor": SCALE, "add_offset": OFFSET}
    run("build", out, grid_inputs.write(work / "packed.nc", {"tas": (("y", "x"), packed_numbers(), scaling)}).name)


def make_archived(out, tape, dataset, minio):
    """`tape` gets the packs that the dataset expects in ARCHIVE."""
    run("subset", dataset, out, "--columns", "met")
    shutil.copytree(out, tape, ignore=lambda _, names: [name for name in names if not name.endswith(".pack")])
    with Glacier(minio.port) as glacier:
        run("archive", out, f"s3://{BUCKET}/{ARCHIVE}", env=minio.env | {"AWS_ENDPOINT_URL": glacier.url})


def make_journal(out, dataset, work, minio):
    """Of a job that is pending, with some of its tasks committed."""
    with Cluster(work, env=minio.env) as cluster:
        cluster.run("copy", dataset, job_dataset(out.parent))
        cluster.start("--local", 1, "--threads", 1, "--cache", work / "disk", "--cache-size", "64M", "--task-size", 8)
        process, job = cluster.begin_and_hold(job_dataset(out.parent), JOB_QUERY, "--set", "scale=0.5")
        process.send_signal(signal.SIGINT)
        process.send_signal(signal.SIGCONT)
        cluster.finish(process, 1)
        out.mkdir()
        for blob in cluster.state.glob(f"{job}.*"):
            shutil.copy(blob, out)


def main(out):
    out.mkdir(parents=True)
    with tempfile.TemporaryDirectory() as work:
        os.chdir(work)
        make_events(out / "events", Path(work))
        make_grid(out / "grid", Path(work))
        make_patched(out / "patched-events", out / "patched-grid", Path(work))
        make_packed(out / "packed", Path(work))
        with Minio(Path(work)) as minio:
            make_journal(out / "journal", out / "events", Path(work), minio)
            make_archived(out / "archived", out / "tape", out / "events", minio)
        run("subset", out / "events", f"sqlite:{out}/store.sqlite/runs", "--columns", "run")
    for leftover in out.glob("*/.*"):
        leftover.unlink()


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve())
