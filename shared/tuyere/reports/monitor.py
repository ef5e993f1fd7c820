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
from tuyere.reports.monitor_plots import Plots, stretches
from tuyere.reports.monitor_summary import headlines

MOST_ROWS = 300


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
    """The page, as HTML. `sources` names the files by what they are; `notes` are caveats to show at the top.

    `casts` are the hot metal's samples, for the close-ups of the hearth.
    """
    plots = Plots(evaluation, plant, casts)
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
        overviews=[(span, plots.overview(span)) for span in stretches(evaluation.trace)],
        close_ups=sorted((numbers[close_up.event], plots.close_up(close_up)) for close_up in close_ups),
        notices=_together(evaluation.trace.notices),
        what_to_check=WHAT_TO_CHECK,
        most_rows=MOST_ROWS,
        most_close_ups=MAX_CLOSE_UPS,
    )


def _together(notices: Sequence[SensorNotice]) -> list[tuple[SensorNotice, list[str]]]:
    """Notices that differ only in their tag, as one: a gas analyser fails with all its tags at once."""
    tags = defaultdict(list)
    for notice in notices:
        tags[replace(notice, tag="")].append(notice.tag)
    return list(tags.items())
