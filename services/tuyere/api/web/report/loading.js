// Fetches all that a report shows.

import { get, getAll } from "../api.js";
import { toIso, toSeconds } from "../format.js";
import { historyFetcher } from "../timespan/page.js";
import { fromApiSpan, toApiSpan } from "../timespan/url.js";
import { fetchComparison } from "./comparison.js";
import { isShort } from "./periods.js";

/** The figures with a column `compared`, for the period before or else for `other`, which is another report's. */
function withCompared(figures, other) {
  const isSame = (a, b) => a.figure === b.figure && a.tag?.name === b.tag?.name;
  const inOther = (row) => other.rows.find((each) => isSame(each, row))?.whole ?? { value: null, coverage: 0 };
  return {
    ...figures,
    compared: fromApiSpan(other ?? figures.before),
    rows: figures.rows.map((row) => ({ ...row, compared: other ? inOther(row) : row.before })),
    hasOtherIron: Boolean(other?.iron_source && figures.iron_source && other.iron_source !== figures.iron_source),
  };
}

/** The report for what `chosenPeriod` returns. */
export async function fetchReport(furnace, { period, at, against }, signal) {
  const base = `/furnaces/${furnace.id}`;
  const fetchFigures = (time) => get(`${base}/reports/${period}`, { at: time && toIso(time) }, { signal });
  const figures = withCompared(...(await Promise.all([fetchFigures(at), against && fetchFigures(against)])));
  const span = fromApiSpan(figures);
  const before = fromApiSpan(figures.before);
  const fetchOne = (path, query) => get(`${base}/${path}`, { ...toApiSpan(span), ...query }, { signal });
  const fetchList = (path) => getAll(`${base}/${path}`, toApiSpan(span), { signal });
  const [totals, hours, comparison, ...lists] = await Promise.all([
    fetchOne("report", isShort(period) ? {} : { lines: 0 }),
    isShort(period) ? fetchOne("hours").then(({ hours }) => hours) : [],
    (period !== "shift" || against) && fetchComparison(historyFetcher(furnace, signal), span, figures.compared),
    ...["alarms", "remarks", "cautions", "sensor-notices", "logbook"].map(fetchList),
  ]);
  const [alarms, remarks, cautions, notices, logbook] = lists.map(({ items }) => items.toReversed());
  const more = (isShort(period) && totals.more) || lists.some((list) => list.more);
  const times = { span, before, fetchedAt: toSeconds(figures.as_of) };
  return { ...totals, ...figures, ...times, hours, comparison, alarms, remarks, cautions, notices, logbook, more };
}
