"""From a factor analysis to an index, as the paper sums it."""

import numpy as np
import pandas as pd

from tuyere.messages.schemas import MAX_MAGNITUDE
from tuyere.plant.config import Plant
from tuyere.scoring.factors import FactorAnalysis
from tuyere.scoring.index import Factor, IndexFormula, Parameter, Term

LEADING_LOADING = 0.5
MIN_COMPLETENESS = 0.5
# A factor is named after two themes if the second has this share of the first's strength.
SECOND_THEME_SHARE = 0.6

# A hot hearth lowers sulphur and raises titanium, so if both had one vote, chance would decide which way up that
# factor goes. Sulphur matters more, and a cold hearth is worse than a hot one.
_VOTES = {"hot_metal_ti": -0.25, "hot_metal_v": 0.25, "hot_metal_si": 0.25, "hot_metal_temperature": 0.25}
_THEMES = {
    "driving": ("blast_volume", "blast_kinetic_energy"),
    "production": ("theoretical_iron", "utilisation_coefficient", "coke_consumption"),
    "permeability": ("permeability", "pressure_drop"),
    "injection": ("coal_injection", "coal_rate", "oxygen_enrichment"),
    "fuel_use": ("coke_rate", "blast_per_ton"),
    "gas_use": ("gas_utilisation",),
    "wall_heat": ("heat_load",),
    "hearth_heat": ("hot_metal_si", "hot_metal_temperature"),
    "metal_quality": ("hot_metal_s", "hot_metal_ti", "hot_metal_v"),
    "scrap": ("scrap_addition",),
}
_THEME_OF = {tag: theme for theme, tags in _THEMES.items() for tag in tags}


def orient_factors(analysis: FactorAnalysis, plant: Plant) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Return the loadings and score coefficients, with each factor named and signed to rise with health.

    A factor's sign is arbitrary, so without this a refit could turn the index upside down.
    """
    loadings = analysis.loadings
    configured = {tag for tag, settings in plant.tags.items() if settings.better}
    votes = [
        plant.tag(tag).better.sign if tag in configured or tag not in _VOTES else _VOTES[tag] for tag in loadings.index
    ]
    signs = np.where(np.array(votes) @ loadings.to_numpy() < 0, -1, 1)
    # What loads most on a factor belongs to it, and counts most for its name.
    belongs = loadings.abs().eq(loadings.abs().max(axis=1), axis=0)
    themes = (loadings**2 * np.where(belongs, 1, 1e-3)).groupby(lambda tag: _THEME_OF.get(tag, tag)).sum()
    names: list[str] = []
    for factor in loadings.columns:
        strongest = themes[factor].nlargest(2)
        name = "_and_".join(strongest.index[strongest >= SECOND_THEME_SHARE * strongest.max()])
        names.append(f"{name}_{len(names) + 1}" if name in names else name)
    return (loadings * signs).set_axis(names, axis=1), (analysis.score_coefficients * signs).set_axis(names, axis=1)


def published_index(rows: pd.DataFrame, analysis: FactorAnalysis, plant: Plant) -> IndexFormula:
    """Build the paper's eq. 17, times 100: the factor scores, weighted by the variance each explains."""
    loadings, coefficients = orient_factors(analysis, plant)
    shares = (loadings**2).sum() / (loadings**2).sum().sum()
    factors = []
    for name, weights in (100 * coefficients * shares).items():
        terms = {str(tag): Term(below=weight, above=weight) for tag, weight in weights.items()}
        factors.append(make_factor(loadings[name], shares[name], terms))
    parameters = {
        tag: Parameter(centre=rows[tag].mean(), deviation=rows[tag].std(), lowest=-MAX_MAGNITUDE, highest=MAX_MAGNITUDE)
        for tag in rows.columns
    }
    return IndexFormula(parameters=parameters, factors=factors, least_complete=MIN_COMPLETENESS)


def make_factor(loadings: pd.Series, weight: float, terms: dict[str, Term]) -> Factor:
    strength = loadings[list(terms)].abs().sort_values(ascending=False)
    leading = list(strength.index[strength >= min(LEADING_LOADING, strength.max())])
    return Factor(name=str(loadings.name), weight=weight, leading=leading, terms=terms)
