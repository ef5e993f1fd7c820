"""Fitting a status model: align, clean, find factors, weigh them, and learn to forecast."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from math import nan

import pandas as pd

from tuyere.durations import HOUR
from tuyere.errors import InputError, listing, option
from tuyere.messages.recording import to_message_batches
from tuyere.messages.results import INDEX
from tuyere.messages.schemas import MAX_MAGNITUDE
from tuyere.models.modelfile import Manifest, ModelFile
from tuyere.plant.blast import BlastGauge
from tuyere.plant.config import Furnace, Plant
from tuyere.plant.ids import DEFAULT_FURNACE
from tuyere.plant.states import ForecastMethod
from tuyere.plant.tag_types import Better, Kind, numbered
from tuyere.plant.tags import TAGS, known_tag
from tuyere.scoring.choices import DEFAULT_HORIZON_H, DEFAULT_METHOD, Rotation, StatusMethod
from tuyere.scoring.cleaning import CleanedTable, clean_table
from tuyere.scoring.directed import directed_index
from tuyere.scoring.factors import FactorAnalysis, analyse_factors, screen_columns
from tuyere.scoring.forecaster import ForecastSpec
from tuyere.scoring.hourly import AlignedHour, Alignment, AlignmentState, derivable_tags
from tuyere.scoring.index import IndexFormula
from tuyere.scoring.model import StatusSettings
from tuyere.scoring.validation import MIN_TRAINING_HOURS, ValidationResult, train_forecaster
from tuyere.scoring.weighting import published_index
from tuyere.streams.assembler import assemble_windows

# The paper's Table 1 is these two and every tag that has a better direction, less two parts of another.
UNDIRECTED_PARAMETERS = ("coke_consumption", "scrap_addition")
PARTS_OF_PRESSURE_DROP = ("lower_pressure_drop", "upper_pressure_drop")
REAL_TIME_INPUTS = (
    *PARTS_OF_PRESSURE_DROP,
    *("blast_volume", "blast_pressure", "blast_temperature", "blast_velocity", "oxygen_enrichment"),
    *("soft_water_flow", "top_co", "top_co2", "top_pressure", "top_temperature"),
)
THERMAL_STATE = ("hot_metal_si", "hot_metal_temperature")
# No parameter, input or formula rests on these.
UNUSED = ("cold_blast_temperature", "soft_water_return_flow", "stockline", "top_h2")
FEWEST_PARAMETERS = 2
AMPLE_HOURS = 1200
# The paper's 5% would cost most plants their gas analysis, and interpolating over weeks would invent it.
MOST_LOST, LONGEST_FILL_H = 0.5, 3


@dataclass(frozen=True)
class FitResult:
    """A new model, a line for each thing the fit left out or found, and the working behind it.

    `hours` has every hour from the first on blast to the last, with its values and `index` as they would have been
    shown, and NaN off blast. `factored` is the table that `analysis` is of. `trials` has the index and, by default,
    the thermal state.
    """

    file: ModelFile
    notes: list[str]
    hours: pd.DataFrame
    cleaned: CleanedTable
    factored: pd.DataFrame
    analysis: FactorAnalysis
    index: IndexFormula
    validations: dict[str, ValidationResult]

    @property
    def real_time_inputs(self) -> pd.DataFrame:
        """Those of the paper's twelve that the plant has."""
        return self.hours[[tag for tag in self.hours.columns if tag in REAL_TIME_INPUTS]]


def fit_status(
    history: pd.DataFrame,
    plant: Plant,
    furnace: Furnace,
    *,
    method: StatusMethod = DEFAULT_METHOD,
    horizon_h: int = DEFAULT_HORIZON_H,
    stoppages: Sequence[tuple[datetime, datetime]] = (),
    seed: int = 0,
    progress: Callable[[float], None] = lambda _: None,
) -> FitResult:
    """Learn the index and its forecasters from a table of tags, less any `stoppages` that the log gives.

    Raises InputError if it will not do.
    """
    columns, published = [tag for tag in history.columns if is_status_input(tag, plant)], method is StatusMethod.PAPER
    if columns and not any(plant.tag(tag).kind is Kind.READING for tag in columns):
        raise InputError("the data holds only analyses or charges; add the furnace's process readings")
    tags = sorted(derivable_tags(columns, furnace.constants))
    candidates = [tag for tag in tags if _is_parameter(tag, plant)]
    _require_parameters(candidates, f"the columns are {listing(history.columns)}")
    history = history[columns].dropna(how="all")
    alignment = Alignment(
        ranges={name: _range(name, plant) for name in sorted({*TAGS, *tags}) if is_status_input(name, plant)},
        constants=furnace.constants,
        gauge=BlastGauge.learn(history, furnace.usual_blast_volume),
        usual=history.mask(history == 0).median().dropna().to_dict(),
        utc_offset_s=history.index[-1].tz_convert(plant.time_zone).utcoffset().total_seconds(),
    )
    worked, held, notes = _blowing_hours(history, plant, alignment, stoppages)
    blowing = pd.DataFrame([hour.values for hour in worked], pd.DatetimeIndex([hour.end for hour in worked]), tags)
    progress(0.3)

    carried, inputs = [tag for tag in tags if plant.tag(tag).kind is Kind.LAB], set(tags) & set(REAL_TIME_INPUTS)
    if published:
        cleaned = clean_table(blowing[sorted({*candidates, *inputs})], carried, held=held)
    else:
        cleaned = clean_table(blowing[candidates], carried, held=held, most_lost=MOST_LOST, longest_fill=LONGEST_FILL_H)
    parameters = [tag for tag in candidates if tag not in cleaned.dropped]
    _require_parameters(parameters, listing((f"{tag}: {why}" for tag, why in cleaned.dropped.items()), 4))
    notes += cleaned.notes()

    rows = cleaned.table[parameters]
    if published:
        analysis, weak = screen_columns(rows, Rotation.QUARTIMAX)
        notes += [f"left {tag} out of the index: its communality is {share:.2f}" for tag, share in weak.items()]
        factored = rows[analysis.loadings.index].dropna()
        index = published_index(factored, analysis, plant)
        inputs = inputs - cleaned.dropped.keys() or set(parameters)
    else:
        factored = rows.fillna(rows.mean())
        analysis = analyse_factors(factored, Rotation.QUARTIMAX)
        levels = pd.DataFrame([hour.levels for hour in worked], blowing.index, tags)
        index = directed_index(rows, levels, analysis, plant, furnace.hearth_bands)
        if not index.chills:
            notes.append("the index cannot see a cold hearth; add the casts' hot_metal_temperature or hot_metal_si")
        inputs = {tag for tag in (*inputs, *parameters) if blowing[tag].isna().mean() <= MOST_LOST}

    scores = [index.score(hour.values, hour.lost, hour.levels) for hour in worked]
    blowing[INDEX] = [score.index if score else nan for score in scores]
    hours = blowing.asfreq("h")
    trials = {}
    targets = [INDEX, *(tag for tag in THERMAL_STATE if tag in tags and not published)]
    for done, target in enumerate(targets, 1):
        how = ForecastMethod.PAPER if published else ForecastMethod.BOOSTED
        question = ForecastSpec(target=target, inputs=sorted(inputs - {target}), horizon_h=horizon_h, method=how)
        if trial := train_forecaster(question, hours, seed):
            trials[target] = trial
            notes.append(_verdict(trial))
        elif target == INDEX:
            raise InputError(
                f"too little data: under {MIN_TRAINING_HOURS} hours have an index both then and {horizon_h} h later; "
                "give a longer history"
            )
        progress(0.3 + 0.7 * done / len(targets))

    used = sorted({*index.parameters, *inputs, *trials} - {INDEX})
    questions = [trial.forecaster.spec for trial in trials.values()]
    manifest = Manifest(
        kind="status",
        method=method,
        tags=used,
        units={tag: plant.tag(tag).unit for tag in used},
        step_s=HOUR.total_seconds(),
        trained_from=blowing.index[0].to_pydatetime(),
        trained_to=blowing.index[-1].to_pydatetime(),
        validation=_figures(len(blowing), analysis, trials),
        seed=seed,
        settings=StatusSettings(alignment=alignment, index=index, forecasts=questions).model_dump(mode="json"),
    )
    arrays = {f"{target}.{name}": a for target, trial in trials.items() for name, a in trial.forecaster.arrays.items()}
    return FitResult(ModelFile.seal(manifest, arrays), notes, hours, cleaned, factored, analysis, index, trials)


def _is_parameter(name: str, plant: Plant) -> bool:
    directed = plant.tag(name).better is not Better.NEITHER
    return name in UNDIRECTED_PARAMETERS or (directed and name not in PARTS_OF_PRESSURE_DROP)


def is_status_input(name: str, plant: Plant) -> bool:
    """Any other column is not read at all, or it would count towards whether an hour is whole or frozen."""
    unused = known_tag(name) is None or name in UNUSED or numbered("stockline", [name])
    return _is_parameter(name, plant) or not unused


def _range(name: str, plant: Plant) -> tuple[float, float]:
    tag = plant.tag(name)
    return max(tag.low, -MAX_MAGNITUDE), min(tag.high, MAX_MAGNITUDE)


def _require_parameters(parameters: list[str], context: str) -> None:
    if len(parameters) < FEWEST_PARAMETERS:
        raise InputError(
            f"the index needs {FEWEST_PARAMETERS} parameters such as blast_volume, pressure_drop or hot_metal_si, "
            f"and has {listing(parameters)} ({context}); add files, or map their columns with {option('config')}"
        )


def _blowing_hours(
    history: pd.DataFrame, plant: Plant, alignment: Alignment, stoppages: Sequence[tuple[datetime, datetime]]
) -> tuple[list[AlignedHour], set[str], list[str]]:
    """The hours that can be graded, the tags mostly sent on change, and a note of the other hours."""
    carried = AlignmentState()
    worked = []
    left_out = Counter[str]()
    hours_held = Counter[str]()
    for window in assemble_windows(to_message_batches(history, plant, DEFAULT_FURNACE), alignment.window_spec):
        logged = any(start < window.end < end + HOUR for start, end in stoppages)
        hour = alignment.align(carried, replace(window, logged_off_blast=logged))
        if hour.obstacle:
            left_out["off blast by the log" if logged else hour.obstacle.replace("_", " ")] += 1
        else:
            worked.append(hour)
            hours_held.update(window.held.keys())
    if len(worked) < MIN_TRAINING_HOURS:
        raise InputError(
            f"too little data: {len(worked)} hours on blast with readings; give at least {MIN_TRAINING_HOURS}, better months"
        )
    notes = [f"left out hours: {', '.join(f'{count:,} {why}' for why, count in left_out.items())}"] if left_out else []
    if len(worked) < AMPLE_HOURS:
        notes.append(f"{len(worked) / 24:.0f} days show little of a furnace's range; refit once there are 60 or more")
    held = [tag for tag, hours in hours_held.items() if hours > len(worked) / 2]
    return worked, derivable_tags(held, alignment.constants), notes


def _verdict(trial: ValidationResult) -> str:
    question = trial.forecaster.spec
    baselines = question.baselines
    ratios = " and ".join(f"{trial.ratio(column):.2f} times that of {name}" for column, name in baselines.items())
    verdict = f"{question.target} {question.horizon_h} h ahead, on later hours: the model's error is {ratios}"
    if unbeaten := [name for column, name in baselines.items() if not trial.beats(column)]:
        verdict += f"; it does not clearly beat {' or '.join(unbeaten)}"
    if question.method in baselines:
        verdict += f", so the forecast is {baselines[question.method]}"
    return f"{verdict}; the 90% band held {trial.band_coverage:.0%}"


def _figures(hours: int, analysis: FactorAnalysis, trials: dict[str, ValidationResult]) -> dict[str, float]:
    figures = {
        "training_hours": hours,
        "kmo": analysis.kmo,
        "bartlett_p": analysis.bartlett_p,
        "variance_explained": analysis.communalities.mean(),
    }
    for target, trial in trials.items():
        figures[f"{target}.rmse"] = trial.accuracy("forecast").rmse
        figures[f"{target}.no_change_rmse"] = trial.accuracy("no_change").rmse
        figures[f"{target}.trailing_mean_rmse"] = trial.accuracy("trailing_mean").rmse
        figures[f"{target}.trailing_span_h"] = trial.forecaster.spec.trailing_span_h
        figures[f"{target}.band_coverage"] = trial.band_coverage
    return figures
