// The plant's alarms: those that need attention, the shelves, the load and the history.

import { acknowledgeButton, unshelveButton } from "../alarms/actions.js";
import { alarmLoadFigures, alarmLoadRows } from "../alarms/alarm-load.js";
import { alarmColumns, alarmRow } from "../alarms/columns.js";
import { conditionName, worstFirst } from "../alarms/labels.js";
import { get, getAll } from "../api.js";
import { downloadCsv } from "../csv.js";
import { button, element, paragraph, persistent, render } from "../dom.js";
import { DAY, formatDateTime, parseTime, toIso, toSeconds } from "../format.js";
import { actionColumn, csvButton, furnaceOf, pager, timeColumn } from "../lists.js";
import { loadTags } from "../tags.js";
import { t } from "../text.js";
import { field, panel, select, table } from "../widgets.js";

const PAGE = 25;

export default function mount(root, { getContext, setQuery, refreshNow }) {
  const filters = createFilters(getContext(), setQuery);
  let history;
  let load;

  function update(context) {
    filters.show(context.route.query);
    const columns = Object.values(alarmColumns(context));
    const [from, to] = [load?.start, load?.end].map(
      (time) => time && formatDateTime(toSeconds(time), context.zone).slice(0, -3),
    );
    render(
      root,
      attention(context, refreshNow),
      shelves(context, refreshNow),
      filters.root,
      load &&
        panel(
          {
            title: t("Alarm load"),
            note: t("{from} to {to}, against ISA-18.2", { from, to }),
            tools: button(t("Export CSV"), () => downloadCsv("tuyere-alarm-load.csv", alarmLoadRows(load)), {
              className: "minor",
            }),
          },
          alarmLoadFigures(load),
        ),
      history &&
        panel(
          { title: t("Alarm history"), tools: csvButton("alarms", columns, () => getAll("/alarms", asked(context))) },
          table(columns, history.items, { empty: t("No alarm was recorded in this period."), row: alarmRow }),
          pager("cursor", history.next, context, setQuery),
        ),
    );
  }

  return {
    update,
    refreshS: 10,
    async load(context, signal) {
      const query = asked(context);
      const isAhead = toSeconds(query.start) >= context.now;
      [history, load] = await Promise.all([
        get("/alarms", { ...query, limit: PAGE, cursor: context.route.query.get("cursor") }, { signal }),
        isAhead ? null : get("/alarm-load", query, { signal }),
      ]);
      // For the names in the evidence. One at a time, lest the overview's request have to queue behind them.
      const named = new Set([...context.overview.alarms, ...history.items].map(({ furnace }) => furnace));
      for (const { id } of context.overview.furnaces) if (named.has(id)) await loadTags(id, signal);
    },
  };
}

/** `from` and `to` are days in the plant's zone, both included. */
function asked(context) {
  const { query } = context.route;
  const furnace = query.get("furnace");
  const zone = furnaceOf({ furnace }, context).time_zone;
  const [from, to] = ["from", "to"].map((name) => parseTime(query.get(name) ?? "", "UTC"));
  const midnight = (day) => toIso(parseTime(toIso(day).slice(0, 10), zone) ?? day);
  return { furnace, start: from && midnight(from), end: to && midnight(to + DAY) };
}

function createFilters({ overview }, setQuery) {
  const furnaces = [["", t("All furnaces")], ...overview.furnaces.map(({ id, name }) => [id, name])];
  const day = (name) => element("input", { name, type: "date", min: "1970-01-02", max: "2199-12-30" });
  const root = element(
    "form",
    {
      className: "row filters",
      ariaLabel: t("Filters"),
      // A date is not valid while its year is half typed.
      onchange: ({ target }) =>
        target.validity.valid && setQuery({ [target.name]: target.value || null, cursor: null }),
      onsubmit: (event) => event.preventDefault(),
    },
    field(t("Furnace"), select({ name: "furnace" }, furnaces)),
    field(t("From"), day("from")),
    field(t("To"), day("to")),
  );
  function show(query) {
    for (const control of root.elements) {
      if (control !== document.activeElement) control.value = query.get(control.name) ?? "";
    }
  }
  return { root: persistent(root), show };
}

function attention(context, done) {
  const title = t("Needing attention");
  if (context.disconnected) return panel({ title }, paragraph(t("Unknown: the server does not answer."), "empty"));
  const { verdict, ...shown } = alarmColumns(context);
  const columns = [...Object.values(shown), actionColumn((alarm) => acknowledgeButton(alarm, done))];
  const items = worstFirst(context.overview.alarms);
  return panel(
    {
      title,
      className: "attention",
      note: t("Standing, or over but unacknowledged"),
      tools: items.length > 0 && csvButton("open-alarms", columns, () => ({ items })),
    },
    table(columns, items, { empty: t("No alarm needs attention."), row: alarmRow }),
  );
}

function shelves(context, done) {
  const columns = [
    { header: t("Condition"), cell: ({ condition }) => conditionName(condition) },
    { header: t("Furnace"), cell: (shelf) => furnaceOf(shelf, context).name },
    timeColumn(t("Until"), "until", context),
    { header: t("By"), cell: ({ by }) => by },
    { header: t("Reason"), cell: ({ reason }) => reason, className: "prose" },
    actionColumn((shelf) => unshelveButton(shelf, done)),
  ];
  const items = context.overview.shelves;
  const row = ({ furnace, condition }) => ({ dataset: { key: `${furnace} ${condition}` } });
  const tools = csvButton("shelves", columns, () => ({ items }));
  return items.length > 0 && panel({ title: t("Shelves"), tools }, table(columns, items, { row }));
}
