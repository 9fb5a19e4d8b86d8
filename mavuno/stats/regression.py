"""Ordinary least squares of a model's error on yes-or-no features of the text."""

from dataclasses import dataclass
from itertools import combinations

import numpy as np
from scipy import sparse

from mavuno.stats.bootstrap import Floats, Integers, Mask
from mavuno.stats.permutation import combine, first_rows
from mavuno.stats.significance import t_probability


@dataclass(frozen=True)
class Term:
    """One feature, or one pair. When it is not estimable, `reason` says why."""

    features: tuple[str, ...]
    rows: int
    coefficient: float | None = None
    standard_error: float | None = None
    p_value: float | None = None
    reason: str | None = None


class DesignMatrix:
    """An intercept and the estimable terms, held once for each distinct pattern of features.

    A term needs `fewest` people with it and without it, and a part of its own that earlier terms
    do not explain. Standard errors are the classical ones when each person has one row, and
    otherwise clustered by person (Liang and Zeger 1986, with statsmodels' correction).
    """

    def __init__(
        self, features: dict[str, Mask], people: Integers, interactions: bool, fewest: int
    ) -> None:
        self._pattern, self._person = combine(*features.values()), combine(people)
        self._counts = np.bincount(self._pattern)
        example = first_rows(self._pattern)
        self._matrix = np.ones((len(example), 1))
        rows_by_person = self._by_person(np.ones(len(people)))
        self._terms: list[Term] = []
        for size in (1, 2) if interactions else (1,):
            for names in combinations(features, size):
                column = np.logical_and.reduce([features[name][example] for name in names])
                reason = self._obstacle(column, rows_by_person, fewest)
                if reason is None:
                    self._matrix = np.column_stack([self._matrix, column])
                self._terms.append(Term(names, int(self._counts[column].sum()), reason=reason))

    def fit(self, errors: Floats) -> list[Term]:
        matrix = self._matrix
        (rows,), terms, people = errors.shape, matrix.shape[1], int(self._person.max()) + 1
        if terms == 1:
            return self._terms
        bread = np.linalg.inv(matrix.T @ (matrix * self._counts[:, None]))
        coefficients = bread @ matrix.T @ np.bincount(self._pattern, errors)
        residuals = errors - (matrix @ coefficients)[self._pattern]
        if people == rows:
            covariance, degrees = bread * (residuals @ residuals) / (rows - terms), rows - terms
        else:
            sums = self._by_person(residuals)
            meat = matrix.T @ ((sums.T @ sums) @ matrix)
            correction = people / (people - 1) * (rows - 1) / (rows - terms)
            covariance, degrees = correction * bread @ meat @ bread, people - 1
        spreads = np.sqrt(np.maximum(np.diag(covariance), 1e-24))
        p_values = t_probability(coefficients / spreads, degrees)
        fitted = iter(np.column_stack([coefficients, spreads, p_values])[1:].tolist())
        return [
            term if term.reason else Term(term.features, term.rows, *next(fitted))
            for term in self._terms
        ]

    def _by_person(self, values: Floats) -> sparse.csr_array:
        return sparse.csr_array((values, (self._person, self._pattern)))

    def _obstacle(self, column: Mask, rows_by_person: sparse.csr_array, fewest: int) -> str | None:
        for side, words in ((column, "have"), (~column, "lack")):
            if np.count_nonzero(rows_by_person @ side.astype(np.float64)) < max(fewest, 1):
                return f"too few people {words} it"
        if self._matrix.shape[1] + 2 > self._counts.sum():
            return "too few rows for another term"
        weights = np.sqrt(self._counts)
        known, new = self._matrix * weights[:, None], column * weights
        unexplained: Floats = new - known @ np.linalg.lstsq(known, new)[0]
        return "collinear with other terms" if unexplained @ unexplained < 1e-6 else None
