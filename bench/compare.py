"""Time blr beside its peers, and print the ratios of their times to ours as a Markdown table."""

from __future__ import annotations

import argparse
import re

from jobs import JOBS, Job
from timing import Go


def show(seconds: float) -> str:
    scale, unit = (1e6, "µs") if seconds < 1e-3 else (1e3, "ms") if seconds < 1 else (1, "s")
    return f"{seconds * scale:.3g} {unit}"


def describe(job: Job) -> str:
    return f"{job.name} {job.size} {job.peer_name}"


def measure(job: Job, peak: float) -> list[str]:
    # The peer goes first, since it may write data for our side to read.
    theirs = job.peer.seconds()
    ours, rate = job.ours.seconds(), job.ours.gigaflops()
    return [
        job.name,
        " × ".join(f"{int(side):,}" for side in job.size.split("x")),
        show(ours),
        f"{rate / peak:.0%}" if rate else "",
        job.peer_name,
        show(theirs),
        f"{theirs / ours:.3g}",
        f"{job.target:.3g}" + ("" if theirs / ours >= job.target else " **missed**"),
    ]


def main() -> None:
    parser = argparse.ArgumentParser(prog="bench/run", description=__doc__)
    parser.add_argument(
        "pattern", nargs="*", help="keep the jobs that match any of these, such as lme4 or '^Fit '"
    )
    parser.add_argument("--list", action="store_true", help="name the jobs, and time nothing")
    options = parser.parse_args()
    wanted = re.compile("|".join(options.pattern), re.IGNORECASE)
    chosen = [job for job in JOBS if wanted.search(describe(job))]
    if not chosen:
        parser.error("no job matches; --list names them all")
    if options.list:
        print("\n".join(map(describe, chosen)))
        return

    peak = Go("Peak", "internal/kernel").gigaflops()
    print(f"The peak is {peak:.0f} GFLOP/s.\n")
    print("| job | size | blr | of peak | peer | its time | ratio | target |")
    print("|---" * 8 + "|")
    for job in chosen:
        print("|", " | ".join(measure(job, peak)), "|", flush=True)


if __name__ == "__main__":
    main()
