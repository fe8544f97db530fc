"""How much a query on one column reads, after one build and after many appends of the same file."""

import argparse
import json
import statistics
import subprocess
import sys
import time
from pathlib import Path

from measure import size_on_disk

ALLOWANCE = 128_000  # bytes beyond the column's chunks


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("dataset", type=Path, help="a new directory")
    parser.add_argument("file", type=Path, help="a wide event file, such as a NanoAOD")
    parser.add_argument("--columns", nargs="+", default=["MET_pt", "Jet_pt"])
    parser.add_argument("--appends", type=int, default=100)
    parser.add_argument("--orthant", default="orthant")
    args = parser.parse_args()

    def orthant(command, *words):
        return subprocess.check_output([args.orthant, command, args.dataset, *words])

    def report():
        info = json.loads(orthant("info", "--json"))
        on_disk = size_on_disk(args.dataset)
        print(f"version {info['version']}: {info['rows']} events, {info['bytes']} B of chunks, {on_disk} B on disk")
        chunks = {column["name"]: column["bytes"] for column in info["columns"]}
        extras = []
        for name in args.columns:
            scan = json.loads(orthant("query", "-e", f"hist('h', row[{name!r}], (100, 0, 200))", "--json"))["scan"]
            extras.append(scan["bytes_read"] - chunks[name])
            print(f"  {name}: read {scan['bytes_read']} B, of which {extras[-1]} B are not its chunks")
        return max(extras)

    orthant("build", args.file)
    first = report()
    seconds = []
    for _ in range(args.appends):
        start = time.perf_counter()
        orthant("build", args.file, "--append", "--repeat")
        seconds.append(time.perf_counter() - start)
    last = report()
    if seconds:
        print(f"median append: {statistics.median(seconds):.2f} s")
    if max(first, last) > ALLOWANCE:
        sys.exit(f"more than {ALLOWANCE} B beyond a column's chunks")


if __name__ == "__main__":
    main()
