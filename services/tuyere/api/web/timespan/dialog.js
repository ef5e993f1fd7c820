// Fields, and a dialog, that ask for times in the plant's zone.

import { RefusedError } from "../api.js";
import { paragraph } from "../dom.js";
import { MAX_DATE, MIN_DATE, formatDateTime, parseTime } from "../format.js";
import { input, openFormDialog } from "../forms.js";
import { t } from "../text.js";
import { field } from "../widgets.js";

/** `pairs` are `[label, time]`. One whose time is null may be left empty. `read()` returns the typed times. */
export function createTimeFields(zone, pairs) {
  const properties = { type: "datetime-local", step: 1, min: `${MIN_DATE}T00:00`, max: `${MAX_DATE}T00:00` };
  const inputs = pairs.map(([, time]) =>
    input("", { ...properties, required: time !== null, value: time === null ? "" : formatDateTime(time, zone) }),
  );
  const shown = inputs.map(({ value }) => value);
  // A time that is left as it was is not parsed, because a clock time comes twice when the clocks go back.
  const timeOf = ({ value }, i) => (value === shown[i] ? pairs[i][1] : parseTime(value, zone));
  return { fields: pairs.map(([label], i) => field(label, inputs[i])), read: () => inputs.map(timeOf) };
}

/** `pairs` are as for `createTimeFields`. `onSubmit(...times)` returns an error message, or nothing to accept them. */
export function openTimesDialog(title, zone, pairs, onSubmit) {
  const { fields, read } = createTimeFields(zone, pairs);
  function submit() {
    const problem = onSubmit(...read());
    if (problem) throw new RefusedError(problem, 422);
  }
  openFormDialog(
    { title, submitLabel: t("Show"), onSubmit: submit },
    fields,
    paragraph(t("Plant time ({zone})", { zone }), "note"),
  );
}
