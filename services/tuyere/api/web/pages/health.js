// Data health: the state of the services, sources and feeds, and the logs of what was rejected, lost or sent.

import { DELIVERY_RETENTION_S } from "/constants.js";
import { get, getAll } from "../api.js";
import { div, link, paragraph, render } from "../dom.js";
import { DAY } from "../format.js";
import { describeState } from "../furnace-state.js";
import { csvButton, furnaceColumn, numberColumn, pager, proseColumn, timeColumn } from "../lists.js";
import { serviceName } from "../outages.js";
import { furnaceUrl } from "../router.js";
import { loadTags, tagsOf, withSince } from "../tags.js";
import { displayName, t } from "../text.js";
import { panel, table } from "../widgets.js";
import { ageColumn, stateColumn } from "./health/columns.js";
import { feedsTable, unscoredTable } from "./health/feeds.js";

const PAGE_SIZE = 10;
// Each furnace's labels cost a request. In a larger plant, the feeds show their tags' names instead.
const MAX_LABELLED_FURNACES = 20;
const LOG_NAMES = ["rejects", "losses", "webhook-deliveries"];

// Each table below is a function of the context that returns `{ name, title, note, columns, items, empty }`.
// A log has no `items`: they are fetched from the API's path of its `name`.
export default function mount(root, { setQuery }) {
  let logPages = {};

  function update(context) {
    function currentPanel(describeTable) {
      const { name, title, note, columns, items, empty } = describeTable(context);
      if (context.disconnected)
        return panel({ title }, paragraph(t("Unknown: the server is not responding."), "empty"));
      const tools = items.length > 0 && csvButton(name, columns, items);
      return panel({ title, note, tools }, table(columns, items, { empty }));
    }
    function logPanel(describeTable) {
      const { name, title, note, columns, empty } = describeTable(context);
      if (!logPages[name]) return null;
      const { items, next } = logPages[name];
      const tools = items.length > 0 && csvButton(name, columns, () => getAll(`/${name}`));
      return panel({ title, note, tools }, table(columns, items, { empty }), pager(name, next, context, setQuery));
    }
    const stack = (...tables) => div("stack", tables.map(currentPanel));
    render(
      root,
      div("halves", stack(services, sources), stack(furnaces, sensors)),
      setAside(context).items.length > 0 && currentPanel(setAside),
      [feedsTable, unscoredTable].map(currentPanel),
      [rejects, losses, deliveries].map(logPanel),
    );
  }

  async function load({ route, overview }, signal) {
    const fetchPage = (name) => get(`/${name}`, { limit: PAGE_SIZE, cursor: route.query.get(name) }, { signal });
    logPages = Object.fromEntries(await Promise.all(LOG_NAMES.map(async (name) => [name, await fetchPage(name)])));
    const isSmallPlant = overview.furnaces.length <= MAX_LABELLED_FURNACES;
    for (const { id, monitor } of overview.furnaces) {
      if (isSmallPlant || monitor.open_notices.length) await loadTags(id, signal);
    }
  }

  return { update, load };
}

const furnaces = (context) => ({
  name: "furnaces",
  title: t("Age of data"),
  columns: [
    { header: t("Furnace"), cell: ({ id, name }) => link(furnaceUrl(id), name), csv: ({ name }) => name },
    stateColumn((furnace) => {
      const { headline, tone } = describeState({ ...context, furnace });
      return [headline, tone === "unknown"];
    }),
    ageColumn(t("Last reading"), ({ data }) => data.last_reading_at, context),
    numberColumn(t("Usual interval, s"), ({ data }) => data.interval_s),
  ],
  items: context.overview.furnaces,
  empty: t("No furnaces yet"),
});

const services = (context) => ({
  name: "services",
  title: t("Services"),
  columns: [
    { header: t("Service"), cell: ({ name }) => serviceName(name) },
    stateColumn(({ running }) => (running ? [t("Running")] : [t("Down"), true])),
    ageColumn(t("Last seen"), ({ heard_at }) => heard_at, context),
    numberColumn(t("Messages behind"), ({ lag }) => lag),
  ],
  items: context.overview.services,
  empty: t("No service has reported for a live furnace."),
});

const sources = (context) => ({
  name: "sources",
  title: t("Sources"),
  columns: [
    { header: t("Source"), cell: ({ name, kind }) => `${name} (${kind})` },
    furnaceColumn(context),
    stateColumn(
      ({ state }) =>
        ({ reading: [t("Reading")], failing: [t("Failing"), true], silent: [t("Not responding"), true] })[state],
    ),
    ageColumn(t("Last read"), ({ answered_at }) => answered_at, context),
    ageColumn(t("Newest value"), ({ newest_at }) => newest_at, context),
    proseColumn(t("Problem"), "problem"),
  ],
  items: context.overview.sources,
  empty: t("No source is configured. Data that is sent to Tuyere does not need one."),
});

const setAside = (context) => ({
  name: "set-aside",
  title: t("Furnaces set aside"),
  note: t("Each resumes by itself after an upgrade or a change of model. See tuyere set-aside list."),
  columns: [
    furnaceColumn(context),
    { header: t("Service"), cell: ({ consumer }) => serviceName(consumer) },
    timeColumn(t("Since"), "since", context),
    numberColumn(t("Messages kept"), ({ messages }) => messages),
    proseColumn(t("Problem"), "reason"),
  ],
  items: context.overview.furnaces.flatMap(({ set_aside }) => set_aside),
});

const sensors = (context) => ({
  name: "sensors",
  title: t("Sensors to check"),
  note: t("Not monitored until they work again"),
  columns: [
    { header: t("Tag"), cell: ({ furnace, tag }) => tagsOf(furnace).label(tag) },
    furnaceColumn(context),
    { header: t("Fault"), cell: ({ fault }) => displayName(fault) },
    timeColumn(t("Since"), "since", context),
  ],
  items: context.overview.furnaces.flatMap(({ id, monitor }) =>
    monitor.open_notices.map((notice) => ({ ...withSince(notice), furnace: id })),
  ),
  empty: t("No sensor fault has been found."),
});

const rejects = (context) => ({
  name: "rejects",
  title: t("Rejects"),
  note: t("Messages that could not be used"),
  columns: [
    timeColumn(t("Time"), "rejected_at", context),
    proseColumn(t("Topic"), "topic"),
    proseColumn(t("Origin"), "origin"),
    numberColumn(t("Bytes"), ({ size }) => size),
    proseColumn(t("Reason"), "reason"),
  ],
  empty: t("Nothing has been rejected."),
});

const losses = (context) => ({
  name: "losses",
  title: t("Losses"),
  note: t("Messages, readings or saved state that were lost"),
  columns: [
    timeColumn(t("Time"), "noticed_at", context),
    { header: t("Service"), cell: ({ consumer }) => serviceName(consumer) },
    { header: t("Topic"), cell: ({ topic, partition }) => `${topic} / ${partition}` },
    numberColumn(t("Messages"), ({ messages }) => messages),
    { header: t("Furnace"), cell: ({ furnaces }) => furnaces.join(", ") },
    proseColumn(t("Reason"), "reason"),
  ],
  empty: t("Nothing has been lost."),
});

const deliveries = (context) => ({
  name: "webhook-deliveries",
  title: t("Webhook deliveries"),
  note: t("The last {count} days", { count: DELIVERY_RETENTION_S / DAY }),
  columns: [
    timeColumn(t("Time"), "made_at", context),
    proseColumn(t("Webhook"), "webhook"),
    proseColumn(t("Event"), "event"),
    stateColumn(({ fate, problem }) => [displayName(fate), fate !== "delivered" && problem]),
    numberColumn(t("Attempts"), ({ attempts }) => attempts),
    timeColumn(t("Last or next attempt"), "due_at", context),
    proseColumn(t("Problem"), "problem"),
  ],
  empty: t("No webhook has been called."),
});
