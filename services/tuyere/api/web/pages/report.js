// A shift's report, on a sheet that prints as A4. The parameter `at` is any time in the shift.

import { indexScaleChanged } from "../charts/takeovers.js";
import { csvTime, downloadCsv } from "../csv.js";
import { button, div, element, paragraph, render } from "../dom.js";
import { formatDateTime, formatDuration, formatInputTime, parseTime, toIso, toSeconds } from "../format.js";
import { sourceBadge } from "../frame/heading.js";
import { fetchReport } from "../report/fetch.js";
import { reportSections } from "../report/sections.js";
import { shiftAt } from "../report/shifts.js";
import { session } from "../session.js";
import { t } from "../text.js";
import { csvRows, table } from "../widgets.js";

const [EARLIEST, LATEST] = ["1971-01-01", "2199-01-01"].map(toSeconds);

/** By default the present shift, or for a replay its last. */
function shiftInView({ route, furnace, now }) {
  const asked = toSeconds(route.query.get("at"));
  const usual = furnace.source === "replay" && furnace.data.end ? toSeconds(furnace.data.end) - 1 : now;
  return shiftAt(Math.floor(asked >= EARLIEST && asked < LATEST ? asked : usual), furnace);
}

export default function mount(root, { setQuery, reload }) {
  let report;
  let asked;

  function update(context) {
    const shift = shiftInView(context);
    if (report && shift.start !== asked && !context.disconnected) {
      asked = shift.start;
      reload();
    }
    const shown = report?.shift.start === shift.start && report;
    render(root, toolbar(shift, shown, context, setQuery), shown && sheet(shown, context));
  }

  async function load(context, signal) {
    const shift = shiftInView(context);
    asked = shift.start;
    report = { ...(await fetchReport(context.furnace.id, shift, signal)), askedAt: context.now };
  }

  return { update, load, refreshS: 60 };
}

function toolbar({ start, end }, report, context, setQuery) {
  const { zone, now, route } = context;
  const clock = formatInputTime(start, zone).slice(11);
  function toDay({ target }) {
    const time = parseTime(`${target.value} ${clock}`, zone);
    if (time !== null) setQuery({ at: toIso(time) });
  }
  const day = {
    type: "date",
    ariaLabel: t("Day"),
    onchange: toDay,
    defaultValue: formatInputTime(start, zone).slice(0, 10),
  };
  return div(
    "row toolbar",
    div(
      "group",
      button(`‹ ${t("Previous shift")}`, () => setQuery({ at: toIso(shiftAt(start - 1, context.furnace).start) })),
      button(`${t("Next shift")} ›`, () => setQuery({ at: toIso(end) }), { disabled: end > now }),
    ),
    // A date that was typed would otherwise stay when the buttons move on.
    element(
      "form",
      { onsubmit: () => false },
      element("input", { ...day, onblur: ({ target }) => target.form?.reset() }),
    ),
    button(t("Latest"), () => setQuery({ at: null }), { disabled: !route.query.has("at") }),
    div(
      "tools",
      button(t("Export CSV"), () => save(report, context), { disabled: !report }),
      button(t("Print"), () => print(), { className: "primary", disabled: !report }),
    ),
  );
}

const caveats = ({ shift, askedAt, more, takeovers, caution_unknown_s }) =>
  [
    askedAt >= shift.start && askedAt < shift.end && t("The shift is not over."),
    indexScaleChanged(takeovers, [shift]) &&
      t("The status model changed in this period. The index scale differs before and after."),
    caution_unknown_s > 0 &&
      t("For {length} of the normal time, cautions were not judged.", { length: formatDuration(caution_unknown_s) }),
    more && t("Some lists are too long, and have been cut short."),
  ].filter(Boolean);

function sheet(report, context) {
  const { furnace, zone } = context;
  const [from, to, made] = [report.shift.start, report.shift.end, report.askedAt].map((time) =>
    formatDateTime(time, zone).slice(0, -3),
  );
  const section = ({ title, columns, items, empty, narrow }) =>
    element(
      "section",
      { ariaLabel: title, className: narrow ? "narrow" : "" },
      element("h3", {}, title),
      table(columns, items, { empty }),
    );
  return element(
    "article",
    { className: "panel sheet" },
    element(
      "header",
      {},
      div("row", element("h2", {}, `${t("Shift report")} · ${furnace.name}`), sourceBadge(furnace)),
      paragraph(`${t("{from} to {to}", { from, to })} (${zone})`, "period"),
      caveats(report).map((text) => paragraph(text, "caveat")),
    ),
    reportSections(report, context).map(section),
    element(
      "footer",
      {},
      div("signatures", paragraph(t("Handed over by")), paragraph(t("Taken over by"))),
      paragraph(t("As of {time}, for {name}. Tuyere only advises.", { time: made, name: session().name }), "note"),
    ),
  );
}

function save(report, context) {
  const { furnace, zone } = context;
  const { start, end } = report.shift;
  const heading = [
    t("Shift report"),
    furnace.name,
    csvTime(start, zone),
    csvTime(end, zone),
    sourceBadge(furnace)?.textContent,
  ];
  const tables = reportSections(report, context).flatMap(({ title, columns, items }) => [
    [],
    [title],
    ...csvRows(columns, items),
  ]);
  downloadCsv(`tuyere-${furnace.id}-shift-${formatInputTime(start, zone).replace(":", "")}.csv`, [
    [...heading, ...caveats(report)],
    ...tables,
  ]);
}
