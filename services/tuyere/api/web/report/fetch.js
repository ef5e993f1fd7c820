// Asking for all that a shift's report holds.

import { alarmPath } from "../alarms/actions.js";
import { get, getAll } from "../api.js";
import { toIso } from "../format.js";

const MOST_ALARMS = 100;
const MOST_CAUTIONS = 100;
const MOST_NOTICES = 100;

export async function fetchReport(id, shift, signal) {
  const path = `/furnaces/${id}`;
  const span = { start: toIso(shift.start), end: toIso(shift.end) };
  const [report, { hours }, alarms, cautions, notices, takeovers] = await Promise.all([
    get(`${path}/report`, span, { signal }),
    get(`${path}/hours`, span, { signal }),
    getAll(`${path}/alarms`, span, { signal, maxItems: MOST_ALARMS }),
    getAll(`${path}/cautions`, span, { signal, maxItems: MOST_CAUTIONS }),
    getAll(`${path}/sensor-notices`, span, { signal, maxItems: MOST_NOTICES }),
    get(`${path}/takeovers`, span, { signal }),
  ]);
  // One at a time, lest the overview's request have to queue behind them.
  const inFull = [];
  for (const alarm of alarms.items.toReversed()) inFull.push(await get(alarmPath(alarm), {}, { signal }));
  const more = report.more || alarms.more || cautions.more || notices.more;
  const lists = { alarms: inFull, cautions: cautions.items.toReversed(), notices: notices.items.toReversed() };
  return { ...report, ...lists, shift, hours, takeovers, more };
}
