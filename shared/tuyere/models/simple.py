"""A base class for a model kind that turns each step's tag values into a few numbers."""

from abc import abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from math import isfinite
from typing import NamedTuple

import numpy as np
import pandas as pd
from pydantic import BaseModel, Field, TypeAdapter, ValidationError

from tuyere.durations import SECOND
from tuyere.errors import InputError, first_problem, listing
from tuyere.messages.blocks import Message
from tuyere.messages.recording import to_message_batches
from tuyere.messages.results import OutputValue, Result, Takeover, round_significant
from tuyere.messages.schemas import Record
from tuyere.models.kind import ModelKind, ModelSource, TrainingData
from tuyere.models.modelfile import Array, FittedModel, Manifest, ModelFile
from tuyere.plant.blast import GAUGE_TAGS, BlastGauge
from tuyere.plant.config import Plant
from tuyere.plant.ids import DEFAULT_FURNACE
from tuyere.plant.tags import LAB_AGE_LIMIT
from tuyere.streams.assembler import WindowAssembler, assemble_windows
from tuyere.streams.windows import Window, WindowSpec, valid_ranges

MIN_TRAINING_STEPS = 100
_NUMBERS_BY_NAME = TypeAdapter(dict[str, float])


class Sample(NamedTuple):
    time: datetime
    value: float
    record_id: str = ""


Analyses = dict[str, Sample]  # each tag's newest


class SimpleSettings(BaseModel):
    """The part of the manifest that says which steps are scored."""

    step_s: float
    tags: list[str]
    ranges: dict[str, tuple[float, float]]  # also of the tags that only show whether the furnace is on blast
    gauge: BlastGauge

    @cached_property
    def window_spec(self) -> WindowSpec:
        return WindowSpec(self.step_s * SECOND, tags=tuple(self.ranges), ranges=self.ranges)

    def step_values(self, window: Window, analyses: Analyses) -> dict[str, float] | None:
        """Return each tag's mean or newest analysis, or None off blast or if one is missing. Updates `analyses`."""
        for record in window.records:
            if record.type == "lab":
                self._add_analysis(record, analyses)
        values = {tag: each.value for tag, each in analyses.items() if window.end - each.time <= LAB_AGE_LIMIT}
        values |= window.means
        is_logged = window.logged_off_blast and not self.gauge.is_blowing(window.means)
        if is_logged or self.gauge.off_blast(window.means) or not values.keys() >= set(self.tags):
            return None
        return {tag: values[tag] for tag in self.tags}

    def _add_analysis(self, record: Record, analyses: Analyses) -> None:
        """A record replaces its earlier version, so a value that it no longer has is withdrawn."""
        for tag, sample in list(analyses.items()):
            if (sample.time, sample.record_id) == (record.time, record.id):
                del analyses[tag]
        for tag, value in self.window_spec.valid(record.values).items():
            if tag not in analyses or record.time >= analyses[tag].time:
                analyses[tag] = Sample(record.time, value, record.id)


@dataclass(frozen=True)
class SimpleModel:
    file: ModelFile
    settings: SimpleSettings


class SimpleKind(ModelKind[SimpleModel]):
    """Set `name`, `title`, `required_tags`, `training_step` and `outputs`, and write `learn` and `score`.

    Both see only the steps in which the furnace was on blast and every required tag had a valid value. The tags may be
    readings or lab analyses. An analysis stays valid until the next one, or until it is too old.
    """

    @abstractmethod
    def learn(self, steps: pd.DataFrame) -> Mapping[str, Array]:
        """Return the model's parameters, given a row for each step. Raise InputError if the data will not do."""

    @abstractmethod
    def score(
        self, parameters: Mapping[str, Array], values: Mapping[str, float], memory: dict[str, float]
    ) -> Mapping[str, float]:
        """Return one step's outputs by name. It must do no I/O, and keep what it remembers in `memory`.

        `memory` is saved with the furnace's checkpoint, and is emptied when another model takes over.
        """

    def select_tags(self, tags: Sequence[str], plant: Plant) -> list[str]:
        return sorted({*self.required_tags, *set(GAUGE_TAGS).intersection(tags)})

    def fit(self, data: TrainingData) -> FittedModel:
        tags = {name: data.plant.tag(name) for name in data.table.columns}
        settings = SimpleSettings(
            step_s=self.training_step.total_seconds(),
            tags=list(self.required_tags),
            ranges=valid_ranges(tags.values()),
            gauge=BlastGauge.learn(data.table, data.furnace.usual_blast_volume),
        )
        steps = _training_steps(data, settings)
        manifest = Manifest(
            kind=self.name,
            method=data.method,
            tags=settings.tags,
            units={name: tags[name].unit for name in settings.tags},
            step_s=settings.step_s,
            trained_from=steps.index[0].to_pydatetime(),
            trained_to=steps.index[-1].to_pydatetime(),
            validation={"training_steps": len(steps)},
            seed=data.seed,
            settings=settings.model_dump(mode="json"),
        )
        values = {tag: float(steps[tag].iloc[-1]) for tag in settings.tags}
        file = ModelFile.seal(manifest, _require_arrays(self.learn(steps)))
        _checked_score(self, file, values, {})  # a mistake in `score` should fail the training, not the live service
        return FittedModel(file, notes=[])

    def open(self, file: ModelFile) -> SimpleModel:
        return SimpleModel(file, file.settings(SimpleSettings, self.methods))

    def window_spec(self, model: SimpleModel) -> WindowSpec:
        return model.settings.window_spec

    def service(self, source: ModelSource[SimpleModel]) -> "SimpleStep":
        return SimpleStep(self, source.active)


class SimpleState(BaseModel):
    assembler: WindowAssembler = Field(default_factory=WindowAssembler)
    analyses: Analyses = {}
    model_id: str | None = None
    scored_to: datetime | None = None
    memory: dict[str, float] = {}


class SimpleStep:
    """Scores every step of each furnace that has a model of a `SimpleKind`."""

    state_type = SimpleState

    def __init__(self, kind: SimpleKind, models: Mapping[str, SimpleModel]) -> None:
        self.name = kind.name
        self._kind = kind
        self._models = models

    def step(self, state: SimpleState, messages: Sequence[Message]) -> tuple[SimpleState, list[Result]]:
        furnace = messages[0].furnace
        results: list[Result] = []
        if model := self._models.get(furnace):
            for window in state.assembler.advance(messages, model.settings.window_spec):
                results += self._follow_model(state, furnace, model.file.manifest.id)
                results += self._score(state, furnace, model, window)
                state.scored_to = window.end
        return state, results

    def _follow_model(self, state: SimpleState, furnace: str, model_id: str) -> Iterator[Takeover]:
        if state.model_id and state.scored_to and state.model_id != model_id:
            yield Takeover(furnace, state.scored_to, self.name, model_id, state.model_id)
            state.memory = {}
        state.model_id = model_id

    def _score(self, state: SimpleState, furnace: str, model: SimpleModel, window: Window) -> Iterator[OutputValue]:
        values = model.settings.step_values(window, state.analyses)
        if values is None:
            return
        scores, state.memory = _checked_score(self._kind, model.file, values, state.memory)
        for name, value in scores.items():
            yield OutputValue(furnace, self.name, window.end, name, round_significant(value), model.file.manifest.id)


def _checked_score(
    kind: SimpleKind, file: ModelFile, values: Mapping[str, float], memory: dict[str, float]
) -> tuple[dict[str, float], dict[str, float]]:
    """Return one step's outputs, and the memory after it. Raises an error that says what `score` did wrong."""
    scores = _finite_numbers(kind.score(file.arrays, values, memory), "the result of `score`")
    if unknown := scores.keys() - {output.name for output in kind.outputs}:
        raise ValueError(f"`score` returned {listing(sorted(unknown))}; add it to the kind's `outputs`")
    return scores, _finite_numbers(memory, "`memory`")


def _finite_numbers(given: object, what: str) -> dict[str, float]:
    """NaN and infinity are dropped, because neither the saved state nor the database can hold them."""
    try:
        numbers = _NUMBERS_BY_NAME.validate_python(given)
    except ValidationError as error:
        raise TypeError(f"{what} must be a dict of single numbers by name ({first_problem(error)})") from None
    return {name: value for name, value in numbers.items() if isfinite(value)}


def _require_arrays(learned: Mapping[str, Array]) -> Mapping[str, Array]:
    if not isinstance(learned, Mapping):
        raise TypeError(f"`learn` must return a dict of arrays by name, not {type(learned).__name__}")
    for name, array in learned.items():
        if np.asarray(array).dtype.kind not in "biuf":
            raise TypeError(f"`learn` must return arrays of numbers, and {name!r} is not one")
    return learned


def _training_steps(data: TrainingData, settings: SimpleSettings) -> pd.DataFrame:
    """Cut the history into steps, exactly as the live service will."""
    batches = to_message_batches(data.table, data.plant, DEFAULT_FURNACE)
    analyses: Analyses = {}
    rows = {}
    for window in assemble_windows(batches, settings.window_spec):
        if values := settings.step_values(window, analyses):
            rows[window.end] = values
    if len(rows) < MIN_TRAINING_STEPS:
        raise InputError(
            f"too little data: {len(rows)} steps on blast have all of {listing(settings.tags)}; give a longer period"
        )
    return pd.DataFrame.from_dict(rows, orient="index")
