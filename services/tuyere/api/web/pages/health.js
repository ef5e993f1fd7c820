// How data is getting in and out.

import { get, getAll } from "../api.js";
import { div, link, paragraph, render } from "../dom.js";
import { describeState } from "../furnace-state.js";
import { csvButton, numberColumn, pager, timeColumn } from "../lists.js";
import { serviceName } from "../outages.js";
import { furnaceUrl } from "../router.js";
import { withSince } from "../sensors.js";
import { loadTags, tagsOf } from "../tags.js";
import { displayName, t } from "../text.js";
import { panel, table } from "../widgets.js";
import { ageColumn, furnaceColumn, proseColumn, stateColumn } from "./health/columns.js";
import { feedsTable, unscoredTable } from "./health/feeds.js";

const PAGE = 10;
// Each furnace's labels take a request. In a larger plant, the feeds' tags go by their names.
const MOST_FURNACES_LABELLED = 20;
const LOGS = ["rejects", "losses", "webhook-deliveries"];

export default function mount(root, { setQuery }) {
  let pages = {};

  function update(context) {
    const present = ({ name, title, note, columns, items, empty }) =>
      context.disconnected
        ? panel({ title }, paragraph(t("Unknown: the server does not answer."), "empty"))
        : panel(
            { title, note, tools: items.length > 0 && csvButton(name, columns, () => ({ items })) },
            table(columns, items, { empty }),
          );
    const past = ({ name, title, note, columns, empty }) =>
      pages[name] &&
      panel(
        { title, note, tools: pages[name].items.length > 0 && csvButton(name, columns, () => getAll(`/${name}`)) },
        table(columns, pages[name].items, { empty }),
        pager(name, pages[name].next, context, setQuery),
      );
    render(
      root,
      div(
        "halves",
        [
          [services, sources],
          [furnaces, sensors],
        ].map((lists) =>
          div(
            "stack",
            lists.map((list) => present(list(context))),
          ),
        ),
      ),
      setAside(context).items.length > 0 && present(setAside(context)),
      [feedsTable, unscoredTable].map((list) => present(list(context))),
      [rejects, losses, deliveries].map((list) => past(list(context))),
    );
  }

  async function load({ route, overview }, signal) {
    const page = async (name) => [
      name,
      await get(`/${name}`, { limit: PAGE, cursor: route.query.get(name) }, { signal }),
    ];
    pages = Object.fromEntries(await Promise.all(LOGS.map(page)));
    const isSmall = overview.furnaces.length <= MOST_FURNACES_LABELLED;
    for (const { id, monitor } of overview.furnaces)
      if (isSmall || monitor.open_notices.length) await loadTags(id, signal);
  }

  return { update, load };
}

function furnaces(context) {
  function judge(furnace) {
    const { headline, tone } = describeState({ ...context, furnace });
    return [headline, tone === "blind"];
  }
  return {
    name: "furnaces",
    title: t("Age of data"),
    columns: [
      { header: t("Furnace"), cell: ({ id, name }) => link(furnaceUrl(id), name), csv: ({ name }) => name },
      stateColumn(judge),
      ageColumn(t("Last reading"), ({ data }) => data.last_reading_at, context),
      numberColumn(t("Usual interval, s"), ({ data }) => data.interval_s),
    ],
    items: context.overview.furnaces,
    empty: t("No furnaces yet"),
  };
}

const services = (context) => ({
  name: "services",
  title: t("Services"),
  columns: [
    { header: t("Service"), cell: ({ name }) => serviceName(name) },
    stateColumn(({ running }) => (running ? [t("Running")] : [t("Down"), true])),
    ageColumn(t("Last heard"), ({ heard_at }) => heard_at, context),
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
      ({ state }) => ({ reading: [t("Reading")], failing: [t("Failing"), true], silent: [t("Silent"), true] })[state],
    ),
    ageColumn(t("Last read"), ({ answered_at }) => answered_at, context),
    ageColumn(t("Newest value"), ({ newest_at }) => newest_at, context),
    proseColumn(t("Problem"), "problem"),
  ],
  items: context.overview.sources,
  empty: t("No source is polled. Data that is sent to Tuyere needs none."),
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
  note: t("Set aside, and not watched"),
  columns: [
    { header: t("Tag"), cell: ({ furnace, tag }) => tagsOf(furnace).label(tag) },
    furnaceColumn(context),
    { header: t("Fault"), cell: ({ fault }) => displayName(fault) },
    timeColumn(t("Since"), "since", context),
  ],
  items: context.overview.furnaces.flatMap(({ id, monitor }) =>
    monitor.open_notices.map((notice) => ({ ...withSince(notice), furnace: id })),
  ),
  empty: t("No sensor is set aside."),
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
  note: t("The last 30 days"),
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
