"""The figures of the fault monitor's back-test."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import UTC, datetime
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, MaxNLocator, NullLocator

from tuyere.evaluation import Evaluation, MatchRole
from tuyere.evaluation.trace import Trace
from tuyere.hearth.band import HEARTH_TAGS
from tuyere.messages.results import Alarm, Caution, Diagnosis
from tuyere.plant.conditions import HEARTH_CONDITIONS
from tuyere.plant.config import Plant
from tuyere.plant.states import State
from tuyere.reports import drawing
from tuyere.reports.close_ups import CloseUp
from tuyere.reports.downsampling import PLOT_COLUMNS, Floats, find_gaps
from tuyere.reports.drawing import DAY_S, to_days, to_seconds

Period = tuple[datetime, datetime]
_MAX_PERIODS = 8
_MAX_TITLE_LENGTH = 90
_MAX_CAUTION_LEVEL = 3
_DENSE_LINE = "#8b939c"  # months of steps fill the plot, and in black would hide the limit


def periods_with_data(trace: Trace) -> list[Period]:
    """Split a run at its long gaps. On one time axis, files from months apart would be too narrow to see."""
    times_s = trace.times_s[~trace.is_in(State.STALE)]
    if len(times_s) < 2:
        return []
    step_s = trace.step.total_seconds()
    gaps = np.diff(times_s)
    longest = np.sort(np.argsort(gaps)[1 - _MAX_PERIODS :])
    cuts = longest[gaps[longest] > max(DAY_S, 3 * step_s, len(times_s) * step_s / 4)] + 1
    return [
        (datetime.fromtimestamp(part[0] - step_s, UTC), datetime.fromtimestamp(part[-1], UTC))
        for part in np.split(times_s, cuts)
    ]


@dataclass(frozen=True)
class MonitorPlots:
    """Each public method returns an image as a `data:` URL."""

    evaluation: Evaluation
    plant: Plant
    casts: pd.DataFrame | None

    def overview(self, period: Period) -> str:
        heights = [1.1, 1.9, 1.4] if self._trace.has_caution_level else [1.0, 1.9]
        with drawing.new_figure(sum(heights)) as figure:
            panels = self._add_panels(figure, period, heights, spacing=0.28)
            self._draw_scores(panels, period, scaled_to=slice(None))
            return drawing.to_data_url(figure)

    def close_up(self, close_up: CloseUp) -> str:
        """Draw the casts for an event of the hearth, and otherwise D² with its leading signals."""
        alarm = next(outcome.alarm for outcome in self.evaluation.events if outcome.event == close_up.event)
        diagnosis = alarm.diagnosis if alarm else None
        condition = close_up.event.condition or (diagnosis and diagnosis.condition)
        period = (close_up.start, close_up.end)
        casts = self._valid_casts(period) if condition in HEARTH_CONDITIONS else {}
        score_panels = 2 if self._trace.has_caution_level else 1
        heights = [1.2] * len(casts) if casts else [1.0] * (score_panels + len(close_up.signals))
        heights.insert(0, 0.85)
        with drawing.new_figure(1.1 * sum(heights) + 0.3) as figure:
            panels = self._add_panels(figure, period, heights, spacing=0.42)
            if casts:
                self._draw_casts(panels, casts, diagnosis)
            else:
                self._draw_scores(panels, period, scaled_to=self._trace.rows(*period))
                self._draw_signals(panels[score_panels:], close_up)
            return drawing.to_data_url(figure)

    @property
    def _trace(self) -> Trace:
        return self.evaluation.trace

    @property
    def _step_s(self) -> float:
        return self._trace.step.total_seconds()

    def _add_panels(self, figure: Figure, period: Period, heights: list[float], spacing: float) -> list[Axes]:
        """Draw the lanes at the top, and return the empty panels below them, with the faults shaded."""
        top, *panels = figure.subplots(
            len(heights), sharex=True, height_ratios=heights, gridspec_kw={"hspace": spacing}
        )
        start_s, end_s = to_seconds(period)
        drawing.time_axis(top, start_s, end_s, ZoneInfo(self.plant.time_zone))
        faults = self._faults(period)
        drawing.lanes(top, self._lanes(period, faults.values()), start_s, end_s)
        next_free = period[0]
        for number, (start, end) in faults.items():
            for axes in panels:
                axes.axvspan(*to_days(to_seconds([start, end])), color=drawing.EVENT, alpha=0.1, linewidth=0)
            position = max(start, period[0])
            if position >= next_free:  # a number that would overlap the one before is only in the table
                top.text(position.timestamp() / DAY_S, -0.55, str(number), color=drawing.EVENT, weight="bold")
                next_free = position + (period[1] - period[0]) / 40
        return list(panels)

    def _faults(self, period: Period) -> dict[int, Period]:
        """Return the faults that overlap the period, by their number in the table of events."""
        end_of = self.evaluation.allowances.end_of
        events = [outcome.event for outcome in self.evaluation.events]
        return {
            number: (event.start, end_of(event))
            for number, event in enumerate(events, 1)
            if event.is_fault and event.start <= period[1] and end_of(event) >= period[0]
        }

    def _lanes(self, period: Period, faults: Iterable[Period]) -> dict[str, tuple[Floats, str]]:
        trace = self._trace
        rows = trace.rows(*period)
        end_of_run = (trace.span or period)[1]

        def spans(raised: Iterable[Alarm | Caution]) -> Floats:
            return drawing.to_spans((each.raised_at, each.ended_at or end_of_run) for each in raised)

        outcomes = self.evaluation.alarms
        lanes = {
            "Events": (drawing.to_spans(faults), drawing.EVENT),
            "Alarms": (spans(each.alarm for each in outcomes if each.role is not MatchRole.FALSE), drawing.ALARM),
            "False alarms": (spans(each.alarm for each in outcomes if each.role is MatchRole.FALSE), drawing.ALARM),
        }
        if trace.has_caution_level:
            lanes["Cautions"] = (spans(trace.cautions), drawing.CAUTION)
        judged_s = trace.times_s[rows][trace.is_judged(rows)]
        lanes["Not judged"] = (find_gaps(judged_s, self._step_s, *to_seconds(period)), drawing.RULE)
        return lanes

    def _draw_scores(self, panels: list[Axes], period: Period, scaled_to: slice) -> None:
        rows = self._trace.rows(*period)
        self._draw_statistic(panels[0], rows, scaled_to)
        if self._trace.has_caution_level:
            self._draw_caution_level(panels[1], rows)

    def _draw_statistic(self, axes: Axes, rows: slice, scaled_to: slice) -> None:
        """Draw D² and its limit, on a scale that holds the rows `scaled_to`."""
        trace = self._trace
        axes.set_title("D²")
        if not trace.is_judged(rows).any():
            axes.set_yticks([])
            return
        limit = trace.limit[rows]
        # With some methods D² can come very near to zero, and such dips would fill a logarithmic scale.
        floor = max(np.nanmin(limit) / 100, 1e-12)
        colour = drawing.INK if len(limit) < 10 * PLOT_COLUMNS else _DENSE_LINE
        drawing.line(axes, trace.times_s[rows], np.maximum(trace.statistic[rows], floor), self._step_s, colour)
        drawing.line(axes, trace.times_s[rows], limit, self._step_s, drawing.ALARM, "--")
        axes.set_yscale("log")
        shown = np.maximum(np.concatenate([trace.statistic[scaled_to], limit]), floor)
        low, high = axes.set_ylim(np.nanmin(shown) / 1.3, np.nanmax(shown) * 1.3)
        axes.yaxis.set(
            major_locator=LogLocator(numticks=5) if high > 30 * low else MaxNLocator(4),
            major_formatter=drawing.tick_label,
            minor_locator=NullLocator(),
        )

    def _draw_caution_level(self, axes: Axes, rows: slice) -> None:
        # A fault takes the level far above 1, and would flatten the rise before it.
        levels = np.minimum(self._trace.caution_level[rows], _MAX_CAUTION_LEVEL)
        axes.set_title("Caution level")
        drawing.line(axes, self._trace.times_s[rows], levels, self._step_s, drawing.INK)
        axes.axhline(1, color=drawing.CAUTION, linestyle="--")
        axes.set_ylim(0, 1.05 * _MAX_CAUTION_LEVEL)
        axes.set_yticks(range(_MAX_CAUTION_LEVEL + 1), [*map(str, range(_MAX_CAUTION_LEVEL)), f"≥{_MAX_CAUTION_LEVEL}"])

    def _draw_signals(self, panels: list[Axes], close_up: CloseUp) -> None:
        for axes, (name, signal) in zip(panels, close_up.signals.items(), strict=True):
            self._label_panel(axes, name)
            drawing.line(axes, signal.times_s, signal.expected, self._step_s, drawing.EXPECTED)
            drawing.line(axes, signal.times_s, signal.actual, self._step_s, drawing.INK)

    def _valid_casts(self, period: Period) -> dict[str, pd.Series]:
        """Return the valid hot metal samples of the period, for each tag that has any."""
        if self.casts is None:
            return {}
        casts = self.casts[(self.casts.index >= period[0]) & (self.casts.index <= period[1])]
        tags = [self.plant.tag(name) for name in HEARTH_TAGS if name in casts]
        valid = {tag.name: casts[tag.name][casts[tag.name].between(tag.low, tag.high)] for tag in tags}
        return {name: samples for name, samples in valid.items() if len(samples)}

    def _draw_casts(self, panels: list[Axes], casts: dict[str, pd.Series], diagnosis: Diagnosis | None) -> None:
        clues = {clue.tag: clue for clue in diagnosis.evidence} if diagnosis else {}
        for axes, (name, samples) in zip(panels, casts.items(), strict=True):
            self._label_panel(axes, name)
            clue = clues.get(name)
            if clue and clue.band:
                axes.axhline(clue.usual, color=drawing.EXPECTED)
                for limit in clue.band:
                    axes.axhline(limit, color=drawing.ALARM, linestyle="--")
            shown = samples.iloc[:: len(samples) // PLOT_COLUMNS + 1]
            axes.plot(to_days(to_seconds(shown.index)), shown.to_numpy(), ".", color=drawing.INK)

    def _label_panel(self, axes: Axes, name: str) -> None:
        tag = self.plant.tag(name)
        axes.set_title(tag.label[:_MAX_TITLE_LENGTH] + (f", {tag.unit}" if tag.unit else ""))
        axes.yaxis.set(major_locator=MaxNLocator(4, steps=[1, 2, 5, 10]), major_formatter=drawing.tick_label)
