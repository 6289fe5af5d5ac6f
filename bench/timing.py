"""Ways to time one side of a job. Each gives the best of a few means, in seconds."""

from __future__ import annotations

import os
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
REPEATS = 3
# Each mean covers at least this long, which keeps the whole table near five minutes.
MEAN_SECONDS = 0.25
# A peer is not run again once it has taken this long, by when its warming up no longer matters.
ENOUGH_SECONDS = 6
# OpenBLAS's threads spin for a while after their last job, and would slow the next one.
SPIN_SECONDS = 0.2

SCRATCH = tempfile.TemporaryDirectory()
RATINGS = Path(SCRATCH.name) / "ratings.csv"


@cache
def test_binary(package: str) -> Path:
    binary = Path(SCRATCH.name) / f"{(ROOT / package).name}.test"
    subprocess.run(["go", "test", "-c", "-o", binary], cwd=ROOT / package, check=True)
    return binary


@cache
def run_benchmark(package: str, name: str) -> str:
    pattern = "/".join(f"^{part}$" for part in f"Benchmark{name}".split("/"))
    flags = ["run=^$", f"bench={pattern}", f"count={REPEATS}", f"benchtime={MEAN_SECONDS}s"]
    command = [str(test_binary(package))] + [f"-test.{flag}" for flag in flags]
    env = os.environ | {"BLR_RATINGS": str(RATINGS)}
    done = subprocess.run(
        command, cwd=ROOT / package, env=env, capture_output=True, text=True, check=False
    )
    if done.returncode != 0 or "ns/op" not in done.stdout:
        sys.exit(f"Benchmark{name} gave no time:\n{done.stdout}{done.stderr}")
    return done.stdout


@dataclass(frozen=True)
class Go:
    """A Go benchmark, named without its prefix. It runs once, however many rows show it."""

    name: str
    package: str = "."

    def figures(self, unit: str) -> list[float]:
        output = run_benchmark(self.package, self.name)
        return [float(figure) for figure in re.findall(rf"([\d.]+) {unit}", output)]

    def seconds(self) -> float:
        return min(self.figures("ns/op")) / 1e9

    def gigaflops(self) -> float:
        """Return the rate of arithmetic, or zero if the benchmark reports none."""
        return max(self.figures("GFLOP/s"), default=0)


@dataclass(frozen=True)
class Python:
    """A function that makes data of the given size, and returns the call to time."""

    prepare: Callable[..., Callable[[], object]]
    size: str

    def seconds(self) -> float:
        call = self.prepare(*map(int, self.size.split("x")))
        means = []
        for _ in range(REPEATS):
            start, calls = time.perf_counter(), 0
            while time.perf_counter() - start < MEAN_SECONDS:
                call()
                calls += 1
            means.append((time.perf_counter() - start) / calls)
        time.sleep(SPIN_SECONDS)
        return min(means)


@dataclass(frozen=True)
class R:
    """A job in peers.R, which times itself so that starting R is left out."""

    job: str
    size: str

    def seconds(self) -> float:
        rscript, script = Path(sys.executable).with_name("Rscript"), ROOT / "bench" / "peers.R"
        arguments = [self.job, self.size, REPEATS, MEAN_SECONDS, ENOUGH_SECONDS, RATINGS]
        return float(subprocess.check_output([rscript, script, *map(str, arguments)], text=True))
