"""How disk and time grow with the number of small appends, without gc. It fails if ten times as many cost over 12.

Each case makes its appends in this process, so that starting a command hides none of the growth. It writes
under TMPDIR.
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

import orthant
from measure import size_on_disk

MOST_RATIO = 12
PAIRS = [(10, 100), (20, 200), (100, 1000)]
BRIEF_APPENDS = 100  # for each pair, in as many datasets as that takes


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


def append(case, dataset, number, clock):
    """The seconds that it takes."""
    source = case.source(dataset.parent, number)
    abstracts = {"a": case.abstract} if case.abstract and not number else None
    start = clock()
    orthant.build(dataset, source, append=True, abstracts=abstracts)
    return clock() - start


def measure(case, folder, clock):
    """The ratios of disk and time for each of PAIRS, and the seconds of each append.

    The few appends of a pair are timed in between its many, so that both meet the same load on the machine.
    """
    append(case, folder / "warm", 0, clock)
    seconds, sizes, brief = [], {}, {pair: [] for pair in PAIRS if pair[1] <= case.appends}
    for number in range(case.appends):
        seconds.append(append(case, folder / "dataset", number, clock))
        if any(len(seconds) in pair for pair in brief):
            sizes[len(seconds)] = size_on_disk(folder / "dataset")
        for (few, many), times in brief.items():
            if number < many and number % (many // BRIEF_APPENDS) == 0:
                times.append(append(case, folder / f"{few}-{len(times) // few}", len(times) % few, clock))
    ratios = [
        (sizes[many] / sizes[few], sum(seconds[:many]) / (few * statistics.mean(times)))
        for (few, many), times in brief.items()
    ]
    return ratios, seconds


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
            ratios, seconds = measure(case, Path(folder), time.process_time if args.cpu else time.perf_counter)
            size, scan = size_on_disk(Path(folder, "dataset")), query_seconds(Path(folder, "dataset"), case.query)
        worst = max([worst, *map(max, ratios)])
        line = "".join(f"{disk:8.1f}{spent:6.1f}" for disk, spent in ratios).ljust(14 * len(PAIRS))
        each = statistics.median(seconds)
        print(f"{name:26}{line}{size / 1e6:8.2f} MB{each * 1e3:8.1f} ms{scan * 1e3:6.1f} ms", flush=True)
    if worst > MOST_RATIO:
        sys.exit(f"ten times the appends cost {worst:.1f} times as much")


if __name__ == "__main__":
    main()
