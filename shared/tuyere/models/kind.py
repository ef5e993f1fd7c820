"""The protocol between the platform and a kind of model. `docs/extending.md` shows how to add a kind."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from itertools import chain
from math import isfinite
from typing import TYPE_CHECKING, Any, Generic, TypeVar

from sqlalchemy import Connection

from tuyere.durations import MINUTE, SECOND
from tuyere.errors import RequestError, listing, suggestion
from tuyere.messages.results import OutputValue, Result
from tuyere.models.modelfile import FittedModel, Manifest, ModelFile
from tuyere.models.performance import Performance, ServicePeriod, SignalSample
from tuyere.models.policy import Policy
from tuyere.plant.config import Furnace, Plant
from tuyere.plant.limits import Limit
from tuyere.reports.formatting import format_number
from tuyere.storage.furnaces import FurnaceEntry
from tuyere.storage.models import coverage, outputs
from tuyere.storage.models.assessments import Comparison, FigureComparison
from tuyere.storage.models.labels import AlarmLabel
from tuyere.storage.models.outputs import LastResult
from tuyere.storage.schema.results import model_outputs, output_details
from tuyere.storage.spans import Span, merge_spans
from tuyere.streams.service import Service
from tuyere.streams.windows import WindowSpec

if TYPE_CHECKING:
    import pandas as pd

ModelT = TypeVar("ModelT")


@dataclass(frozen=True)
class Output:
    """A number that a kind reports for each step. It is stored, served and drawn on the kind's page."""

    name: str
    label: str
    unit: str = ""
    limit: float | None = None  # drawn as a line on its chart
    shows_drift: bool = False  # it is in standard deviations, and a lasting shift calls for a new model


@dataclass(frozen=True)
class TrainingData:
    """A furnace's history without its stoppages, confirmed faults and excluded spans, and how to fit to it."""

    table: "pd.DataFrame"  # a column for each tag, indexed by time. Analyses and charges have rows of their own.
    plant: Plant
    furnace: Furnace
    stoppages: list[Span]
    method: str
    step: timedelta | None  # set only if the engineer chose one
    seed: int
    progress: Callable[[float], None]


@dataclass(frozen=True)
class ModelSource(Generic[ModelT]):
    """What a kind's step may look up, besides its state and its messages."""

    active: Mapping[str, ModelT]  # by furnace. It changes when a model is activated.
    load: Callable[[str], ModelT]  # any model of the kind, by id
    find_furnace: Callable[[str], FurnaceEntry | None]
    is_in_service: bool = False  # it reads the log, and is not run for a back-test or on the stored past

    def find_limits(self, kind: str, furnace: str) -> list[Limit]:
        """Return a furnace's limits on a kind's figures. Out of service there are none, so that nothing alarms."""
        entry = self.find_furnace(furnace) if self.is_in_service else None
        return [limit for limit in entry.limits if limit.kind == kind] if entry else []


@dataclass(frozen=True)
class Backtest:
    """The results of a candidate, and then of the active model if there is one. They begin before `span` does."""

    runs: Sequence[Iterable[Result]]
    span: Span
    active_id: str | None
    alarms: Sequence[AlarmLabel]

    def report(self, **parts: Any) -> Comparison:
        return Comparison(start=self.span.start, end=self.span.end, active_id=self.active_id, **parts)


class ModelKind(ABC, Generic[ModelT]):
    """How to fit, open, step, compare and assess one kind of model.

    The trainer, the registry, the command line and the API know a kind only through this class. The defaults suit a
    kind whose step gives `OutputValue` and `OutputDetail` results. `SimpleKind` also has defaults for the abstract
    methods.
    """

    name: str  # also the name of its consumer of the log
    title: str
    description = ""
    translations: Mapping[str, Mapping[str, str]] = {}  # its texts on the screens, by language and then by the English
    policy = Policy()
    methods: Sequence[str] = ("default",)  # the first is the default
    outputs: Sequence[Output] = ()
    required_tags: Sequence[str] = ()  # a furnace that has not sent these gets no model
    one_of_tags: Sequence[str] = ()  # nor does one that has sent none of these, if there are any
    training_step = MINUTE  # readings are averaged over this before the fit
    has_fixed_step = True  # otherwise an engineer may choose the step
    poll_wait_s = 1.0  # how long its service may collect messages before it steps
    learns_normal_running = False  # if so, a model that was trained over a confirmed fault is not activated

    @abstractmethod
    def fit(self, data: TrainingData) -> FittedModel:
        """Train a model, and make its file with `ModelFile.seal`. Raises InputError if the data will not do.

        It runs in a process of its own. The default `learned_time` needs `training_steps` in the manifest's validation.
        """

    @abstractmethod
    def open(self, file: ModelFile) -> ModelT:
        """Make a model ready to score. Raises InputError if the file cannot be used."""

    @abstractmethod
    def window_spec(self, model: ModelT) -> WindowSpec:
        """Return the model's step and the tags that it reads."""

    @abstractmethod
    def service(self, source: ModelSource[ModelT]) -> Service[Any]:
        """Return the pure step that scores messages. The live service, back-tests and the stored past all run it."""

    def missing_tags(self, sent: Collection[str]) -> list[str]:
        """Name what a furnace must still send before it can have a model."""
        missing = [tag for tag in self.required_tags if tag not in sent]
        if self.one_of_tags and not any(tag in sent for tag in self.one_of_tags):
            missing.append(" or ".join(self.one_of_tags))
        return missing

    def select_tags(self, tags: Sequence[str], plant: Plant) -> list[str]:
        """Return those of the offered tags that a fit can use."""
        return list(self.required_tags or tags)

    def check_tags(self, model: ModelT, present: Collection[str]) -> list[str]:
        """Return notes on what files with these tags lack. Raise InputError if they must not be replayed."""
        missing = self.missing_tags(present)
        return [f"the data has no {listing(missing)}, so the {self.name} model gives no results"] if missing else []

    def learned_time(self, manifest: Manifest) -> timedelta:
        """Return how much of a model's training period was normal running with data."""
        return manifest.step_s * manifest.validation["training_steps"] * SECOND

    def details(self, manifest: Manifest) -> dict[str, Any]:
        """Return the fields of the API's `VersionDetails` that only this kind has."""
        return {}

    def compare(self, backtest: Backtest) -> Comparison:
        """Sum up the runs of a back-test, side by side."""
        summaries = (self.summarize(self._output_table(run, backtest.span)) for run in backtest.runs)
        candidate, *active = ({label: value for label, value in each.items() if isfinite(value)} for each in summaries)
        return backtest.report(figures=FigureComparison(candidate=candidate, active=active[0] if active else None))

    def summarize(self, values: "pd.DataFrame") -> dict[str, float]:
        """Return labelled figures for one run of a back-test. `values` has a column for each output."""
        figures = {"Steps scored": float(len(values))}
        for output in self.outputs:
            unit = f" ({output.unit})" if output.unit else ""
            figures[f"{output.label}, mean{unit}"] = values[output.name].mean()
            figures[f"{output.label}, standard deviation{unit}"] = values[output.name].std()
        return figures

    def comparison_lines(self, report: Comparison) -> Iterator[str]:
        """Describe a comparison for the terminal."""
        if figures := report.figures:
            for name, run in ("this", figures.candidate), ("active", figures.active or {}):
                yield from (f"{name}: {label}: {format_number(value)}" for label, value in run.items())

    def signal_samples(self, period: ServicePeriod) -> Iterable[SignalSample]:
        """Return a sample for each hour that the model scored, with how far each signal was from its training level."""
        drifting = [output.name for output in self.outputs if output.shows_drift]
        hours = outputs.hourly_means(
            period.connection, period.furnace, self.name, period.span, period.manifest.id, drifting
        )
        return map(SignalSample._make, hours)

    def assess(self, period: ServicePeriod, samples: Sequence[SignalSample]) -> Performance:
        """Say how the active model has done, apart from its age and its drift."""
        return Performance()

    def last_result(self, connection: Connection, furnace: str) -> LastResult | None:
        """Find the last step that was scored. After a saved state is discarded, scoring goes on from there."""
        tables = model_outputs, output_details
        found = (outputs.last_result(connection, table, furnace=furnace, kind=self.name) for table in tables)
        return max(filter(None, found), default=None)

    def scored_spans(self, connection: Connection, furnace: str, span: Span, step: timedelta) -> list[Span]:
        """Return the parts of a span that have results. The rest of the stored past is scored afterwards."""
        tables = model_outputs, output_details
        found = (coverage.scored_spans(connection, table, furnace, span, step, kind=self.name) for table in tables)
        return merge_spans(chain.from_iterable(found))

    def end_open_results(self, connection: Connection, furnace: str, last: LastResult) -> list[Result]:
        """Return results that end whatever is still open, such as alarms. Called when a saved state is discarded."""
        return []

    def _output_table(self, results: Iterable[Result], span: Span) -> "pd.DataFrame":
        import pandas as pd  # the commands that manage models do without it

        by_output: dict[str, dict[datetime, float]] = {output.name: {} for output in self.outputs}
        for result in results:
            if isinstance(result, OutputValue) and span.contains(result.time):
                by_output[result.name][result.time] = result.value
        return pd.DataFrame(by_output, dtype=float)


Kinds = Mapping[str, ModelKind[Any]]


def require_kind(kinds: Kinds, name: str) -> ModelKind[Any]:
    if name not in kinds:
        raise RequestError(
            f"no model kind {name[:64]!r} is installed, or it could not be loaded; {suggestion(name, kinds)}"
        )
    return kinds[name]
