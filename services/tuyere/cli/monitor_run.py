"""The monitor's own step, run over files, and what the terminal is told of it."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Self
from zoneinfo import ZoneInfo

import pandas as pd

from tuyere.cli import options
from tuyere.detection.hearth_alarm import check_hearth_targets
from tuyere.detection.interface import MonitorModel
from tuyere.detection.model import open_monitor
from tuyere.hearth.band import HEARTH_TAGS, HearthTargets
from tuyere.messages.results import Alarm, Caution, Result, SensorNotice
from tuyere.models.modelfile import ModelFile
from tuyere.monitor.service import MonitorStep
from tuyere.plant.read_options import ReadOptions
from tuyere.reports.monitor_table import spacing_notes
from tuyere.reports.wording import began, duration, grounds, leading_tags, reading, words
from tuyere.runtime.console import print_note
from tuyere.streams.service import run_offline

MOST_LINES = 50


@dataclass(frozen=True)
class MonitorRun:
    model: MonitorModel
    history: options.FileHistory

    @classmethod
    def load(
        cls,
        model: Path,
        files: Sequence[Path],
        config: Path | None,
        furnace: str | None,
        time_zone: str | None,
        reading: ReadOptions,
    ) -> Self:
        """Raises InputError if the model cannot judge these files."""
        fitted = open_monitor(ModelFile.read(model, "monitor"))
        history = options.load_history(files, config, furnace, time_zone, reading, expected=fitted.manifest.tags)
        print_note(*fitted.require(history.present), *spacing_notes(fitted, next(history.table.pieces())))
        print_note(*check_hearth_targets(fitted, HearthTargets.of(history.plant, history.furnace)))
        return cls(fitted, history)

    def results(self, progress: Callable[[float], None]) -> Iterator[Result]:
        targets = HearthTargets.of(self.history.plant, self.history.furnace)
        monitor = MonitorStep({self.history.furnace_id: self.model}, targets=lambda _: targets)
        return run_offline(monitor, self.history.recording(progress))

    def casts(self) -> pd.DataFrame:
        return pd.concat([piece.filter(list(HEARTH_TAGS)).dropna(how="all") for piece in self.history.table.pieces()])

    def caveats(self) -> list[str]:
        """What would make a back-test flatter the model."""
        manifest, until = self.model.manifest, self.history.rows_until
        if until(manifest.trained_to - self.model.inputs.step) > until(manifest.trained_from):
            return ["the files overlap the model's training period, so expect more false alarms in service"]
        return []


def alarm_lines(alarms: Sequence[Alarm], zone: ZoneInfo) -> list[str]:
    lines = [
        f"alarm {_period(alarm.raised_at, alarm.ended_at, zone)}: {_diagnosis(alarm)}" for alarm in alarms[:MOST_LINES]
    ]
    return lines + _rest(len(alarms), "alarms")


def caution_lines(cautions: Sequence[Caution], zone: ZoneInfo) -> list[str]:
    lines = [
        f"caution {_period(each.raised_at, each.ended_at, zone)}, up to level {each.peak:.1f}: {grounds(each)}"
        for each in cautions[:MOST_LINES]
    ]
    return lines + _rest(len(cautions), "cautions")


def notice_lines(notices: Sequence[SensorNotice], zone: ZoneInfo) -> list[str]:
    lines = [
        f"sensor notice {_period(began(each), each.ended_at, zone)}: {each.tag} is {words(each.fault)}"
        for each in notices[:MOST_LINES]
    ]
    return lines + _rest(len(notices), "sensor notices")


def _period(start: datetime, end: datetime | None, zone: ZoneInfo) -> str:
    lasting = f"for {duration(end - start)}" if end else "until the end"
    return f"at {start.astimezone(zone).isoformat()} {lasting}"


def _diagnosis(alarm: Alarm) -> str:
    name = [words(alarm.diagnosis.condition)] if alarm.diagnosis else []
    clues = [f"{clue.tag} {reading(clue)}" for clue in alarm.diagnosis.evidence] if alarm.diagnosis else []
    return "; ".join(name + (clues or [f"led by {', '.join(leading_tags(alarm))}"]))


def _rest(count: int, things: str) -> list[str]:
    return [f"those are the first {MOST_LINES} of {count:,} {things}"] if count > MOST_LINES else []
