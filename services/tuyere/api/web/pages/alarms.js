// The plant's alarms: those that need attention, the shelves, the load and the history.

import { acknowledgeButton, unshelveButton } from "../alarms/actions.js";
import { alarmLoadPanel } from "../alarms/alarm-load.js";
import { alarmColumns, alarmKey } from "../alarms/columns.js";
import { conditionName, worstFirst } from "../alarms/labels.js";
import { limitsPanel } from "../alarms/limit-panels.js";
import { get, getAll } from "../api.js";
import { element, paragraph, persistent, render } from "../dom.js";
import { DAY, MAX_DATE, MIN_DATE, parseTime, toIso, toIsoDate, toSeconds } from "../format.js";
import { furnaceOf } from "../furnace-state.js";
import { actionColumn, csvButton, furnaceColumn, pager, proseColumn, textColumn, timeColumn } from "../lists.js";
import { loadTags } from "../tags.js";
import { t } from "../text.js";
import { disconnectedPanel, field, panel, select, table } from "../widgets.js";

const PAGE_SIZE = 25;

export default function mount(root, { getContext, setQuery, refreshNow }) {
  const filters = createFilters(getContext(), setQuery);
  let alarmPage;
  let alarmLoad;
  let limits;

  function update(context) {
    filters.update(context.route.query);
    render(
      root,
      attentionPanel(context, refreshNow),
      shelvesPanel(context, refreshNow),
      filters.root,
      alarmLoad && alarmLoadPanel(alarmLoad, context),
      alarmPage && historyPanel(alarmPage, context, setQuery),
      limitsOrHint(limits, context, refreshNow),
    );
  }

  async function load(context, signal) {
    const { overview, route, now } = context;
    const query = filterQuery(context);
    const chosen = chosenFurnace(context);
    [alarmPage, alarmLoad, limits] = await Promise.all([
      get("/alarms", { ...query, limit: PAGE_SIZE, cursor: route.query.get("cursor") }, { signal }),
      toSeconds(query.start) >= now ? null : get("/alarm-load", query, { signal }),
      chosen && get(`/furnaces/${chosen.id}/limits`, {}, { signal }).then((items) => ({ furnace: chosen, items })),
    ]);
    // The evidence needs the tags' labels. Load one at a time, so that the overview's request does not have to wait.
    const listed = new Set([...overview.alarms, ...alarmPage.items].map(({ furnace }) => furnace));
    for (const { id } of overview.furnaces) if (listed.has(id)) await loadTags(id, signal);
  }

  return { update, load, refreshS: 10 };
}

/** The furnace in the filter, or the only one. */
function chosenFurnace({ overview: { furnaces }, route }) {
  return furnaces.length === 1 ? furnaces[0] : furnaces.find(({ id }) => id === route.query.get("furnace"));
}

function limitsOrHint(limits, context, onChange) {
  const { furnace, items } = limits ?? {};
  if (furnace) return items.length > 0 && limitsPanel(items, { ...context, furnace }, onChange);
  const hasLimits = context.overview.furnaces.some((each) => each.limits.count > 0);
  return hasLimits && paragraph(t("Choose a furnace to see its limits."), "note");
}

/** The API's query for the URL's filters. `from` and `to` are days in the plant's zone, both included. */
function filterQuery(context) {
  const { query } = context.route;
  const furnace = query.get("furnace");
  const zone = furnaceOf({ furnace }, context).time_zone;
  const [from, to] = ["from", "to"].map((name) => parseTime(query.get(name) ?? "", "UTC"));
  const midnight = (day) => toIso(parseTime(toIsoDate(day), zone) ?? day);
  return { furnace, start: from && midnight(from), end: to && midnight(to + DAY) };
}

function createFilters({ overview }, setQuery) {
  const furnaces = [["", t("All furnaces")], ...overview.furnaces.map(({ id, name }) => [id, name])];
  const dateInput = (name) => element("input", { name, type: "date", min: MIN_DATE, max: MAX_DATE });
  // A date is not valid while its year is half typed.
  const onchange = ({ target }) =>
    target.validity.valid && setQuery({ [target.name]: target.value || null, cursor: null });
  const root = element(
    "form",
    { className: "row filters", ariaLabel: t("Filters"), onchange, onsubmit: (event) => event.preventDefault() },
    field(t("Furnace"), select({ name: "furnace" }, furnaces)),
    field(t("From"), dateInput("from")),
    field(t("To"), dateInput("to")),
  );
  function update(query) {
    for (const control of root.elements) {
      if (control !== document.activeElement) control.value = query.get(control.name) ?? "";
    }
  }
  return { root: persistent(root), update };
}

function attentionPanel(context, onChange) {
  const title = t("Needing attention");
  if (context.disconnected) return disconnectedPanel(title);
  const { verdict: _, ...shown } = alarmColumns(context);
  shown.ended = { ...shown.ended, cell: null }; // few of these have ended, and the button needs the room
  const columns = [...Object.values(shown), actionColumn((alarm) => acknowledgeButton(alarm, onChange))];
  const alarms = worstFirst(context.overview.alarms);
  const tools = alarms.length > 0 && csvButton("open-alarms", columns, alarms);
  return panel(
    { title, className: "attention", note: t("Active, or ended but unacknowledged"), tools },
    table(columns, alarms, { empty: t("No alarm needs attention."), key: alarmKey }),
  );
}

function shelvesPanel(context, onChange) {
  const { shelves } = context.overview;
  const columns = [
    { header: t("Condition"), cell: ({ condition }) => conditionName(condition) },
    furnaceColumn(context),
    timeColumn(t("Until"), "until", context),
    textColumn(t("By"), "by"),
    proseColumn(t("Reason"), "reason"),
    actionColumn((shelf) => unshelveButton(shelf, onChange)),
  ];
  const key = ({ furnace, condition }) => `${furnace} ${condition}`;
  const tools = csvButton("shelves", columns, shelves);
  return shelves.length > 0 && panel({ title: t("Shelves"), tools }, table(columns, shelves, { key }));
}

function historyPanel({ items, next }, context, setQuery) {
  const columns = Object.values(alarmColumns(context));
  return panel(
    { title: t("Alarm history"), tools: csvButton("alarms", columns, () => getAll("/alarms", filterQuery(context))) },
    table(columns, items, { empty: t("No alarm was recorded in this period."), key: alarmKey }),
    pager("cursor", next, context, setQuery),
  );
}
