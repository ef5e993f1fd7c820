"""Factor analysis with the conventions of SPSS, which the status paper used."""

from contextlib import suppress
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import chdtrc
from statsmodels.multivariate.factor_rotation import rotate_factors

from tuyere.errors import InputError, listing
from tuyere.models.modelfile import Array
from tuyere.scoring.choices import Extraction, Rotation
from tuyere.scoring.extraction import extract

_TINY = 1e-12
_MIN_COLUMNS_KEPT = 3
_ROTATION_STARTS = 10


@dataclass(frozen=True)
class FactorAnalysis:
    """`loadings` and `score_coefficients` have a row for each column analysed; the largest factor comes first.

    `eigenvalues` are those of `correlation` (Pearson), whatever the extraction. `heywood` names the columns whose
    communality is held at its bound.
    """

    correlation: pd.DataFrame
    eigenvalues: Array
    communalities: pd.Series
    heywood: list[str]
    loadings: pd.DataFrame
    score_coefficients: pd.DataFrame
    kmo: float
    bartlett_chi_square: float
    bartlett_df: int
    bartlett_p: float

    @property
    def variances(self) -> pd.Series:
        """The variance each factor explains after rotation."""
        return (self.loadings**2).sum(axis=0)


def analyse_factors(
    table: pd.DataFrame,
    rotation: Rotation,
    *,
    extraction: Extraction = Extraction.PRINCIPAL,
    factors: int | None = None,
) -> FactorAnalysis:
    """Analyse a table's complete rows, with a factor for each eigenvalue over 1 by default. Scores are by regression.

    Raises InputError if the table is too small, has a constant column, or does not suit the extraction.
    """
    rows = _complete_rows(table)
    count, width = rows.shape
    correlation = pd.DataFrame(np.corrcoef(rows.to_numpy(), rowvar=False), rows.columns, rows.columns)
    eigenvalues = np.linalg.eigvalsh(correlation)[::-1]
    if factors is None:
        factors = max(1, int((eigenvalues > 1).sum()))
    extracted = extract(correlation, extraction, factors)
    loadings = _rotate(extracted.loadings, rotation)
    loadings = loadings[:, np.argsort(-(loadings**2).sum(axis=0), kind="stable")]
    loadings *= np.where(loadings.sum(axis=0) < 0, -1, 1)

    inverse = np.linalg.pinv(correlation, hermitian=True)
    chi_square = -(count - 1 - (2 * width + 5) / 6) * np.log(np.maximum(eigenvalues, _TINY)).sum()
    pairs = width * (width - 1) // 2
    names = [f"factor_{n}" for n in range(1, factors + 1)]
    return FactorAnalysis(
        correlation=correlation,
        eigenvalues=eigenvalues,
        communalities=pd.Series(extracted.communalities, rows.columns),
        heywood=list(rows.columns[extracted.heywood]),
        loadings=pd.DataFrame(loadings, rows.columns, names),
        score_coefficients=pd.DataFrame(inverse @ loadings, rows.columns, names),
        kmo=_kmo(correlation.to_numpy(), inverse),
        bartlett_chi_square=float(chi_square),
        bartlett_df=pairs,
        bartlett_p=float(chdtrc(pairs, max(chi_square, 0))),
    )


def communalities_by_extraction(table: pd.DataFrame, *, factors: int | None = None) -> pd.DataFrame:
    """Return a column for each extraction, of NaN where it cannot work. Raises InputError if none can."""
    principal = analyse_factors(table, Rotation.NONE, factors=factors)
    compared = pd.DataFrame(np.nan, table.columns, [extraction.value for extraction in Extraction])
    for extraction in Extraction:
        with suppress(InputError):
            compared[extraction] = extract(principal.correlation, extraction, len(principal.variances)).communalities
    return compared


def screen_columns(
    table: pd.DataFrame,
    rotation: Rotation,
    least: float = 0.5,
    *,
    extraction: Extraction = Extraction.PRINCIPAL,
    factors: int | None = None,
) -> tuple[FactorAnalysis, dict[str, float]]:
    """Analyse without the columns whose communality is under `least`, and return those with their communalities.

    Columns are dropped once, weakest first, and three always stay: some that are left may be under `least`.
    """
    communalities = analyse_factors(table, Rotation.NONE, extraction=extraction, factors=factors).communalities
    droppable = communalities.sort_values(kind="stable").iloc[:-_MIN_COLUMNS_KEPT]
    dropped = {str(name): share for name, share in droppable.items() if share < least}
    return analyse_factors(table.drop(columns=list(dropped)), rotation, extraction=extraction, factors=factors), dropped


def _complete_rows(table: pd.DataFrame) -> pd.DataFrame:
    rows = table.dropna()
    count, width = rows.shape
    if empty := list(table.columns[table.isna().all()]):
        raise InputError(f"there are no values in {listing(empty)}; remove the column")
    if width < 2 or count <= width:
        raise InputError(
            f"too little data: {count} complete rows of {width} numeric columns; "
            "give at least two columns, and more rows than columns"
        )
    if constant := list(rows.columns[rows.nunique() == 1]):
        raise InputError(f"a constant column has no correlations; remove {listing(constant)}")
    return rows


def _rotate(loadings: Array, rotation: Rotation) -> Array:
    width, factors = loadings.shape
    if rotation is Rotation.NONE or factors == 1:
        return loadings
    gamma = {Rotation.QUARTIMAX: 0, Rotation.VARIMAX: 1, Rotation.EQUAMAX: factors / 2}[rotation]
    # Kaiser normalisation: every column counts the same in the rotation, whatever its communality.
    lengths = np.maximum(np.linalg.norm(loadings, axis=1, keepdims=True), _TINY)

    def rotate_from(start: Array) -> Array:
        # Orthomax as its Crawford-Ferguson equivalent, since statsmodels' own stops short of equamax.
        return np.asarray(rotate_factors(loadings / lengths @ start, "CF", gamma / width, "orthogonal")[0])

    def simplicity(rotated: Array) -> float:
        return float((rotated**4).sum() - gamma / width * ((rotated**2).sum(axis=0) ** 2).sum())

    # Unrotated loadings can sit where the criterion has no slope, and it can have several peaks.
    turns, triangles = np.linalg.qr(np.random.RandomState(0).normal(size=(_ROTATION_STARTS, factors, factors)))
    starts = turns * np.sign(triangles.diagonal(axis1=1, axis2=2))[:, None]
    return np.asarray(lengths * max(map(rotate_from, starts), key=simplicity))


def _kmo(correlation: Array, inverse: Array) -> float:
    """Return the Kaiser-Meyer-Olkin measure of sampling adequacy."""
    between = ~np.eye(len(correlation), dtype=bool)
    simple = (correlation[between] ** 2).sum()
    partial = (inverse**2 / np.outer(np.diag(inverse), np.diag(inverse)))[between].sum()
    return float(simple / max(simple + partial, _TINY))
