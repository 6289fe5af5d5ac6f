"""The peers in Python. Each makes data like those of its Go benchmark, and returns the call to time."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np
from scipy.linalg.lapack import dpotrf, dpotrs
from scipy.signal import lfilter
from scipy.sparse import csr_array
from sklearn.linear_model import ARDRegression, BayesianRidge, Ridge, RidgeCV
from statsmodels.regression.linear_model import GLSAR

Array = Any
Call = Callable[[], object]


def draw(n: int, p: int, *responses: int) -> tuple[Array, Array]:
    """Return standard normal features, and responses of signal variance 2 and noise variance 1."""
    rng = np.random.default_rng(1)
    x = rng.standard_normal((n, p))
    signal = x @ rng.standard_normal((p, *responses)) * np.sqrt(2 / p)
    return x, 3 + signal + rng.standard_normal((n, *responses))


def fitting(model: Any, x: Array, y: Array) -> Call:
    return lambda: model.fit(x, y)


def openblas(n: int, p: int) -> Call:
    """Find the posterior mean by the smaller form, with no intercept and no checks."""
    x, y = draw(n, p)

    def solve(gram: Array, right: Array) -> Array:
        gram.flat[:: len(gram) + 1] += 1
        # The transpose is in Fortran's order, so LAPACK factors it in place.
        factor, _ = dpotrf(gram.T, lower=1, clean=0, overwrite_a=1)
        return dpotrs(factor, right, lower=1)[0]

    if p > n:
        return lambda: solve(x @ x.T, y) @ x
    return lambda: solve(x.T @ x, y @ x)


def ridge(*size: int) -> Call:
    return fitting(Ridge(solver="cholesky"), *draw(*size))


def ridge_cv(n: int, p: int) -> Call:
    return fitting(RidgeCV(alphas=[1.0]), *draw(n, p))


def ridge_cv_per_target(*size: int) -> Call:
    return fitting(RidgeCV(alphas=np.logspace(-2, 6, 17), alpha_per_target=True), *draw(*size))


def bayesian_ridge(n: int, p: int) -> Call:
    return fitting(BayesianRidge(), *draw(n, p))


def predicting(n: int, p: int, rows: int) -> Call:
    x, y = draw(n, p)
    # Prediction costs the same however many rows were fitted, if they outnumber the features.
    model, new = BayesianRidge().fit(x[: 2 * p], y[: 2 * p]), x[:rows]
    return lambda: model.predict(new, return_std=True)


def predict_rows(n: int, p: int) -> Call:
    return predicting(n, p, n)


def predict_one(n: int, p: int) -> Call:
    return predicting(n, p, 1)


def ard(n: int, p: int) -> Call:
    x, _ = draw(n, p)
    noise = 0.5 * np.random.default_rng(2).standard_normal(n)
    return fitting(ARDRegression(), x, x[:, :10] @ (1 + 0.2 * np.arange(10)) + noise)


def sparse_ridge(n: int, p: int, per_row: int) -> Call:
    rng = np.random.default_rng(1)
    rows = np.repeat(np.arange(n, dtype=np.int32), per_row)
    columns = rng.integers(p, size=len(rows), dtype=np.int32)
    x = csr_array((rng.standard_normal(len(rows)), (rows, columns)), shape=(n, p))
    y = x @ rng.standard_normal(p) + rng.standard_normal(n)
    return fitting(Ridge(solver="cholesky", fit_intercept=False), x, y)


def glsar(n: int, p: int) -> Call:
    x, _ = draw(n, p)
    y = x.sum(axis=1) + lfilter([1], [1, -0.7], np.random.default_rng(2).standard_normal(n))
    design = np.column_stack([x, np.ones(n)])
    return lambda: GLSAR(y, design, rho=1).iterative_fit()
