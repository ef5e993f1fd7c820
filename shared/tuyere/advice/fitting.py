"""Fitting a hearth model: how this furnace's level goes on, how surely, and within what limits it is run."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from tuyere.advice.course import TRENDS
from tuyere.advice.course_fitting import CourseExamples
from tuyere.advice.evidence import HearthMemory, HourEvidence, gather_evidence
from tuyere.advice.flame import flame_of
from tuyere.advice.heat_balance import oxygen_blown
from tuyere.advice.hours import FORECAST_H, KIND
from tuyere.advice.model import METHOD, HearthSettings, require_casts
from tuyere.advice.parameters import AdviceParameters
from tuyere.advice.readings import COAL_SOURCES, ROUGH_COKE_H, coal_flow
from tuyere.durations import HOUR, from_microseconds
from tuyere.errors import listing
from tuyere.hearth.band import HEARTH_TAGS, HearthTargets
from tuyere.messages.recording import to_message_batches
from tuyere.models.modelfile import FittedModel, Manifest, ModelFile
from tuyere.plant.blast import BLAST_TAGS
from tuyere.plant.calculated_tags import formulas_of, tags_using
from tuyere.plant.config import Furnace, Plant
from tuyere.plant.ids import DEFAULT_FURNACE
from tuyere.plant.levers import LEVER_TAGS, Lever
from tuyere.plant.tag_types import numbered
from tuyere.scoring.columns import to_table
from tuyere.scoring.hourly import Alignment, AlignmentState
from tuyere.streams.assembler import assemble_windows
from tuyere.streams.windows import Windows

_IRON_TAGS = ("production", "theoretical_iron")
_READINGS = (*LEVER_TAGS.values(), *TRENDS, "oxygen_flow", "blast_pressure", "flame_temperature")
_SOURCES = (
    *(*BLAST_TAGS, "top_co", "top_co2", "coal_set_point", "coal_rate"),
    *("coke_consumption", "coke_charged", "iron_charged"),
)
# Where a plant does not say how much iron it makes, these usual figures for each tonne do.
_OXYGEN_NM3 = 285
_COAL_KG = 150
# A lever is advised within what the furnace has run at, and at least within these shares of its usual value. The
# stoves and the blower may already give all that they can.
_LEAST_RANGES = {
    Lever.COAL: (0.7, 1.25),
    Lever.BLAST_TEMPERATURE: (0.9, 1),
    Lever.MOISTURE: (1, 2),
    Lever.WIND: (0.9, 1),
    Lever.COKE: (0.9, 1.15),
}
_USUAL_FLAME = (2050, 2400)
_PRESSURE_DROP_MARGIN = 1.1
_RARE = 0.02
# A coke rate is rough if it often jumps by this share in an hour, which no operator would do.
_JUMP = 0.03
_OFTEN = 0.2


def select_inputs(tags: Sequence[str], plant: Plant) -> list[str]:
    """Return the tags that a hearth model reads, or that those are derived from."""
    wanted = {*HEARTH_TAGS, *_READINGS, *_IRON_TAGS, *_SOURCES, *numbered("top_temperature", tags)}
    calculated = wanted.intersection(formulas_of(plant))
    return [tag for tag in tags if tag in wanted or (calculated and calculated & tags_using(plant, tag))]


def fit_hearth(history: pd.DataFrame, plant: Plant, furnace: Furnace) -> FittedModel:
    """Fit a hearth model to a table of tags. Raises InputError if it has too few casts."""
    require_casts(list(history.dropna(axis=1, how="all").columns))
    history = history[select_inputs(list(history.columns), plant)].dropna(how="all").dropna(axis=1, how="all")
    names = sorted({*history.columns, *HEARTH_TAGS, *_READINGS, *_IRON_TAGS, *_SOURCES})
    names = [name for name in names if not plant.redefines(name)]
    alignment = Alignment.learn(history, map(plant.tag, names), plant, furnace)
    windows = assemble_windows(to_message_batches(history, plant, DEFAULT_FURNACE), alignment.window_spec)
    settings = _learn_settings(history, alignment, windows)
    evidence = gather_evidence(HearthMemory(), windows, settings, HearthTargets.of(plant, furnace), furnace.advice)
    examples = CourseExamples.of(evidence)
    figures = examples.validate(settings.parameters)
    tags = _tags_read(settings)
    manifest = Manifest(
        kind=KIND,
        method=METHOD,
        tags=tags,
        units={tag: plant.tag(tag).unit for tag in tags},
        step_s=HOUR.total_seconds(),
        trained_from=from_microseconds(windows.ends.item(0)),
        trained_to=from_microseconds(windows.ends.item(-1)),
        validation=figures,
        seed=0,
        settings=settings.model_dump(mode="json"),
        formulas=alignment.formulas,
    )
    file = ModelFile.seal(manifest, examples.fit(settings.parameters))
    return FittedModel(file, _notes(figures, settings, furnace) + _band_notes(evidence))


def _tags_read(settings: HearthSettings) -> list[str]:
    tags = {*settings.usual_casts, *settings.usual_readings}
    return sorted(tags - {"coal_injection"} | set(settings.coal_source) if "coal_injection" in tags else tags)


def _learn_settings(history: pd.DataFrame, alignment: Alignment, windows: Windows) -> HearthSettings:
    hours = _hours_on_blast(alignment, windows)
    coal_source = next((source for source in COAL_SOURCES if set(source) <= set(hours)), COAL_SOURCES[0])
    if coal_source[0] in hours:
        columns = {tag: hours[tag].to_numpy() for tag in coal_source}
        hours["coal_injection"] = coal_flow(columns, coal_source, len(hours))
    is_coke_rough = "coke_rate" in hours and _is_rough(hours["coke_rate"])
    if is_coke_rough:
        hours["coke_rate"] = hours["coke_rate"].rolling(ROUGH_COKE_H, min_periods=1).median()
    usual = {tag: float(hours[tag].median()) for tag in _READINGS if tag in hours}
    flame = pd.Series(flame_of({tag: hours[tag] for tag in usual}, alignment.constants), hours.index, float)
    drop = usual.get("pressure_drop")
    return HearthSettings(
        alignment=alignment,
        usual_casts=_usual_casts(history, alignment),
        training_days=(history.index[-1] - history.index[0]).days,
        usual_readings=usual,
        iron=_usual_iron(hours, usual),
        coal_source=list(coal_source),
        is_coke_rough=is_coke_rough,
        ranges={
            lever: _widened(hours[tag], *(share * usual[tag] for share in _LEAST_RANGES[lever]))
            for lever, tag in LEVER_TAGS.items()
            if tag in usual
        },
        flame_range=_widened(flame, *_USUAL_FLAME),
        max_pressure_drop=_widened(hours["pressure_drop"], drop, _PRESSURE_DROP_MARGIN * drop)[1] if drop else None,
        parameters=AdviceParameters(),
    )


def _hours_on_blast(alignment: Alignment, windows: Windows) -> pd.DataFrame:
    """Return the whole hours on blast, with the tags that the plant has and uses most of the time."""
    measured = alignment.measure(AlignmentState(), windows)
    tags = [*_READINGS, *_IRON_TAGS, "coal_set_point", "coal_rate"]
    table = to_table(measured.values, tags, len(windows))[measured.is_whole & ~measured.is_off_blast]
    hours = pd.DataFrame(table, columns=tags).dropna(how="all")
    return hours.drop(columns=hours.columns[(hours > 0).sum() <= len(hours) / 2])


def _is_rough(values: "pd.Series[float]") -> bool:
    return bool((values.diff().abs() > _JUMP * values.median()).mean() > _OFTEN)


def _usual_casts(history: pd.DataFrame, alignment: Alignment) -> dict[str, float]:
    casts = {tag: history[tag] for tag in HEARTH_TAGS if tag in history}
    valid = {tag: values[values.between(*alignment.ranges[tag]) & (values > 0)] for tag, values in casts.items()}
    return {tag: values.median() for tag, values in valid.items() if len(values)}


def _usual_iron(hours: pd.DataFrame, usual: Mapping[str, float]) -> float:
    """Return the t/h of iron that the furnace makes. It only serves to share the coal out."""
    for tag in _IRON_TAGS:
        if tag in hours:
            return float(hours[tag].median())
    if "blast_volume" in usual:
        return float(oxygen_blown(usual) / _OXYGEN_NM3)
    return 1000 * usual.get("coal_injection", 1) / _COAL_KG


def _widened(values: "pd.Series[float]", low: float, high: float) -> tuple[float, float]:
    """Widen a range to hold all but the rarest values."""
    lowest, highest = values.quantile([_RARE, 1 - _RARE])
    return round(float(np.fmin(low, lowest)), 1), round(float(np.fmax(high, highest)), 1)


def _notes(figures: dict[str, float], settings: HearthSettings, furnace: Furnace) -> list[str]:
    ratio = figures["rmse"] / max(figures["no_change_rmse"], 1e-9)
    # The wind acts through the coal for each tonne.
    known = [lever for lever in settings.ranges if lever is not Lever.WIND or Lever.COAL in settings.ranges]
    levers = [lever for lever in known if furnace.advice.lever(lever).allowed]
    return [
        f"the level {FORECAST_H} h ahead, on later hours: the model's error is {figures['rmse']:.1f} °C, "
        f'{ratio:.2f} times that of "no change"; the 90% band held {figures["band_coverage"]:.0%}',
        f"it advises on {listing(levers)}, by rules of thumb that no plant has tried"
        if levers
        else "it gives no advice; for that, add or allow the coal, the blast temperature or the coke rate",
    ]


def _band_notes(evidence: HourEvidence) -> list[str]:
    """Warn of a target band that the furnace is not run in. Every hour would then ask for the same change."""
    heat = np.nanmedian(evidence.heats)
    if abs(heat) < 1:
        return []
    return [f"the casts were mostly {'under' if heat < 0 else 'over'} the target band; check it in the config"]
