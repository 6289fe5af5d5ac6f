"""Time blr beside scikit-learn and plain gonum, and print the ratios as a Markdown table.

Run it through bench/run, which installs scikit-learn. An argument keeps only the jobs whose
names contain it. Each figure is the best of three means, and the two sides run in turn.
"""

from __future__ import annotations

import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.linear_model import ARDRegression, BayesianRidge, Ridge, RidgeCV

ROOT = Path(__file__).resolve().parent.parent
SECONDS = 1

Array = Any
Prepare = Callable[[Array, Array], Callable[[], object]]


def fit(make: Callable[[], Any]) -> Prepare:
    return lambda x, y: lambda: make().fit(x, y)


def predict(rows: slice) -> Prepare:
    def prepare(x: Array, y: Array) -> Callable[[], object]:
        return partial(BayesianRidge().fit(x, y).predict, x[rows], return_std=True)

    return prepare


def fit_sparse(x: Array, _: Array) -> Callable[[], object]:
    noise = 0.5 * np.random.default_rng(2).standard_normal(len(x))
    return fit(ARDRegression)(x, x[:, :10] @ (1 + 0.2 * np.arange(10)) + noise)


PYTHON_PEERS: dict[str, Prepare] = {
    "Ridge": fit(lambda: Ridge(solver="cholesky")),
    "RidgeCV": fit(lambda: RidgeCV(alphas=[1.0])),
    "BayesianRidge": fit(BayesianRidge),
    "BayesianRidge.predict": predict(slice(None)),
    "BayesianRidge.predict, one row": predict(slice(1)),
    "ARDRegression": fit_sparse,
}


@dataclass(frozen=True)
class Job:
    """A Go benchmark, its peer (in Python, or another benchmark) and each size's target ratio."""

    benchmark: str
    peer: str
    targets: dict[str, float]


TALL = ["100x10", "10000x50", "1000000x20", "100000x200", "20000x1000"]
WIDE = ["100x2000", "500x20000"]
SQUARE = "2000x2000"
JOBS = [
    Job("Fit", "PlainGonum", {"100x10": 1.5}),
    Job("Fit", "Ridge", dict(zip([*TALL, SQUARE, *WIDE], [2, 3, 5, 2.5, 1.3, 1.5, 2, 1.3]))),
    Job("Default", "RidgeCV", dict(zip(TALL + WIDE, [30, 4, 8, 4, 2.5, 2, 1.2]))),
    Job("Default", "BayesianRidge", {SQUARE: 3}),
    Job("LeaveOneOut", "RidgeCV", dict.fromkeys(TALL, 2.0) | dict.fromkeys(WIDE, 1.0)),
    Job("PredictRows", "BayesianRidge.predict", {"100000x200": 3, "20000x1000": 2}),
    Job("Predict", "BayesianRidge.predict, one row", {"10000x50": 100}),
    Job("Relevance", "ARDRegression", {"2000x500": 5, "200x2000": 5}),
    Job("Stream", "GonumStream", dict.fromkeys(["16", "64", "256"], 4)),
    Job("AddRows", "Fit", dict.fromkeys(TALL, 1 / 1.5)),
    Job("HardFit", "Fit", dict.fromkeys([*TALL, SQUARE, *WIDE], 1 / 15)),
]


def run_go(command: list[str]) -> tuple[float, float]:
    """Return a benchmark's least time in seconds, and its greatest GFLOP/s if it reports any."""
    flags = ["-test.run=^$", "-test.count=3", f"-test.benchtime={SECONDS}s"]
    out = subprocess.check_output(command + flags, cwd=ROOT, text=True)
    times, rates = re.findall(r"([\d.]+) ns/op", out), re.findall(r"([\d.]+) GFLOP/s", out)
    return min(map(float, times)) / 1e9, max(map(float, rates), default=0)


def time_python(prepare: Prepare, size: str) -> float:
    n, p = map(int, size.split("x"))
    rng = np.random.default_rng(1)
    x = rng.standard_normal((n, p))
    call = prepare(x, 3 + x @ rng.standard_normal(p) * np.sqrt(2 / p) + rng.standard_normal(n))
    means = []
    for _ in range(3):
        start, calls = time.perf_counter(), 0
        while time.perf_counter() - start < SECONDS:
            call()
            calls += 1
        means.append((time.perf_counter() - start) / calls)
    time.sleep(0.3)  # OpenBLAS's threads spin for a while after their last job
    return min(means)


def show(seconds: float) -> str:
    scale, unit = (1e6, "µs") if seconds < 1e-3 else (1e3, "ms") if seconds < 1 else (1, "s")
    return f"{seconds * scale:.3g} {unit}"


def compare(binary: str, peak: float, job: Job, size: str) -> list[str]:
    def bench(name: str) -> tuple[float, float]:
        return run_go([binary, f"-test.bench=^Benchmark{name}$/^{size}$"])

    ours, rate = bench(job.benchmark)
    peer = PYTHON_PEERS.get(job.peer)
    theirs = time_python(peer, size) if peer else bench(job.peer)[0]
    ratio, target = theirs / ours, job.targets[size]
    return [
        job.benchmark,
        size.replace("x", " × "),
        show(ours),
        f"{rate / peak:.0%}" if rate else "",
        job.peer,
        show(theirs),
        f"{ratio:.3g}",
        f"{round(target, 3):g}" + ("" if ratio >= target else " **missed**"),
    ]


def main() -> None:
    wanted = sys.argv[1] if len(sys.argv) > 1 else ""
    _, peak = run_go(["go", "test", "./internal/kernel", "-test.bench=Peak"])
    print(f"The peak is {peak:.0f} GFLOP/s.\n")
    print("| job | size | blr | of peak | peer | its time | ratio | target |")
    print("|---" * 8 + "|")
    with tempfile.TemporaryDirectory() as folder:
        binary = str(Path(folder) / "blr.test")
        subprocess.run(["go", "test", "-c", "-o", binary], cwd=ROOT, check=True)
        for job in (job for job in JOBS if wanted in job.benchmark):
            for size in job.targets:
                print("|", " | ".join(compare(binary, peak, job, size)), "|", flush=True)


if __name__ == "__main__":
    main()
