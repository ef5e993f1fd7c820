// Asking for times in the plant's zone.

import { button, div, element, paragraph, setText } from "../dom.js";
import { formatInputTime, parseTime } from "../format.js";
import { t } from "../text.js";
import { field } from "../widgets.js";

/** `fields` are `[label, time]` pairs. `accept(...times)` returns what is wrong with them, if anything. */
export function openTimesDialog(title, zone, fields, accept) {
  const limits = { min: "1970-01-02T00:00", max: "2198-12-31T00:00" };
  const inputs = fields.map(([, time]) =>
    element("input", { type: "datetime-local", required: true, ...limits, value: formatInputTime(time, zone) }),
  );
  const problem = element("p", { className: "problem", role: "alert" });

  function onsubmit(event) {
    event.preventDefault();
    const wrong = accept(...inputs.map(({ value }) => parseTime(value, zone)));
    if (wrong) setText(problem, wrong);
    else dialog.close();
  }

  const form = element(
    "form",
    { className: "stack", onsubmit },
    fields.map(([label], i) => field(label, inputs[i])),
    paragraph(t("Plant time ({zone})", { zone }), "note"),
    problem,
    div(
      "row",
      element("button", { className: "primary" }, t("Show")),
      button(t("Cancel"), () => dialog.close()),
    ),
  );
  const dialog = element(
    "dialog",
    { ariaLabel: title, onclose: () => dialog.remove() },
    element("h2", {}, title),
    form,
  );
  document.body.appendChild(dialog).showModal();
}
