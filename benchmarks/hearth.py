"""Print how well the hearth model foresees a cold hearth on real furnaces, beside the present level alone."""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd
from common import print_header, print_row
from sklearn.metrics import brier_score_loss, roc_auc_score
from trials import read, start_times
from trouble import cold_spells, degrees_under_usual

from tuyere.advice.fitting import fit_hearth
from tuyere.advice.hours import FORECAST_H, NO_CHANGE, AdviceReason, HearthState
from tuyere.advice.model import HearthModel
from tuyere.adviser.offline import score_hours
from tuyere.durations import DAY, HOUR
from tuyere.hearth.band import HEARTH_TAGS
from tuyere.hearth.parameters import HearthParameters
from tuyere.messages.recording import to_message_batches
from tuyere.plant.config import Furnace, Plant
from tuyere.reports.hearth_table import hearth_columns

FOLDERS = "furnace-hourly", "second-furnace-hourly"
TRAINING = 100 * DAY
MARGIN = HearthParameters().temperature_margin
CHANCE_BINS = 0, 0.02, 0.05, 0.1, 0.25, 0.5, 1
# A warning is true if the level leaves the band within this long of its end.
WARNING_HOLDS = 8 * HOUR
Figures = dict[str, str]


def score(rows: pd.DataFrame) -> pd.DataFrame:
    """Return the hours after training, each with the level that followed."""
    split = rows.index[0].normalize() + TRAINING
    model = HearthModel.from_file(fit_hearth(rows[:split], Plant(), Furnace()).file)
    hours = score_hours(model, Plant(), "a", Furnace(), to_message_batches(rows, Plant(), "a"))
    table = pd.DataFrame(hearth_columns(hours)).set_index("time").tz_localize("UTC")
    table = table.assign(outcome=table.heat.shift(-FORECAST_H), day_mean=table.heat.rolling(24, 1).mean())
    return table[split:].assign(under=lambda each: each.target - each.heat)


def warning_figures(warned: pd.Series, hours: pd.DataFrame, spells: pd.DatetimeIndex) -> Figures:
    """The lead is how long a warning had stood, without a break, when the level left the band."""
    is_out = hours.under >= MARGIN
    outs = start_times(is_out)
    onsets = [outs[outs <= spell + HOUR][-1] for spell in spells]
    leads = [(onset - start_times(warned[:onset])[-1]) / HOUR if warned[onset] else 0 for onset in onsets]
    stretches = hours.index.to_series()[warned].groupby((~warned).cumsum()).agg(["first", "last"])
    false = sum(not is_out[first : last + WARNING_HOLDS].any() for first, last in stretches.to_numpy())
    return {
        "Spells warned of 1 h ahead, 3 h ahead": ", ".join(
            f"{sum(lead >= ahead for lead in leads)} of {len(leads)}" for ahead in (1, 3)
        ),
        "Median lead, h": f"{np.median(leads):g}",
        "False warnings a month": f"{false / (len(hours) * HOUR / (30 * DAY)):.1f}",
        "Time in warning, within the band": f"{(warned & ~is_out).mean():.1%}",
    }


def forecast_figures(hours: pd.DataFrame) -> Figures:
    known = hours.dropna(subset=["forecast", "outcome"])
    error, no_change, day_mean = (
        np.sqrt(((known[name] - known.outcome) ** 2).mean()) for name in ("forecast", "heat", "day_mean")
    )
    within = known[known.under < MARGIN]
    went_cold = within.target - within.outcome >= MARGIN
    is_cold = known.target - known.outcome >= MARGIN
    advised = hours.reason.isin([AdviceReason.HEADING_COLD, AdviceReason.HEADING_HOT, AdviceReason.CHILLED])
    no_change_share = hours.reason.isin(NO_CHANGE).mean()
    return {
        'Error 4 h on: °C, ÷ "no change", ÷ 24 h mean': f"{error:.1f}, {error / no_change:.2f}, {error / day_mean:.2f}",
        "In the 90% band": f"{known.outcome.between(known.forecast_low, known.forecast_high).mean():.0%}",
        "Going cold, AUC: the chance, the level": ", ".join(
            f"{roc_auc_score(went_cold, within[name]):.3f}" for name in ("chance_cold", "under")
        ),
        "Brier skill": f"{1 - brier_score_loss(is_cold, known.chance_cold) / is_cold.var():.2f}",
        'Hours with advice, with "no change"': f"{advised.mean():.0%}, {no_change_share:.0%}",
    }


def calibration_figures(hours: pd.DataFrame) -> Figures:
    known = hours.dropna(subset=["chance_cold", "outcome"])
    known = known.assign(is_cold=known.target - known.outcome >= MARGIN)
    bins = known.groupby(pd.cut(known.chance_cold, CHANCE_BINS, include_lowest=True), observed=False)
    return {
        f"Chance up to {span.right:.0%}: said, happened (hours)": (
            f"{part.chance_cold.mean():.1%}, {part.is_cold.mean():.1%} ({len(part):,})"
        )
        for span, part in bins
    }


def print_table(columns: dict[str, Figures]) -> None:
    print_header("", *columns)
    for label, cells in pd.DataFrame(columns).iterrows():
        print_row(label, *cells)
    print()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that docs/benchmarks.md describes")
    parser.add_argument("--casts-only", action="store_true", help="leave out every reading")
    options = parser.parse_args()
    warnings = {}
    forecasts = {}
    for folder in FOLDERS:
        rows = read(*sorted((options.data / folder).glob("*.csv")))
        hours = score(rows.filter(list(HEARTH_TAGS)).dropna(how="all") if options.casts_only else rows)
        spells = cold_spells(degrees_under_usual(rows)[hours.index[0] :])
        warned = hours.state.isin([HearthState.COOLING, HearthState.COLD])
        # The level alone warns for as much of the time.
        by_level = hours.under.rank(ascending=False) <= warned.sum()
        warnings[f"`{folder}`"] = warning_figures(warned, hours, spells)
        warnings[f"Its level, {hours.under[by_level].min():.0f} °C under ({folder})"] = warning_figures(
            by_level, hours, spells
        )
        forecasts[f"`{folder}`"] = forecast_figures(hours) | calibration_figures(hours)
    print_table(warnings)
    print_table(forecasts)


if __name__ == "__main__":
    main()
