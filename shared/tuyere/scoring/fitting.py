"""Fitting a status model: align, clean, find factors, weigh them, and learn to forecast."""

from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from itertools import compress
from typing import NamedTuple

import numpy as np
import pandas as pd

from tuyere.durations import HOUR, to_microseconds
from tuyere.errors import InputError, listing, option
from tuyere.messages.recording import to_message_batches
from tuyere.messages.results import INDEX
from tuyere.models.modelfile import Manifest, ModelFile
from tuyere.plant.blast import BLAST_TAGS
from tuyere.plant.calculated_tags import tags_using
from tuyere.plant.calculator import Calculator
from tuyere.plant.config import Furnace, Plant
from tuyere.plant.ids import DEFAULT_FURNACE
from tuyere.plant.states import BAND_PERCENT, ForecastMethod, State
from tuyere.plant.tag_types import Better, Kind
from tuyere.plant.tags import TAGS
from tuyere.scoring.choices import DEFAULT_HORIZON_H, DEFAULT_METHOD, Rotation, StatusMethod
from tuyere.scoring.cleaning import CleanedTable, clean_table
from tuyere.scoring.columns import to_table
from tuyere.scoring.directed import directed_index
from tuyere.scoring.factors import FactorAnalysis, analyse_factors, screen_columns
from tuyere.scoring.forecaster import ForecastSpec
from tuyere.scoring.hourly import Alignment, AlignmentState
from tuyere.scoring.index import IndexFormula
from tuyere.scoring.model import StatusSettings
from tuyere.scoring.validation import MIN_TRAINING_HOURS, ValidationResult, train_forecaster
from tuyere.scoring.weighting import published_index
from tuyere.streams.assembler import assemble_windows

# The paper's Table 1 is these two and every tag that has a better direction, except the pressure drop's parts.
UNDIRECTED_PARAMETERS = ("coke_consumption", "scrap_addition")
PARTS_OF_PRESSURE_DROP = ("lower_pressure_drop", "upper_pressure_drop")
REAL_TIME_INPUTS = (
    *PARTS_OF_PRESSURE_DROP,
    *("blast_volume", "blast_pressure", "blast_temperature", "blast_velocity", "oxygen_enrichment"),
    *("soft_water_flow", "top_co", "top_co2", "top_pressure", "top_temperature"),
)
THERMAL_STATE = ("hot_metal_si", "hot_metal_temperature")
MIN_PARAMETERS = 2
# With fewer hours than this, the fit advises a refit.
AMPLE_HOURS = 1200
# The paper's 5% would cost most plants their gas analysis, and interpolating over weeks would invent it.
MAX_MISSING_SHARE = 0.5
MAX_FILL_H = 3
_PROGRESS_AFTER_ALIGNING = 0.3


@dataclass(frozen=True)
class FitResult:
    """A new status model, notes on what the fit left out or found, and the working for its report.

    `hours` has every hour from the first on blast to the last, with its values and `index` as they would have been
    shown, and NaN off blast. `factored` is the table that `analysis` is of. `validations` has one for each forecast
    target: the index and, by default, the thermal state.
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
        """The columns of `hours` that are among the paper's twelve inputs."""
        return self.hours[[tag for tag in self.hours.columns if tag in REAL_TIME_INPUTS]]


class _TrainingHours(NamedTuple):
    """The hours that can be graded. Each table has a row for each. `held` tags are sent on change."""

    values: pd.DataFrame
    levels: pd.DataFrame
    lost: pd.DataFrame
    held: set[str]
    notes: list[str]


class _FittedIndex(NamedTuple):
    formula: IndexFormula
    cleaned: CleanedTable
    factored: pd.DataFrame
    analysis: FactorAnalysis
    forecast_inputs: set[str]
    notes: list[str]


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
    """Fit the index and its forecasters to a table of tags, without any `stoppages` that the plant's log gives.

    Raises InputError if there are too few parameters or hours.
    """
    history, tags = _select_columns(history, plant, furnace)
    inputs = [plant.tag(name) for name in sorted({*TAGS, *tags}) if is_status_input(name, plant)]
    alignment = Alignment.learn(history, inputs, plant, furnace)
    training = _align_hours(history, tags, plant, alignment, stoppages)
    progress(_PROGRESS_AFTER_ALIGNING)

    is_paper = method is StatusMethod.PAPER
    fitted = _fit_paper_index(training, plant) if is_paper else _fit_directed_index(training, plant, furnace)
    tables = training.values, training.lost, training.levels
    score = fitted.formula.score(*({tag: table[tag].to_numpy() for tag in tags} for table in tables))
    hours = training.values.assign(**{INDEX: score.index}).asfreq("h")
    validations = _fit_forecasters(hours, fitted.forecast_inputs, method, horizon_h, seed, progress)

    used = sorted({*fitted.formula.parameters, *fitted.forecast_inputs, *validations} - {INDEX})
    forecasters = [validation.forecaster for validation in validations.values()]
    settings = StatusSettings(alignment=alignment, index=fitted.formula, forecasts=[each.spec for each in forecasters])
    manifest = Manifest(
        kind="status",
        method=method,
        tags=used,
        units={tag: plant.tag(tag).unit for tag in used},
        step_s=HOUR.total_seconds(),
        trained_from=hours.index[0].to_pydatetime(),
        trained_to=hours.index[-1].to_pydatetime(),
        validation=_validation_figures(len(training.values), fitted.analysis, validations),
        seed=seed,
        settings=settings.model_dump(mode="json"),
        formulas=alignment.formulas,
    )
    arrays = {f"{each.spec.target}.{name}": array for each in forecasters for name, array in each.arrays.items()}
    notes = [
        *training.notes,
        *_calculated_notes(history.columns, fitted.formula, plant, furnace),
        *fitted.notes,
        *map(_describe_validation, validations.values()),
    ]
    file = ModelFile.seal(manifest, arrays)
    return FitResult(file, notes, hours, fitted.cleaned, fitted.factored, fitted.analysis, fitted.formula, validations)


def is_status_input(name: str, plant: Plant) -> bool:
    """Whether the index reads this column. Any other would only count towards whether an hour is whole or frozen."""
    read = *REAL_TIME_INPUTS, *BLAST_TAGS, *THERMAL_STATE
    return any(tag in read or _is_parameter(tag, plant) for tag in (name, *tags_using(plant, name)))


def _is_parameter(name: str, plant: Plant) -> bool:
    directed = plant.tag(name).better is not Better.NEITHER
    return name in UNDIRECTED_PARAMETERS or (directed and name not in PARTS_OF_PRESSURE_DROP)


def _require_parameters(parameters: list[str], context: str) -> None:
    if len(parameters) < MIN_PARAMETERS:
        raise InputError(
            f"the index needs {MIN_PARAMETERS} parameters such as blast_volume, pressure_drop or hot_metal_si, "
            f"and has {listing(parameters)} ({context}); add files, or map their columns with {option('config')}"
        )


def _select_columns(history: pd.DataFrame, plant: Plant, furnace: Furnace) -> tuple[pd.DataFrame, list[str]]:
    """Return the columns that the index reads, and the hourly tags that follow from them."""
    columns = [tag for tag in history.columns if is_status_input(tag, plant)]
    if columns and not any(plant.tag(tag).kind is Kind.READING for tag in columns):
        raise InputError("the data holds only analyses or charges; add the furnace's process readings")
    calculator = Calculator.of(plant, furnace.constants, columns)
    tags = sorted(tag for tag in calculator.derivable_tags(columns) if is_status_input(tag, plant))
    parameters = [tag for tag in tags if _is_parameter(tag, plant)]
    _require_parameters(parameters, f"the columns are {listing(history.columns)}")
    return history[columns].dropna(how="all"), tags


def _align_hours(
    history: pd.DataFrame,
    tags: list[str],
    plant: Plant,
    alignment: Alignment,
    stoppages: Sequence[tuple[datetime, datetime]],
) -> _TrainingHours:
    batches = to_message_batches(history, plant, DEFAULT_FURNACE)
    windows = assemble_windows(batches, alignment.window_spec)
    logged = np.zeros(len(windows), bool)
    for start, end in stoppages:
        logged |= (to_microseconds(start) < windows.ends) & (windows.ends < to_microseconds(end + HOUR))
    hours, _ = alignment.align(AlignmentState(), replace(windows, logged_off_blast=logged))
    # Live, the readings can overrule the log. Training can do without any hour that is in doubt.
    obstacles = [each or (State.OFF_BLAST if off else None) for each, off in zip(hours.obstacles, logged, strict=True)]
    hours = replace(hours, obstacles=obstacles)
    count = int(hours.usable.sum())
    if count < MIN_TRAINING_HOURS:
        raise InputError(
            f"too little data: {count} hours on blast with readings; give at least {MIN_TRAINING_HOURS}, better months"
        )
    left_out = Counter(
        "off blast by the log" if is_logged else obstacle.replace("_", " ")
        for obstacle, is_logged in zip(hours.obstacles, logged, strict=True)
        if obstacle
    )
    notes = [f"left out hours: {', '.join(f'{total:,} {why}' for why, total in left_out.items())}"] if left_out else []
    if count < AMPLE_HOURS:
        notes.append(f"{count / 24:.0f} days show little of a furnace's range; refit once there are 60 or more")
    held = list(compress(windows.tags, (~np.isnan(windows.held[hours.usable])).sum(axis=0) > count / 2))
    times = pd.to_datetime(hours.ends[hours.usable], unit="us", utc=True)
    values, levels, lost = (
        pd.DataFrame(to_table(columns, tags, len(hours))[hours.usable], times, tags)
        for columns in (hours.values, hours.levels, hours.lost)
    )
    # A calculated tag may well repeat itself, and its inputs have been checked already.
    return _TrainingHours(values, levels, lost, alignment.derivable_tags(held).union(alignment.formulas), notes)


def _clean(
    training: _TrainingHours, plant: Plant, extra_tags: Collection[str] = (), **limits: float
) -> tuple[CleanedTable, pd.DataFrame]:
    """Clean the parameters and any extra tags. Also return the table of the parameters that are left."""
    tags = [tag for tag in training.values.columns if _is_parameter(tag, plant) or tag in extra_tags]
    analyses = [tag for tag in tags if plant.tag(tag).kind is Kind.LAB]
    cleaned = clean_table(training.values[tags], analyses, held=training.held, **limits)
    parameters = [tag for tag in cleaned.table.columns if _is_parameter(tag, plant)]
    _require_parameters(parameters, listing((f"{tag}: {why}" for tag, why in cleaned.dropped.items()), 4))
    return cleaned, cleaned.table[parameters]


def _fit_paper_index(training: _TrainingHours, plant: Plant) -> _FittedIndex:
    cleaned, rows = _clean(training, plant, REAL_TIME_INPUTS)
    analysis, weak = screen_columns(rows, Rotation.QUARTIMAX)
    notes = cleaned.notes()
    notes += [f"left {tag} out of the index: its communality is {share:.2f}" for tag, share in weak.items()]
    factored = rows[analysis.loadings.index].dropna()
    inputs = set(cleaned.table.columns).intersection(REAL_TIME_INPUTS) or set(rows.columns)
    return _FittedIndex(published_index(factored, analysis, plant), cleaned, factored, analysis, inputs, notes)


def _fit_directed_index(training: _TrainingHours, plant: Plant, furnace: Furnace) -> _FittedIndex:
    cleaned, rows = _clean(training, plant, max_missing=MAX_MISSING_SHARE, max_fill=MAX_FILL_H)
    factored = rows.fillna(rows.mean())
    analysis = analyse_factors(factored, Rotation.QUARTIMAX)
    index = directed_index(rows, training.levels, analysis, plant, furnace.hearth_bands)
    notes = cleaned.notes()
    if not index.chills:
        notes.append("the index cannot see a cold hearth; add the casts' hot_metal_temperature or hot_metal_si")
    candidates = [tag for tag in training.values.columns if tag in REAL_TIME_INPUTS or tag in rows]
    inputs = {tag for tag in candidates if training.values[tag].isna().mean() <= MAX_MISSING_SHARE}
    return _FittedIndex(index, cleaned, factored, analysis, inputs, notes)


def _calculated_notes(columns: Iterable[str], index: IndexFormula, plant: Plant, furnace: Furnace) -> Iterator[str]:
    """Say which calculated tags with a better direction lack an input, and which repeat other parameters."""
    calculator = Calculator.of(plant, furnace.constants, columns)
    for name, absent in calculator.lacking.items():
        if _is_parameter(name, plant):
            yield f"left out {name}: there is no {listing(absent)}"
    for name in calculator.formulas:
        repeated = [tag for tag in calculator.direct_inputs[name] if tag in index.parameters]
        if name in index.parameters and repeated:
            yield f'{listing(repeated)} would count again in {name}; give one or the other better = "neither"'


def _fit_forecasters(
    hours: pd.DataFrame,
    inputs: set[str],
    method: StatusMethod,
    horizon_h: int,
    seed: int,
    progress: Callable[[float], None],
) -> dict[str, ValidationResult]:
    """Fit a forecaster for the index and, by default, for each tag of the thermal state that has enough hours."""
    is_paper = method is StatusMethod.PAPER
    forecast_method = ForecastMethod.PAPER if is_paper else ForecastMethod.BOOSTED
    targets = [INDEX, *(tag for tag in THERMAL_STATE if tag in hours and not is_paper)]
    validations = {}
    for done, target in enumerate(targets, 1):
        others = sorted(inputs - {target})
        spec = ForecastSpec(target=target, inputs=others, horizon_h=horizon_h, method=forecast_method)
        if validation := train_forecaster(spec, hours, seed):
            validations[target] = validation
        elif target == INDEX:
            raise InputError(
                f"too little data: under {MIN_TRAINING_HOURS} hours have an index both then and {horizon_h} h later; "
                "give a longer history"
            )
        progress(_PROGRESS_AFTER_ALIGNING + (1 - _PROGRESS_AFTER_ALIGNING) * done / len(targets))
    return validations


def _describe_validation(validation: ValidationResult) -> str:
    spec = validation.forecaster.spec
    baselines = spec.baselines
    ratios = " and ".join(f"{validation.ratio(key):.2f} times that of {name}" for key, name in baselines.items())
    note = f"{spec.target} {spec.horizon_h} h ahead, on later hours: the model's error is {ratios}"
    if unbeaten := [name for key, name in baselines.items() if not validation.beats(key)]:
        note += f"; it does not clearly beat {' or '.join(unbeaten)}"
    if spec.method in baselines:
        note += f", so the forecast is {baselines[spec.method]}"
    return f"{note}; the {BAND_PERCENT}% band held {validation.band_coverage:.0%}"


def _validation_figures(
    hours: int, analysis: FactorAnalysis, validations: dict[str, ValidationResult]
) -> dict[str, float]:
    figures = {
        "training_hours": hours,
        "kmo": analysis.kmo,
        "bartlett_p": analysis.bartlett_p,
        "variance_explained": analysis.communalities.mean(),
    }
    for target, validation in validations.items():
        figures[f"{target}.rmse"] = validation.accuracy("forecast").rmse
        figures[f"{target}.no_change_rmse"] = validation.accuracy("no_change").rmse
        figures[f"{target}.trailing_mean_rmse"] = validation.accuracy("trailing_mean").rmse
        figures[f"{target}.trailing_span_h"] = validation.forecaster.spec.trailing_span_h
        figures[f"{target}.band_coverage"] = validation.band_coverage
    return figures
