"""How disk and time grow with the number of small appends, without gc. It fails if ten times as many cost over 12.

Each case makes its appends in this process, so that starting a command hides none of the growth.
"""

import argparse
import statistics
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import netCDF4
import numpy as np
import pyarrow as pa
from measure import size_on_disk

import orthant

MOST_RATIO = 12
PAIRS = [(10, 100), (20, 200), (100, 1000)]


@dataclass
class Case:
    source: Callable  # of a folder and the append's number
    query: str
    abstract: dict | None = None
    appends: int = 1000


def events(rows):
    def source(_, number):
        random = np.random.default_rng(number)
        offsets = np.concatenate([[0], np.cumsum(random.poisson(3, rows))])
        jets = {
            name: pa.ListArray.from_arrays(offsets, random.exponential(40, offsets[-1]).astype("f4"))
            for name in ("Jet_pt", "Jet_mass")
        }
        return {
            "run": np.full(rows, number // 7),
            "event": np.arange(rows) + number * rows,
            "met": random.exponential(30, rows).astype("f4"),
            "trigger": random.random(rows) < 0.3,
        } | jets

    return source


def one_step(lats, lons):
    def source(folder, number):
        lat, lon = np.linspace(-80, 80, lats), np.arange(lons) * 360 / lons
        noise = np.random.default_rng(number).normal(0, 1, (lats, lons))
        weather = 6 * np.sin(np.radians(3 * lon) + number / 2) * np.cos(np.radians(4 * lat))[:, None]
        with netCDF4.Dataset(path := folder / f"{number}.nc", "w", format="NETCDF3_CLASSIC") as file:
            for name, values, units in [
                ("time", [number], "days since 2000-01-01"),
                ("lat", lat, "degrees_north"),
                ("lon", lon, "degrees_east"),
            ]:
                file.createDimension(name, None if name == "time" else len(values))
                file.createVariable(name, "f8", (name,)).units = units
                file[name][:] = values
            tas = 260 + 35 * np.cos(np.radians(lat))[:, None] + weather + noise
            file.createVariable("tas", "f4", ("time", "lat", "lon"))[0] = tas
        return path

    return source


JETS, MEAN = "hist('h', Jet_pt, (50, 0, 200))", "hist('h', tas, (50, 250, 310))"
INDEX, HOT, MONTHLY = {"index": "run,event,met"}, {"classify": "tas > 292"}, {"reduce": "time=month"}
CASES = {
    **{f"{rows} events": Case(events(rows), JETS) for rows in (10, 100, 1000)},
    **{f"{rows} events, --index": Case(events(rows), JETS, INDEX) for rows in (10, 100, 1000)},
    "6 x 8 map": Case(one_step(6, 8), MEAN),
    "6 x 8 map, --classify": Case(one_step(6, 8), MEAN, HOT),
    "6 x 8 map, --reduce": Case(one_step(6, 8), MEAN, MONTHLY),
    "30 x 60 map": Case(one_step(30, 60), MEAN),
    "30 x 60 map, --classify": Case(one_step(30, 60), MEAN, HOT),
    "180 x 360 map": Case(one_step(180, 360), MEAN, appends=200),
    "180 x 360 map, --classify": Case(one_step(180, 360), MEAN, HOT, 200),
    "180 x 360 map, --reduce": Case(one_step(180, 360), MEAN, MONTHLY, 200),
}


def query_seconds(location, query):
    def once():
        start = time.perf_counter()
        orthant.open(location).query(query)
        return time.perf_counter() - start

    return min(once() for _ in range(5))


def append(case, dataset, count, clock):
    """The seconds that each append takes, and the bytes on disk after each count in PAIRS."""
    seconds, sizes = [], {}
    for number in range(count):
        source = case.source(dataset.parent, number)
        abstracts = {"a": case.abstract} if case.abstract and not number else None
        start = clock()
        orthant.build(dataset, source, append=True, abstracts=abstracts)
        seconds.append(clock() - start)
        if any(len(seconds) in pair for pair in PAIRS):
            sizes[len(seconds)] = size_on_disk(dataset)
    return seconds, sizes


def measure(case, folder, clock):
    """The bytes and the seconds of each count in PAIRS. A few appends are too brief to time once, so they run thrice."""
    before, _ = append(case, folder / "before", 20, clock)
    seconds, sizes = append(case, folder / "dataset", case.appends, clock)
    after, _ = append(case, folder / "after", 20, clock)
    runs = [before, seconds, after]
    costs = {n: (size, statistics.median(sum(run[:n]) for run in runs if len(run) >= n)) for n, size in sizes.items()}
    return costs, statistics.median(seconds), query_seconds(folder / "dataset", case.query)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", default="", help="the cases with this in their names")
    parser.add_argument("--appends", type=int, default=1000, help="at most")
    parser.add_argument("--cpu", action="store_true", help="count CPU time, as suits a busy machine")
    args = parser.parse_args()
    print(f"{'':26}" + "".join(f"{f'{few} to {many}':>14}" for few, many in PAIRS))
    print(f"{'':26}" + f"{'disk':>8}{'time':>6}" * len(PAIRS) + f"{'in all':>11}{'an append':>11}{'a scan':>9}")
    worst = 0
    for name, case in CASES.items():
        if args.only not in name:
            continue
        case.appends = min(case.appends, args.appends)
        with tempfile.TemporaryDirectory() as folder:
            costs, each, scan = measure(case, Path(folder), time.process_time if args.cpu else time.perf_counter)
        line = f"{name:26}"
        for few, many in PAIRS:
            ratios = np.divide(costs[many], costs[few]) if many in costs else []
            line += "{:8.1f}{:6.1f}".format(*ratios) if many in costs else " " * 14
            worst = max([worst, *ratios])
        print(f"{line}{costs[max(costs)][0] / 1e6:8.2f} MB{each * 1e3:8.1f} ms{scan * 1e3:6.1f} ms", flush=True)
    if worst > MOST_RATIO:
        sys.exit(f"ten times the appends cost {worst:.1f} times as much")


if __name__ == "__main__":
    main()
