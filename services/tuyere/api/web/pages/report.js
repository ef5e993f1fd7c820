// The Reports tab: the report of a shift, day, week or month, or a list of the best and worst of them.
// The URL has `period`, `at` and `against`. With `view=ranking`, it has `by`, `from` and `to`.

import { button, element, persistent, render } from "../dom.js";
import { toIso } from "../format.js";
import { runAction } from "../forms.js";
import { fetchReport } from "../report/loading.js";
import { chosenPeriod } from "../report/periods.js";
import { fetchRanking, rankingControls, rankingSheet } from "../report/ranking.js";
import { reportSheet } from "../report/sections.js";
import { saveSheet, sheetContent } from "../report/sheet.js";
import { isRanking, reportControls, toolbar } from "../report/toolbar.js";
import { session } from "../session.js";
import { t } from "../text.js";
import { loadingMessage } from "../widgets.js";

export default function mount(root, { getContext, setQuery }) {
  const article = persistent(element("article", { className: "panel sheet" }));
  // The `query` and `period` that were last loaded, with their `report` or `ranking`.
  let loaded = {};
  let drawn = [];

  const isCurrent = ({ route }) => loaded.query === String(route.query);
  const sheetOf = (context) =>
    loaded.report ? reportSheet(loaded.report, context) : rankingSheet(loaded.ranking, context);

  /** A report that was opened as the latest stays open when the next period begins. Only a wall display moves on. */
  const openReport = (context) => isCurrent(context) && session().kind === "user" && loaded.report;

  async function load(context, signal) {
    const { route, furnace } = context;
    const chosen = chosenPeriod(route);
    const at = chosen.at ?? (openReport(context) || {}).span?.start;
    const found = isRanking(route)
      ? { ranking: await fetchRanking(context, signal) }
      : { report: await fetchReport(furnace, { ...chosen, at }, signal) };
    signal?.throwIfAborted();
    if (String(getContext().route.query) !== String(route.query)) return;
    // A link far down the sheet may have led here.
    if (chosen.period !== loaded.period || Boolean(found.report) !== Boolean(loaded.report)) scrollTo(0, 0);
    loaded = { query: String(route.query), period: chosen.period, ...found };
  }

  /** Once such a report is no longer the latest, its address must say which it is. */
  function keepAddress(context) {
    const { span } = openReport(context) || {};
    const isOver = span && span.end <= context.now && context.furnace.source !== "replay";
    if (!isOver || chosenPeriod(context.route).at !== null) return;
    setQuery({ at: toIso(span.start) }, { replace: true });
    // At once, or Latest would lead back to this report until it has been loaded again.
    loaded = { ...loaded, query: String(getContext().route.query) };
  }

  /** Paper and files are kept, so they get what the server has now and not what the last poll had. */
  function freshButton(text, action, properties) {
    async function loadAndAct() {
      await load(getContext());
      const context = getContext();
      if (!root.isConnected || !isCurrent(context)) return;
      update(context);
      action(context);
    }
    return button(text, () => runAction(loadAndAct), properties);
  }

  function update(context) {
    const disabled = !isCurrent(context);
    const tools = [
      freshButton(t("Export CSV"), (now) => saveSheet(sheetOf(now), now), { disabled }),
      freshButton(t("Print"), () => print(), { className: "primary", disabled }),
    ];
    const controls = isRanking(context.route)
      ? rankingControls(loaded.ranking, context)
      : loaded.report && reportControls(loaded.report, context);
    // A sheet may have thousands of rows, which is too many to make every second.
    const basis = [loaded, Boolean(context.disconnected)];
    if (loaded.query !== undefined && basis.some((each, i) => each !== drawn[i])) {
      render(article, sheetContent(sheetOf(context), context));
      drawn = basis;
    }
    root.classList.toggle("waiting", disabled);
    render(root, toolbar(context, controls, tools), loaded.query === undefined ? loadingMessage() : article);
    keepAddress(context);
  }

  /** The latest report may not be over, and the other tabs then follow the data as usual. */
  const span = () => chosenPeriod(getContext().route).at !== null && loaded.report?.span;

  return { update, load, span, refreshS: 60 };
}
