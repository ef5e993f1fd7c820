// The best and worst shifts, days, weeks or months of a span, by one figure.

import { RANKED_FIGURES } from "/constants.js";
import { get } from "../api.js";
import { link, paragraph } from "../dom.js";
import { DAY, formatDateMinute, formatNumber, parseTime, toIso, toSeconds } from "../format.js";
import { setQuery } from "../router.js";
import { joinSentences, t } from "../text.js";
import { fromApiSpan } from "../timespan/url.js";
import { select } from "../widgets.js";
import { comparisonUrl } from "./comparison.js";
import { describeFigure, figureColumns, figureKey, ironSourceText, severalModelsText, targetText } from "./figures.js";
import { chosenPeriod, periodName, periodWords, reportUrl } from "./periods.js";
import { dateInput, labelled } from "./toolbar.js";

const chosenFigure = ({ query }) => RANKED_FIGURES.find((name) => name === query.get("by")) ?? RANKED_FIGURES[0];

export async function fetchRanking({ route, furnace, zone }, signal) {
  const { period } = chosenPeriod(route);
  const by = chosenFigure(route);
  // The plant's day begins with its first shift. The last day counts whole.
  const dayStart = (name) => parseTime(`${route.query.get(name)} ${furnace.shifts[0]}`, zone);
  const lastDay = dayStart("to");
  const query = {
    by,
    start: dayStart("from") && toIso(dayStart("from")),
    end: lastDay && toIso(nextDay(lastDay, zone)),
  };
  const ranking = await get(`/furnaces/${furnace.id}/rankings/${period}`, query, { signal });
  return { ...ranking, period, by, span: fromApiSpan(ranking) };
}

function nextDay(time, zone) {
  const [day, clock] = formatDateMinute(time, zone).split(" ");
  return parseTime(`${toIso(toSeconds(day) + DAY).slice(0, 10)} ${clock}`, zone) ?? time;
}

export function rankingControls(ranking, { route, zone }) {
  const options = RANKED_FIGURES.map((figure) => [figure, describeFigure({ figure }).name]);
  const menu = select({ onchange: ({ target }) => setQuery({ by: target.value }) }, options, chosenFigure(route));
  function dayField(text, name, time) {
    const day = route.query.get(name) ?? (time ? formatDateMinute(time, zone).slice(0, 10) : "");
    return labelled(
      text,
      dateInput(null, day, (chosen) => setQuery({ [name]: chosen || null })),
    );
  }
  return [
    labelled(t("Rank by"), menu),
    dayField(t("From"), "from", ranking?.span.start),
    dayField(t("To"), "to", ranking && ranking.span.end - DAY),
  ];
}

export function rankingSheet(ranking, { furnace, zone }) {
  const { period, by, best, worst, worst_unranked } = ranking;
  const { name, format } = describeFigure({ figure: by });
  const nameOf = ({ start }) => periodName(period, toSeconds(start), zone);

  function section(title, items, opposite, text) {
    const compare = (item) => link(comparisonUrl(furnace, fromApiSpan(item), fromApiSpan(opposite)), text);
    const columns = [
      {
        header: periodWords()[period].name,
        className: "nowrap",
        cell: (item) =>
          link(reportUrl(furnace, period, toSeconds(item.start), toSeconds(opposite?.start)), nameOf(item)),
        csv: nameOf,
      },
      ...figureColumns(
        name,
        (item) => item,
        () => format,
      ),
      opposite && { header: t("Compare"), className: "nowrap screen-only", cell: compare, csv: null },
    ].filter(Boolean);
    const empty =
      ranking.ranked > 1 ? t("None is worse than the best.") : t("Too few periods have enough data for this figure.");
    return { title, columns, items, narrow: true, empty };
  }

  const counts = { ranked: formatNumber(ranking.ranked), unranked: formatNumber(ranking.unranked) };
  const unranked = {
    ...section(t("Perhaps among the worst"), worst_unranked, best[0], t("With the best")),
    note: t("These have too little data to be ranked. A stoppage often leaves such a gap."),
  };
  const notes = [
    t("Ranked: {ranked}. Left out for too little data: {unranked}. A period that is not over is not ranked.", counts),
    ranking.target && t("Target: {target}.", { target: targetText(ranking.target, format) }),
    figureKey(),
    ranking.iron_source && ironSourceText(ranking.iron_source),
  ];
  return {
    title: `${t("Best and worst")} · ${name}`,
    span: ranking.span,
    caveats: ranking.several_models ? [severalModelsText()] : [],
    sections: [
      section(t("Worst"), worst, best[0], t("With the best")),
      section(t("Best"), best, worst[0], t("With the worst")),
      worst_unranked.length > 0 && unranked,
    ].filter(Boolean),
    footer: paragraph(joinSentences(...notes), "note"),
    fileName: `best-and-worst-${period}-${by}`,
  };
}
