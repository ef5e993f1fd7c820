"""Five ways to draw unrotated factors from a correlation matrix, as SPSS defines them."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from tuyere.errors import InputError, listing
from tuyere.models.modelfile import Array
from tuyere.scoring.choices import Extraction

# Left free, a fit can give a column more than all of its variance: a Heywood case.
MAX_COMMUNALITY = 0.999
# An eigenvalue this small is the rounding of a file's figures, which an inverse would magnify into a result.
SINGULAR_EIGENVALUE = 1e-6


class ExtractedFactors(NamedTuple):
    """Unrotated factors. `heywood` marks the columns whose communality is held at `MAX_COMMUNALITY`.

    A fitted model's communality is what its unique variance leaves. That is the sum of the squared loadings, except
    under GLS and in a Heywood case under ULS.
    """

    loadings: Array
    communalities: Array
    heywood: Array


def extract(correlation: pd.DataFrame, extraction: Extraction, factors: int) -> ExtractedFactors:
    """Extract exactly `factors` factors. Raises InputError if the method cannot draw that many from this matrix."""
    matrix = correlation.to_numpy()
    if not 1 <= factors <= len(matrix):
        raise InputError(f"{len(matrix)} columns cannot have {factors} factors; ask for 1 to {len(matrix)}")
    if extraction in (Extraction.GLS, Extraction.ML, Extraction.IMAGE):
        _require_inverse(correlation, extraction)
    if extraction in (Extraction.PRINCIPAL, Extraction.IMAGE):
        find_loadings = _principal_axes if extraction is Extraction.PRINCIPAL else _image_factors
        loadings = find_loadings(matrix, factors)
        extracted = ExtractedFactors(loadings, (loadings**2).sum(axis=1), np.zeros(len(matrix), bool))
    else:
        _require_degrees_of_freedom(len(matrix), factors, extraction)
        extracted = _fit_unique_variances(matrix, factors, extraction)
    found = int(((extracted.loadings**2).sum(axis=0) > SINGULAR_EIGENVALUE**2).sum())
    if found < factors:
        cure = f"ask for at most {found}" if found else "use principal extraction"
        raise InputError(f"{extraction} extraction finds {found} factors in these columns, not {factors}; {cure}")
    return extracted


def _top_eigenpairs(matrix: Array, count: int) -> tuple[Array, Array]:
    eigenvalues, directions = np.linalg.eigh(matrix)
    return eigenvalues[::-1][:count], directions[:, ::-1][:, :count]


def _principal_axes(matrix: Array, factors: int) -> Array:
    """Return the loadings whose products come closest to a symmetric matrix."""
    eigenvalues, directions = _top_eigenpairs(matrix, factors)
    return np.asarray(directions * np.sqrt(np.maximum(eigenvalues, 0)))


def _image_factors(correlation: Array, factors: int) -> Array:
    """Return Kaiser's factors of the images, which are the parts of each column that the other columns predict."""
    unpredicted = np.diag(np.linalg.inv(correlation))[:, None] ** -0.5
    eigenvalues, directions = _top_eigenpairs(correlation / unpredicted / unpredicted.T, factors)
    return np.asarray(unpredicted * directions * np.maximum(eigenvalues - 1, 0) / np.sqrt(eigenvalues))


def _fit_unique_variances(correlation: Array, factors: int, extraction: Extraction) -> ExtractedFactors:
    """Jöreskog's method: the best loadings follow from the unique variances, so only those are searched for."""
    from scipy.optimize import minimize  # slow to import, and the default extraction does without

    width = len(correlation)
    inverse = np.linalg.pinv(correlation, hermitian=True)

    def best_loadings(unique: Array) -> Array:
        scale = np.ones((width, 1)) if extraction is Extraction.ULS else np.sqrt(unique)[:, None]
        return scale * _principal_axes((correlation - np.diag(unique)) / scale / scale.T, factors)

    def misfit(log_unique: Array) -> tuple[float, Array]:
        unique = np.exp(log_unique)
        loadings = best_loadings(unique)
        model = loadings @ loadings.T + np.diag(unique)
        if extraction is Extraction.ML:
            weight = np.linalg.inv(model)
            excess = weight @ (model - correlation)
            value = np.linalg.slogdet(model).logabsdet - np.trace(excess)
        else:
            weight = inverse if extraction is Extraction.GLS else np.eye(width)
            excess = weight @ (model - correlation)
            value = np.trace(excess @ excess) / 2
        return value, np.diag(excess @ weight) * unique

    least = 1 - MAX_COMMUNALITY
    start = np.clip((1 - factors / width / 2) / np.diag(inverse), least, 1)
    search = minimize(
        misfit,
        np.log(start),
        jac=True,
        method="L-BFGS-B",
        bounds=[(np.log(least), 0)] * width,
        # The criteria are nearly flat on the way to the bound, where the usual tolerances stop short.
        options={"ftol": 0, "gtol": 1e-10, "maxcor": 50},
    )
    unique = np.exp(search.x)
    return ExtractedFactors(best_loadings(unique), 1 - unique, np.isclose(unique, least, rtol=0.01))


def _require_inverse(correlation: pd.DataFrame, extraction: Extraction) -> None:
    eigenvalues, directions = np.linalg.eigh(correlation)
    if eigenvalues[0] < SINGULAR_EIGENVALUE:
        parts = np.linalg.norm(directions[:, eigenvalues < SINGULAR_EIGENVALUE], axis=1)
        raise InputError(
            f"{listing(correlation.columns[parts > 0.01])} follow from one another, which {extraction} extraction "
            "cannot work with; remove one of them, or use principal or uls"
        )


def _require_degrees_of_freedom(width: int, factors: int, extraction: Extraction) -> None:
    """Refuse a model with more unknowns than there are correlations, since it has no single solution."""
    most = max(count for count in range(width) if (width - count) ** 2 >= width + count)
    if factors > most:
        cure = f"ask for at most {most}" if most else "give at least 3 columns"
        raise InputError(
            f"{width} columns leave too few degrees of freedom for {factors} {extraction} "
            f"factor{'s' * (factors > 1)}; {cure}, or use principal extraction"
        )
