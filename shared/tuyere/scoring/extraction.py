"""Five ways to draw unrotated factors from a correlation matrix, as SPSS defines them."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.optimize import minimize

from tuyere.errors import InputError, listing
from tuyere.models.modelfile import Array
from tuyere.scoring.choices import Extraction

# Left free, a fit can give a column more than all of its variance: a Heywood case.
MAX_COMMUNALITY = 0.999
# An eigenvalue this small is the rounding of a file's figures, which an inverse would magnify into a result.
SINGULAR_EIGENVALUE = 1e-6


class Extracted(NamedTuple):
    """`heywood` marks the columns whose communality is held at `MAX_COMMUNALITY`.

    A fitted model's communality is what its unique variance leaves. That is the sum of the squared loadings, except
    under GLS and in a Heywood case under ULS.
    """

    loadings: Array
    communalities: Array
    heywood: Array


def extract(correlation: pd.DataFrame, extraction: Extraction, factors: int) -> Extracted:
    """Exactly `factors` factors. Raises InputError if the method cannot draw that many from this matrix."""
    matrix = correlation.to_numpy()
    if not 1 <= factors <= len(matrix):
        raise InputError(f"{len(matrix)} columns cannot have {factors} factors; ask for 1 to {len(matrix)}")
    if extraction in (Extraction.GLS, Extraction.ML, Extraction.IMAGE):
        _require_inverse(correlation, extraction)
    if extraction in (Extraction.PRINCIPAL, Extraction.IMAGE):
        loadings = _axes(matrix, factors) if extraction is Extraction.PRINCIPAL else _image(matrix, factors)
        extracted = Extracted(loadings, (loadings**2).sum(axis=1), np.zeros(len(matrix), bool))
    else:
        _require_freedom(len(matrix), factors, extraction)
        extracted = _fit(matrix, factors, extraction)
    found = int(((extracted.loadings**2).sum(axis=0) > SINGULAR_EIGENVALUE**2).sum())
    if found < factors:
        cure = f"ask for at most {found}" if found else "use principal extraction"
        raise InputError(f"{extraction} extraction finds {found} factors in these columns, not {factors}; {cure}")
    return extracted


def _leading(matrix: Array, count: int) -> tuple[Array, Array]:
    eigenvalues, directions = np.linalg.eigh(matrix)
    return eigenvalues[::-1][:count], directions[:, ::-1][:, :count]


def _axes(matrix: Array, factors: int) -> Array:
    """The loadings whose products come closest to a symmetric matrix."""
    eigenvalues, directions = _leading(matrix, factors)
    loadings: Array = directions * np.sqrt(np.maximum(eigenvalues, 0))
    return loadings


def _image(correlation: Array, factors: int) -> Array:
    """Kaiser's factors of the images: the part of each column that regression on the others predicts."""
    unpredicted = np.diag(np.linalg.inv(correlation))[:, None] ** -0.5
    eigenvalues, directions = _leading(correlation / unpredicted / unpredicted.T, factors)
    loadings: Array = unpredicted * directions * np.maximum(eigenvalues - 1, 0) / np.sqrt(eigenvalues)
    return loadings


def _fit(correlation: Array, factors: int, extraction: Extraction) -> Extracted:
    """Jöreskog's method: the best loadings follow from the unique variances, so only those are searched for."""
    width = len(correlation)
    identity, inverse = np.eye(width), np.linalg.pinv(correlation, hermitian=True)

    def best_loadings(unique: Array) -> Array:
        scale = np.ones((width, 1)) if extraction is Extraction.ULS else np.sqrt(unique)[:, None]
        return scale * _axes((correlation - np.diag(unique)) / scale / scale.T, factors)

    def misfit(log_unique: Array) -> tuple[float, Array]:
        unique = np.exp(log_unique)
        loadings = best_loadings(unique)
        model = loadings @ loadings.T + np.diag(unique)
        if extraction is Extraction.ML:
            weight = np.linalg.inv(model)
            excess = weight @ (model - correlation)
            value = np.linalg.slogdet(model).logabsdet - np.trace(excess)
        else:
            weight = inverse if extraction is Extraction.GLS else identity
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
    return Extracted(best_loadings(unique), 1 - unique, np.isclose(unique, least, rtol=0.01))


def _require_inverse(correlation: pd.DataFrame, extraction: Extraction) -> None:
    eigenvalues, directions = np.linalg.eigh(correlation)
    if eigenvalues[0] < SINGULAR_EIGENVALUE:
        parts = np.linalg.norm(directions[:, eigenvalues < SINGULAR_EIGENVALUE], axis=1)
        raise InputError(
            f"{listing(correlation.columns[parts > 0.01])} follow from one another, which {extraction} extraction "
            "cannot work with; remove one of them, or use principal or uls"
        )


def _require_freedom(width: int, factors: int, extraction: Extraction) -> None:
    """A model with more unknowns than there are correlations fits in endless ways."""
    most = max(count for count in range(width) if (width - count) ** 2 >= width + count)
    if factors > most:
        cure = f"ask for at most {most}" if most else "give at least 3 columns"
        raise InputError(
            f"{width} columns leave too few degrees of freedom for {factors} {extraction} "
            f"factor{'s' * (factors > 1)}; {cure}, or use principal extraction"
        )
