"""The accuracy trials. Each fits one method on earlier data, scores later data, and gives named figures."""

from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path
from statistics import median

import numpy as np
import pandas as pd
from trouble import cold_spells, degrees_under_usual, wind_cuts

from tuyere.detection.fitting import fit_monitor
from tuyere.detection.method import MonitorMethod
from tuyere.detection.model import open_monitor
from tuyere.detection.parameters import DEFAULT_PARAMETERS, Parameters
from tuyere.durations import DAY, HOUR, MINUTE
from tuyere.errors import InputError
from tuyere.evaluation import Event, EventFate, evaluate
from tuyere.messages.recording import to_message_batches
from tuyere.messages.results import Result, Verdicts
from tuyere.models.modelfile import ModelFile
from tuyere.monitor.service import MonitorStep
from tuyere.plant.conditions import Condition
from tuyere.plant.config import Furnace, Plant
from tuyere.simulation import Episode, Simulator
from tuyere.simulation.history import history
from tuyere.streams.service import run_offline
from tuyere.tables import read_history

Figures = dict[str, str]
VERDICT_FIELDS = ["exceeded", "alarm", "condition", "top_variable", "caution", "caution_level"]

TEP_NORMAL_ROWS = 160
# Downs and Vogel's faults whose origin is a measured or manipulated variable.
TEP_ORIGINS = {
    4: ("xmeas_9", "xmv_10"),
    6: ("xmeas_1", "xmv_3"),
    7: ("xmeas_4", "xmv_4"),
    11: ("xmeas_9", "xmv_10"),
    14: ("xmeas_9", "xmeas_21", "xmv_10"),
}
SKAB_TRAINING_ROWS = 400
SIMULATED_SEEDS = range(10, 15)


def read(*paths: Path) -> pd.DataFrame:
    return read_history(paths, Plant(), Furnace()).values


def fit(rows: pd.DataFrame, method: MonitorMethod, parameters: Parameters = DEFAULT_PARAMETERS) -> ModelFile:
    return fit_monitor(rows, Plant(), Furnace(), method=method, parameters=parameters).file


def results(model: ModelFile, rows: pd.DataFrame) -> Iterator[Result]:
    return run_offline(MonitorStep({"a": open_monitor(model)}), to_message_batches(rows, Plant(), "a"))


def verdicts_at(model: ModelFile, rows: pd.DataFrame, times: pd.Index | None = None) -> pd.DataFrame:
    """Return the latest verdict at each time, by default the rows'. A step with no statistic is under the limit."""
    verdicts = [verdict for batch in results(model, rows) if isinstance(batch, Verdicts) for verdict in batch]
    shown = pd.DataFrame(
        [[getattr(verdict, name) for name in VERDICT_FIELDS] for verdict in verdicts],
        pd.DatetimeIndex([verdict.time for verdict in verdicts]),
        VERDICT_FIELDS,
    ).reindex(rows.index if times is None else times, method="ffill")
    return shown.assign(**{flag: shown[flag].eq(True) for flag in ("exceeded", "alarm", "caution")})


def gru_gain(*models: ModelFile) -> Figures:
    gains = [model.manifest.validation.get("gru_gain") for model in models]
    return {"held-out prediction error saved by the GRU": f"{np.mean(gains):.1%}"} if None not in gains else {}


def start_times(active: pd.Series) -> pd.DatetimeIndex:
    return active.index[active & ~active.shift(fill_value=False)]


def lead_minutes(active: pd.Series, cuts: list[pd.Timestamp]) -> list[float]:
    """Return for how many minutes a flag had been active without a break, at each wind cut."""
    return [(cut - start_times(active[:cut])[-1]) / MINUTE if active.asof(cut) else 0 for cut in cuts]


def warning_figures(model: ModelFile, normal: list[pd.DataFrame], faulty: list[pd.DataFrame]) -> Figures:
    """Measure how quiet a model is in normal periods, and how long before the operators' wind cuts it warned."""
    calm = [verdicts_at(model, rows) for rows in normal]
    hours = sum((shown.index[-1] - shown.index[0]) / HOUR for shown in calm)
    whole = pd.concat(calm)
    runs = [(verdicts_at(model, rows), wind_cuts(rows)) for rows in faulty]
    alarmed = [lead for shown, cuts in runs for lead in lead_minutes(shown.alarm, cuts)]
    warned = [lead for shown, cuts in runs for lead in lead_minutes(shown.alarm | shown.caution, cuts)]
    return {
        f"alarms in {hours:.0f} normal hours": str(sum(len(start_times(shown.alarm)) for shown in calm)),
        "normal time in alarm": f"{whole.alarm.mean():.1%}",
        "normal time in caution or alarm": f"{(whole.alarm | whole.caution).mean():.1%}",
        f"of {len(alarmed)} wind cuts, in alarm 5 min before": str(sum(lead >= 5 for lead in alarmed)),
        "in caution or alarm 5 min before": str(sum(lead >= 5 for lead in warned)),
        "lead of caution or alarm, min: least, median": f"{min(warned):.0f}, {median(warned):.0f}",
    }


def furnace_periods(data: Path) -> tuple[pd.DataFrame, list[pd.DataFrame], list[pd.DataFrame]]:
    """Return the real furnace's training period, its normal ones, and those with hangs or channels."""
    folder = data / "furnace-10s"
    normal = sorted(folder.glob("normal-*.csv"))
    faulty = sorted([*folder.glob("hanging-*.csv"), *folder.glob("channeling-*.csv")])
    return read(folder / "train.csv"), list(map(read, normal)), list(map(read, faulty))


def furnace(data: Path, method: MonitorMethod) -> Figures:
    training, normal, faulty = furnace_periods(data)
    model = fit(training, method)
    return warning_figures(model, normal, faulty) | gru_gain(model)


def hearth(folder: str, data: Path, method: MonitorMethod, parameters: Parameters = DEFAULT_PARAMETERS) -> Figures:
    """A hundred days' training. An alarm is false if the casts are never 20 °C under, from 3 h before to 6 h after."""
    rows = read(*sorted((data / folder).glob("*.csv")))
    split = rows.index[0].normalize() + 100 * DAY
    under = degrees_under_usual(rows)[split:]
    shown = verdicts_at(fit(rows[:split], method, parameters), rows, under.index)
    alarm = shown.condition == Condition.COLD_HEARTH
    spells = cold_spells(under)
    false = [time for time in start_times(alarm) if not under[time - 3 * HOUR : time + 6 * HOUR].max() >= 20]
    return {
        f"cold spells alarmed within 2 h, of {len(spells)}": str(sum(alarm[at : at + 2 * HOUR].any() for at in spells)),
        "false cold-hearth alarms a month": f"{len(false) / (len(under) * HOUR / (30 * DAY)):.1f}",
        "time in cold-hearth alarm": f"{alarm.mean():.1%}",
        "time in caution": f"{(shown.caution & ~shown.alarm).mean():.1%}",
    }


def tennessee_eastman(data: Path, method: MonitorMethod, parameters: Parameters = DEFAULT_PARAMETERS) -> Figures:
    model = fit(read(data / "tep/train.csv"), method, parameters)
    runs = {number: verdicts_at(model, read(data / f"tep/fault-{number:02}.csv")) for number in range(1, 22)}
    normal = pd.concat(
        [verdicts_at(model, read(data / "tep/normal.csv")), *(r[:TEP_NORMAL_ROWS] for r in runs.values())]
    )
    faults = {number: run[TEP_NORMAL_ROWS:] for number, run in runs.items()}
    blamed = {n: faults[n].top_variable[faults[n].exceeded][:40].value_counts().idxmax() for n in TEP_ORIGINS}
    return {
        "fault samples over the limit": f"{np.mean([fault.exceeded.mean() for fault in faults.values()]):.1%}",
        "normal samples over the limit": f"{normal.exceeded.mean():.2%}",
        "origin blamed, of 5 faults": str(sum(blamed[number] in origins for number, origins in TEP_ORIGINS.items())),
        **gru_gain(model),
    }


def skab(data: Path, method: MonitorMethod, parameters: Parameters = DEFAULT_PARAMETERS) -> Figures:
    models = []
    pairs = []
    for path in sorted((data / "skab").glob("*.csv")):
        rig = read(path)
        sensors = rig.drop(columns=["anomaly", "changepoint"])
        try:
            models.append(fit(sensors[:SKAB_TRAINING_ROWS], method, parameters))
            shown = verdicts_at(models[-1], sensors)
        except InputError:  # gaps leave too little to fill a window of 99, so this run is never scored
            shown = pd.DataFrame({"exceeded": False}, sensors.index)
        pairs.append(shown.assign(fault=rig.anomaly > 0)[SKAB_TRAINING_ROWS:])
    flagged, fault = (pd.concat(pairs)[column] for column in ("exceeded", "fault"))
    return {
        f"runs that could be fitted, of {len(pairs)}": str(len(models)),
        "F1": f"{2 * (flagged & fault).sum() / (flagged.sum() + fault.sum()):.3f}",
        "normal samples over the limit": f"{flagged[~fault].mean():.1%}",
        **gru_gain(*models),
    }


def simulated(_: Path, method: MonitorMethod) -> Figures:
    """Ten days' training, then 30 normal days, then each condition once, three days apart. The slow ones take 6 h."""
    start = datetime(2024, 3, 1, tzinfo=UTC)
    slow = {"onset": 6 * HOUR, "duration": 12 * HOUR}
    lasting = (Condition.WATER_LEAK, Condition.COLD_HEARTH, Condition.HOT_HEARTH)
    models = []
    quiet = []
    outcomes = []
    for seed in SIMULATED_SEEDS:
        models.append(fit(history(Simulator(seed), start - 10 * DAY, start, MINUTE), method))
        quiet.append(evaluate(results(models[-1], history(Simulator(seed), start, start + 30 * DAY, MINUTE)), []))
        plan = [(kind, start + (31 + 3 * number) * DAY) for number, kind in enumerate(Condition)]
        plan.append((Condition.HANGING, Simulator(seed).stove_changes(start + 52 * DAY, start + 53 * DAY)[1][0]))
        episodes = [Episode(kind, time, **(slow if kind in lasting else {})) for kind, time in plan]
        events = [Event(time, time + (12 * HOUR if kind in lasting else HOUR), kind) for kind, time in plan]
        rows = history(Simulator(seed, episodes), start + 30 * DAY, start + 54 * DAY, MINUTE)
        outcomes += evaluate(results(models[-1], rows), events).events
    caught = [outcome for outcome in outcomes if outcome.fate is EventFate.CAUGHT]
    delays = {kind: [o.delay / MINUTE for o in caught if o.event.condition is kind] for kind in Condition}
    return {
        "alarms a day in normal running": f"{np.mean([run.false_alarms_per_day for run in quiet]):.2f}",
        f"caught, of {len(outcomes)} faults": str(len(caught)),
        "rightly named": str(sum(bool(outcome.rightly_named) for outcome in caught)),
        **{f"{kind}: median delay, min": f"{median(found):.0f}" if found else "none" for kind, found in delays.items()},
        **gru_gain(*models),
    }
