"""Ridge regression for many penalties at once, from the moments ZᵀZ of rows Z = [1, x, y]."""

from dataclasses import dataclass
from functools import cached_property, reduce

import numpy as np
from scipy.linalg import lapack, solve_banded

from driftline.bundle import Array

BLOCK = 64  # columns that LAPACK may work on at once


@dataclass(frozen=True)
class Folds:
    moments: list[Array]
    inputs: int  # the size of x
    basis: Array | None = None  # (input, x), if x is the inputs in an orthonormal basis

    @cached_property
    def total(self) -> Array:
        return reduce(np.add, self.moments)

    def held_out_errors(self, penalties: Array) -> Array:
        """(penalty, output), summed over the folds, less the ‖y‖² that all penalties share."""
        errors, size = [], 1 + self.inputs
        for fold in self.moments:
            path = ridge_path(self.total - fold, self.inputs, penalties)
            errors.append((path * (fold[:size, :size] @ path - 2 * fold[:size, size:])).sum(axis=1))
        return np.sum(errors, axis=0)

    def coefficients(self, penalties: Array) -> Array:
        """(penalty, 1 + input, output), from all folds."""
        path = ridge_path(self.total, self.inputs, penalties)
        if self.basis is None:
            return path
        return np.concatenate([path[:, :1], self.basis @ path[:, 1:]], axis=1)


def ridge_path(moments: Array, inputs: int, penalties: Array) -> Array:
    """Coefficients (penalty, 1 + input, output), the first an unpenalised intercept."""
    count, means = moments[0, 0], moments[0, 1:] / moments[0, 0]
    scatter = moments[1 : 1 + inputs, 1:] - count * np.outer(means[:inputs], means)
    weights = np.zeros((len(penalties), inputs, len(means) - inputs))
    if (finite := np.isfinite(penalties)).any():
        weights[finite] = _solved(scatter[:, :inputs], scatter[:, inputs:], penalties[finite])
    intercepts = means[inputs:] - means[:inputs] @ weights
    return np.concatenate([intercepts[:, None], weights], axis=1)


def _solved(matrix: Array, right: Array, shifts: Array) -> Array:
    """(A + sI)⁻¹B for each s. One tridiagonal form serves all, at a third of the cost of `eigh`."""
    packed, diagonal, beside, scales, _ = lapack.dsytrd(matrix, lower=1, lwork=BLOCK * len(matrix))

    def turned(how: str, rows: Array) -> Array:
        if len(rows) == 1:
            return rows
        rest = lapack.dormqr("L", how, packed[1:, :-1], scales, rows[1:], BLOCK * rows.shape[1])[0]
        return np.vstack([rows[:1], rest])

    above, below, right = np.r_[0, beside], np.r_[beside, 0], turned("T", right)
    solutions = [solve_banded((1, 1), [above, diagonal + each, below], right) for each in shifts]
    return np.stack(np.hsplit(turned("N", np.hstack(solutions)), len(shifts)))
