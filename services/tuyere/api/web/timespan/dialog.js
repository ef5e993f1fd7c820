// A dialog that asks for times in the plant's zone.

import { RefusedError } from "../api.js";
import { paragraph } from "../dom.js";
import { MAX_DATE, MIN_DATE, formatDateTime, parseTime } from "../format.js";
import { input, openFormDialog } from "../forms.js";
import { t } from "../text.js";
import { field } from "../widgets.js";

/**
 * `fields` are `[label, time]` pairs. One whose time is null may be left empty.
 * `onSubmit(...times)` returns an error message, or nothing to accept them.
 */
export function openTimesDialog(title, zone, fields, onSubmit) {
  const properties = { type: "datetime-local", step: 1, min: `${MIN_DATE}T00:00`, max: `${MAX_DATE}T00:00` };
  const inputs = fields.map(([, time]) =>
    input("", { ...properties, required: time !== null, value: time === null ? "" : formatDateTime(time, zone) }),
  );
  const shown = inputs.map(({ value }) => value);
  // A time that is left as it was is not parsed, because a clock time comes twice when the clocks go back.
  const timeOf = ({ value }, i) => (value === shown[i] ? fields[i][1] : parseTime(value, zone));
  function submit() {
    const problem = onSubmit(...inputs.map(timeOf));
    if (problem) throw new RefusedError(problem, 422);
  }
  openFormDialog(
    { title, submitLabel: t("Show"), onSubmit: submit },
    fields.map(([label], i) => field(label, inputs[i])),
    paragraph(t("Plant time ({zone})", { zone }), "note"),
  );
}
