// One entry of the logbook: what it says now, and every version that it has had.

import { get } from "../api.js";
import { div, element, link, paragraph, render } from "../dom.js";
import { HOUR, formatDateMinute, toSeconds } from "../format.js";
import { proseColumn, textColumn, timeColumn } from "../lists.js";
import { contentCell, contentColumn, standingText } from "../logbook/columns.js";
import { entryButtons } from "../logbook/forms.js";
import { fetchLabTags, withLabTags } from "../logbook/lab-tags.js";
import { entryPath, kindName } from "../logbook/labels.js";
import { furnaceUrl } from "../router.js";
import { t } from "../text.js";
import { toApiSpan } from "../timespan/url.js";
import { chip, factList, panel, table } from "../widgets.js";

// The charts of an entry begin this long before it, and end this long after.
const CHART_MARGIN_S = 4 * HOUR;

export default function mount(root, { reload, refreshNow }) {
  let entry;
  let labTags;

  function onSaved() {
    reload();
    refreshNow();
  }

  async function load({ furnace, route }, signal) {
    try {
      const path = entryPath(furnace, route.entry);
      [entry, labTags] = await Promise.all([get(path, {}, { signal }), fetchLabTags(furnace, signal)]);
    } catch (error) {
      if (entry || ![404, 422].includes(error.status)) throw error;
      const message = t("The logbook has no entry “{entry}”.", route);
      render(root, paragraph(message), link(furnaceUrl(furnace.id, "logbook"), t("Logbook")));
    }
  }

  function update(pageContext) {
    if (!entry) return;
    const context = withLabTags(pageContext, labTags);
    render(root, summaryPanel(entry, context, onSaved), versionsPanel(entry, context));
  }

  return { load, update };
}

function summaryPanel(entry, context, onSaved) {
  const timeText = (time) => time && formatDateMinute(toSeconds(time), context.zone);
  const standing = standingText(entry);
  return element(
    "section",
    { className: "panel stack entry", ariaLabel: t("Entry") },
    div("row", element("h2", {}, kindName(entry.kind)), standing && chip(standing, "quiet")),
    factList([t("Time"), timeText(entry.start)], [t("End"), timeText(entry.end)], [t("By"), entry.entered_by]),
    div("", contentCell(entry, context)),
    entry.waiting && paragraph(t("It is saved, and waits to be passed on to the trends and models."), "note"),
    div("row", entryButtons(entry, context, onSaved), chartLinks(entry, context)),
  );
}

function chartLinks({ start, end, values }, { furnace, tags }) {
  const span = toApiSpan({ start: toSeconds(start) - CHART_MARGIN_S, end: toSeconds(end ?? start) + CHART_MARGIN_S });
  const tag = Object.keys(values).filter((name) => tags.has(name));
  return [
    link(furnaceUrl(furnace.id, "parameters", { ...span, tag }), t("Trends at that time"), "button"),
    link(furnaceUrl(furnace.id, "faults", span), t("Faults at that time"), "button"),
  ];
}

function versionsPanel({ versions }, context) {
  const columns = [
    timeColumn(t("Saved"), "at", context),
    textColumn(t("By"), "by"),
    { header: t("Action"), cell: (version) => standingText(version) || t("Entered") },
    timeColumn(t("Time"), "start", context),
    contentColumn(context),
    proseColumn(t("Reason"), "reason"),
  ];
  const newestFirst = table(columns, versions.toReversed(), { key: ({ version }) => version });
  return panel({ title: t("Versions"), className: "entries" }, newestFirst);
}
