// A shift report, which prints on A4. The URL's parameter `at` is any time in the shift.

import { indexScaleChanged } from "../charts/takeovers.js";
import { csvTime, downloadCsv } from "../csv.js";
import { button, div, element, paragraph, render } from "../dom.js";
import { formatDateMinute, formatDuration, formatInputTime, parseTime, toIso } from "../format.js";
import { reportSections } from "../report/sections.js";
import { fetchReport, selectedShift, shiftAt } from "../report/shifts.js";
import { session } from "../session.js";
import { t } from "../text.js";
import { csvRows, sourceBadge, table } from "../widgets.js";

export default function mount(root, { setQuery, reload }) {
  let report;
  let requestedStart;

  function update(context) {
    const shift = selectedShift(context);
    if (report && shift.start !== requestedStart && !context.disconnected) {
      requestedStart = shift.start;
      reload();
    }
    const shown = report?.shift.start === shift.start && report;
    render(root, toolbar(shift, shown, context, setQuery), shown && sheet(shown, context));
  }

  async function load(context, signal) {
    const shift = selectedShift(context);
    requestedStart = shift.start;
    report = { ...(await fetchReport(context.furnace.id, shift, signal)), fetchedAt: context.now };
  }

  return { update, load, refreshS: 60 };
}

function toolbar({ start, end }, report, context, setQuery) {
  const { furnace, zone, now, route } = context;
  const [day, clock] = formatDateMinute(start, zone).split(" ");
  const show = (time) => time !== null && setQuery({ at: toIso(time) });
  const dayInput = element("input", {
    type: "date",
    ariaLabel: t("Day"),
    defaultValue: day,
    onchange: ({ target }) => show(parseTime(`${target.value} ${clock}`, zone)),
    // Without the reset, a typed date would stay when the buttons change the shift.
    onblur: ({ target }) => target.form?.reset(),
  });
  return div(
    "row toolbar",
    div(
      "group",
      button(`‹ ${t("Previous shift")}`, () => show(shiftAt(start - 1, furnace).start)),
      button(`${t("Next shift")} ›`, () => show(end), { disabled: end > now }),
    ),
    element("form", { onsubmit: () => false }, dayInput),
    button(t("Latest"), () => setQuery({ at: null }), { disabled: !route.query.has("at") }),
    div(
      "tools",
      button(t("Export CSV"), () => save(report, context), { disabled: !report }),
      button(t("Print"), () => print(), { className: "primary", disabled: !report }),
    ),
  );
}

function caveats({ shift, fetchedAt, more, takeovers, caution_unknown_s }) {
  const length = formatDuration(caution_unknown_s);
  return [
    fetchedAt >= shift.start && fetchedAt < shift.end && t("The shift is not over."),
    indexScaleChanged(takeovers, [shift]) &&
      t("The status model changed in this period. The index scale differs before and after."),
    caution_unknown_s > 0 && t("For {length} of the normal time, there was no caution level.", { length }),
    more && t("Some lists are too long, so only their newest rows are shown."),
  ].filter(Boolean);
}

function section({ title, columns, items, empty = t("Nothing is recorded."), narrow }) {
  const properties = { ariaLabel: title, className: narrow ? "narrow" : "" };
  return element("section", properties, element("h3", {}, title), table(columns, items, { empty }));
}

function sheet(report, context) {
  const { furnace, zone } = context;
  const { shift, fetchedAt } = report;
  const [from, to, time] = [shift.start, shift.end, fetchedAt].map((each) => formatDateMinute(each, zone));
  const header = [
    div("row", element("h2", {}, `${t("Shift report")} · ${furnace.name}`), sourceBadge(furnace)),
    paragraph(`${t("{from} to {to}", { from, to })} (${zone})`, "period"),
    caveats(report).map((text) => paragraph(text, "caveat")),
  ];
  const footer = [
    div("signatures", paragraph(t("Handed over by")), paragraph(t("Taken over by"))),
    paragraph(t("As of {time}, for {name}. Tuyere only advises.", { time, name: session().name }), "note"),
  ];
  const content = [
    element("header", {}, header),
    reportSections(report, context).map(section),
    element("footer", {}, footer),
  ];
  return element("article", { className: "panel sheet" }, content);
}

function save(report, context) {
  const { furnace, zone } = context;
  const { start, end } = report.shift;
  const source = sourceBadge(furnace)?.textContent;
  const rows = [
    [t("Shift report"), furnace.name, csvTime(start, zone), csvTime(end, zone), source, ...caveats(report)],
  ];
  for (const { title, columns, items } of reportSections(report, context))
    rows.push([], [title], ...csvRows(columns, items));
  downloadCsv(`tuyere-${furnace.id}-shift-${formatInputTime(start, zone).replace(":", "")}.csv`, rows);
}
