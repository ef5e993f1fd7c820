// Fetches the data of a shift report.

import { alarmPath } from "../alarms/actions.js";
import { get, getAll } from "../api.js";
import { toApiSpan } from "../timespan/url.js";

const MAX_ITEMS = 100; // in each list

export async function fetchReport(id, shift, signal) {
  const fetchOne = (path) => get(`/furnaces/${id}/${path}`, toApiSpan(shift), { signal });
  const fetchList = (path) => getAll(`/furnaces/${id}/${path}`, toApiSpan(shift), { signal, maxItems: MAX_ITEMS });
  const [report, { hours }, takeovers, ...lists] = await Promise.all([
    ...["report", "hours", "takeovers"].map(fetchOne),
    ...["alarms", "cautions", "sensor-notices"].map(fetchList),
  ]);
  const [listedAlarms, cautions, notices] = lists.map(({ items }) => items.toReversed());
  // One at a time, so that the overview's request does not have to wait behind them.
  const alarms = [];
  for (const alarm of listedAlarms) alarms.push(await get(alarmPath(alarm), {}, { signal }));
  const more = [report, ...lists].some((each) => each.more);
  return { ...report, shift, hours, takeovers, alarms, cautions, notices, more };
}
