"""Time and private memory of a build and of queries, on one file of simulated events and on many copies of it."""

import tempfile
from pathlib import Path

from measure import QUERIES, best_timing, event_arguments, watch
from simulate import events_file


def measure(args, source, copies):
    """Seconds, CPU seconds and bytes, by job."""
    threads = ["--threads", str(args.threads)]
    with tempfile.TemporaryDirectory(dir=args.folder) as scratch:
        dataset = Path(scratch) / "events.ort"
        figures = {"build": watch([args.orthant, "build", dataset, *[source] * copies, "--repeat", *threads], 0.02)}
        for name in args.queries:
            script = QUERIES / f"{name}.py"
            *_, peak = watch([args.orthant, "query", dataset, script, *threads], 0.002)
            best = best_timing(args.orthant, dataset, script, args.threads, args.repeat)
            figures[name] = best.seconds, best.cpu_seconds, peak
    return figures


def main():
    parser = event_arguments(__doc__, repeat=3)
    parser.add_argument("--copies", type=int, default=10)
    parser.add_argument("--queries", nargs="+", default=["cutflow", "leading", "trijet"])
    args = parser.parse_args()

    source = events_file(args.folder, args.events)
    small, large = measure(args, source, 1), measure(args, source, args.copies)
    print("| Job | Million events | Seconds | CPU seconds | Private MB |\n|---|--:|--:|--:|--:|")
    for job in small:
        for copies, (seconds, cpu, peak) in [(1, small[job]), (args.copies, large[job])]:
            print(f"| `{job}` | {args.events * copies / 1e6:g} | {seconds:.3f} | {cpu:.2f} | {peak / 1e6:.0f} |")


if __name__ == "__main__":
    main()
