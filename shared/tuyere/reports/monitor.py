"""The report of the fault monitor's back-test."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace

import pandas as pd

from tuyere.evaluation import Evaluation
from tuyere.messages.results import SensorNotice
from tuyere.models.modelfile import Manifest
from tuyere.plant.conditions import WHAT_TO_CHECK
from tuyere.plant.config import Plant
from tuyere.reports import page
from tuyere.reports.close_ups import MAX_CLOSE_UPS, CloseUp
from tuyere.reports.monitor_plots import MonitorPlots, periods_with_data
from tuyere.reports.monitor_summary import headlines

MAX_ROWS = 300


def monitor_report(
    evaluation: Evaluation,
    close_ups: Sequence[CloseUp],
    manifest: Manifest,
    plant: Plant,
    *,
    furnace: str,
    sources: Mapping[str, str],
    notes: Sequence[str] = (),
    casts: pd.DataFrame | None = None,
) -> str:
    """Return the report as HTML.

    `sources` names the input files, by their role. `notes` are caveats to show at the top. `casts` are the hot metal
    samples, for the close-ups of the hearth.
    """
    plots = MonitorPlots(evaluation, plant, casts)
    numbers = {outcome.event: number for number, outcome in enumerate(evaluation.events, 1)}
    return page.render(
        "monitor.html",
        plant,
        manifest,
        evaluation=evaluation,
        furnace=furnace,
        sources=sources,
        notes=notes,
        headlines=headlines(evaluation),
        event_numbers=numbers,
        overviews=[(period, plots.overview(period)) for period in periods_with_data(evaluation.trace)],
        close_ups=sorted((numbers[close_up.event], plots.close_up(close_up)) for close_up in close_ups),
        notices=_group_notices(evaluation.trace.notices),
        what_to_check=WHAT_TO_CHECK,
        max_rows=MAX_ROWS,
        max_close_ups=MAX_CLOSE_UPS,
    )


def _group_notices(notices: Sequence[SensorNotice]) -> list[tuple[SensorNotice, list[str]]]:
    """Group notices that differ only in their tag, since a gas analyser fails with all its tags at once."""
    tags = defaultdict(list)
    for notice in notices:
        tags[replace(notice, tag="")].append(notice.tag)
    return list(tags.items())
