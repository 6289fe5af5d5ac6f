"""The jobs, each with its peer and the least ratio of the peer's time to ours that we aim for."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

import peers
from timing import Go, Python, R

Timer = Go | Python | R


@dataclass(frozen=True)
class Job:
    name: str
    size: str
    ours: Go
    peer_name: str
    peer: Timer
    target: float


@dataclass(frozen=True)
class Peer:
    name: str
    at: Callable[[str], Timer]


def python(name: str, prepare: Callable[..., peers.Call]) -> Peer:
    return Peer(name, lambda size: Python(prepare, size))


def r(name: str, job: str) -> Peer:
    return Peer(name, lambda size: R(job, size))


def go(name: str, benchmark: str, package: str = ".") -> Peer:
    """Return a Go benchmark, whose name has {} in place of the size."""
    return Peer(name, lambda size: Go(benchmark.format(size), package))


def jobs(
    name: str, benchmark: str, peer: Peer, targets: dict[str, float], package: str = "."
) -> list[Job]:
    return [
        Job(name, size, Go(benchmark.format(size), package), peer.name, peer.at(size), target)
        for size, target in targets.items()
    ]


def each(sizes: list[str], *targets: float) -> dict[str, float]:
    """Pair the sizes with their targets, or all with the same one."""
    return dict(zip(sizes, targets * (len(sizes) // len(targets)), strict=True))


TINY, SQUARE = "100x10", "2000x2000"
TALL = ["10000x50", "1000000x20", "100000x200", "20000x1000"]
WIDE = ["100x2000", "500x20000"]
LARGE = [*TALL, SQUARE, *WIDE]
STREAMS = ["12", "64", "256"]
RESPONSES = ["5000x200x1000", "200x5000x200"]

OPENBLAS = python("bare OpenBLAS", peers.openblas)
RIDGE = python("Ridge", peers.ridge)
RIDGE_CV = python("RidgeCV", peers.ridge_cv)
RIDGE_CV_17 = python("RidgeCV, 17 alphas", peers.ridge_cv_per_target)
SPARSE_RIDGE = python("Ridge", peers.sparse_ridge)
BAYESIAN_RIDGE = python("BayesianRidge", peers.bayesian_ridge)
PREDICT_ROWS = python("BayesianRidge.predict", peers.predict_rows)
PREDICT_ONE = python("BayesianRidge.predict", peers.predict_one)
ARD = python("ARDRegression", peers.ard)
GLSAR = python("statsmodels GLSAR", peers.glsar)

FIT = go("our Fit", "Fit/{}")
PLAIN_STREAM = go("our plain stream", "JobStream/plain/{}")
ADD_ROWS = go("our AddRows", "Summarize/AddRows/{}", "blrbeam")
SCALE_NONE = go("our TuneScale", "JobStandOut/none/TuneScale/{}")
SCALE_TEN = go("our TuneScale", "JobStandOut/ten/TuneScale/{}")
STAND_OUT = ["10000x50", "20000x1000"]

# fmt: off
JOBS = [
    *jobs("Fit", "Fit/{}", OPENBLAS, each(LARGE, 3, 3.5, 2.5, 1.45, 1.55, 2, 1.5)),
    *jobs("Fit", "Fit/{}", go("plain gonum", "PlainGonum/{}"), {TINY: 1.5}),
    *jobs("Fit", "Fit/{}", RIDGE, each([TINY, *LARGE], 2, 3, 5, 2.5, 1.3, 1.5, 2, 1.3)),
    *jobs("Default", "Default/{}", RIDGE_CV, each([TINY, *TALL, *WIDE], 30, 4, 8, 4, 2.5, 2, 1.2)),
    *jobs("Default", "Default/{}", BAYESIAN_RIDGE, {SQUARE: 3}),
    *jobs("Default", "Default/{}", FIT, {SQUARE: 1 / 3.5}),
    *jobs("Default, none stand out", "JobStandOut/none/Default/{}", SCALE_NONE, each(STAND_OUT, 1 / 1.1)),
    *jobs("Default, ten stand out", "JobStandOut/ten/Default/{}", SCALE_TEN, each(STAND_OUT, 1 / 2)),
    *jobs("Relevance", "Relevance/{}", ARD, {"2000x500": 5, "200x2000": 5}),
    *jobs("LeaveOneOut", "LeaveOneOut/{}", RIDGE_CV, each([TINY, *TALL], 2) | each(WIDE, 1)),
    *jobs("PredictRows", "PredictRows/{}", PREDICT_ROWS, {"100000x200": 3, "20000x1000": 2}),
    *jobs("Predict", "Predict/{}", PREDICT_ONE, {"10000x50": 100}),
    *jobs("AddRows", "AddRows/{}", FIT, each([TINY, *TALL], 1 / 1.5)),
    *jobs("HardFit", "HardFit/{}", FIT, each([TINY, *LARGE], 1 / 15)),
    *jobs("Directions", "JobDirections/Directions/{}", go("our Fit", "JobDirections/Fit/{}"), {"3000x512": 1 / 8}),
    *jobs("Stream", "JobStream/plain/{}", go("plain gonum", "JobStream/gonum/{}"), each(STREAMS, 4)),
    *jobs("Stream, tuned", "JobStream/Default/{}", PLAIN_STREAM, each(STREAMS[:2], 1 / 2)),
    *jobs("Stream, full window", "JobStream/window/{}", PLAIN_STREAM, each(STREAMS[:2], 1 / 4)),
    *jobs("Beam", "Summarize/Combiner/{}", ADD_ROWS, each(["20", "200", "1000"], 1 / 3), "blrbeam"),
    *jobs("Course ratings", "JobRatings", r("lme4", "ratings"), {"73421": 15}),
    *jobs("Groups", "JobGroups/{}", r("lme4", "groups"), {"1000000x100000": 20}),
    *jobs("Groups with slopes", "JobSlopes/{}", r("lme4", "slopes"), {"1000000x100000": 20}),
    *jobs("Smooths", "JobSmooths/{}", r("mgcv bam", "smooths"), {"1000x8": 10, "1000000x8": 5}),
    *jobs("Markers", "JobMarkers/{}", r("rrBLUP", "markers"), {"1814x10346": 8}),
    *jobs("Sparse", "JobSparse/{}", SPARSE_RIDGE, {"1000000x2000x10": 4, "3000x1000000x100": 2}),
    *jobs("TunedSerial", "JobSerial/{}", GLSAR, {"100000x10": 15}),
    *jobs("FitResponses", "JobResponses/fixed/{}", RIDGE, each(RESPONSES, 2)),
    *jobs("FitResponses, tuned", "JobResponses/Default/{}", RIDGE_CV_17, each(RESPONSES, 4, 2)),
    *jobs("Sample", "JobSample/Sample/{}", go("our Rand", "JobSample/Rand/{}"), {"840x6578x1000": 8}),
]
# fmt: on
