"""The best and the worst shifts, days, weeks or months of a span, by one figure."""

from datetime import datetime
from itertools import pairwise
from math import inf

from sqlalchemy import Connection

from tuyere.api.reports import schemas
from tuyere.api.reports.report import judge
from tuyere.periods.figures import BETTER, RATES, FigureName, FigureReader, figure_target
from tuyere.periods.shift_hours import ShiftHours
from tuyere.periods.sums import Figure
from tuyere.plant.calendar import Period
from tuyere.storage.furnaces import FurnaceEntry
from tuyere.storage.history.catalogue import TagCatalogue
from tuyere.storage.series import SeriesStore
from tuyere.storage.spans import Span

LISTED = 10

_Period = tuple[Span, Figure]


def rank_periods(
    connection: Connection,
    series: SeriesStore,
    entry: FurnaceEntry,
    span: Span,
    now: datetime,
    *,
    period: Period,
    by: FigureName,
) -> schemas.RankingResponse:
    """Rank the periods that overlap a span and are over."""
    edges = entry.calendar.edges(period, *span)
    hours = ShiftHours(TagCatalogue(connection, entry), series, entry, Span(edges[0], edges[-1]), now)
    reader = FigureReader(connection, hours)
    figures = reader.figure(by).figures(hours.number_shifts(edges), len(edges) - 1)
    over = [(Span(*own), figure) for own, figure in zip(pairwise(edges), figures, strict=True) if own[1] <= now]
    target = figure_target(entry, by)

    def merit(each: _Period) -> float:
        return BETTER[by].sign * (each[1].value or 0)

    def listed(periods: list[_Period]) -> list[schemas.RankedPeriod]:
        return [
            schemas.RankedPeriod(**own._asdict(), **dict(judge(figure, target))) for own, figure in periods[:LISTED]
        ]

    worst_first = sorted((each for each in over if each[1].value is not None), key=merit)
    ranked = [each for each in worst_first if each[1].is_reliable]
    # Where most periods share the best value, as with no downtime, none of those is among the worst.
    worst = [each for each in ranked[: min(LISTED, len(ranked) // 2)] if merit(each) < merit(ranked[-1])]
    limit = merit((worst or ranked)[-1]) if ranked else inf
    # A stoppage often leaves a gap in the data, so the worst period of all may be one that cannot be ranked.
    unranked = [each for each in worst_first if not each[1].is_reliable]
    return schemas.RankingResponse(
        **hours.span._asdict(),
        target=target,
        ranked=len(ranked),
        best=listed(ranked[len(worst) :][::-1]),
        worst=listed(worst),
        unranked=len(over) - len(ranked),
        worst_unranked=listed([each for each in unranked if merit(each) < limit]),
        iron_source=reader.iron_and_fuel.source if by in (FigureName.IRON_PER_DAY, *RATES) else None,
        several_models=by is FigureName.INDEX and reader.has_several_models,
    )
