// What an engineer can do about models. `done` hears of each attempt, since a refusal may mean that things have changed.

import { RefusedError, send, upload } from "../api.js";
import { button, element, link, paragraph } from "../dom.js";
import { formatNumber } from "../format.js";
import { input, openFormDialog, runAction } from "../forms.js";
import { hasRole } from "../session.js";
import { t } from "../text.js";
import { field } from "../widgets.js";
import { isUnfit, kindName, trainingUrl, warning } from "./labels.js";

// As the API has them.
const [MOST_MEGABYTES, MOST_NOTE] = [24, 500];
const MEGABYTE = 2 ** 20;

export const versionPath = (furnace, id) => `/furnaces/${furnace.id}/versions/${id}`;

const noteField = () =>
  field(t("Note (optional)"), element("textarea", { name: "note", rows: 2, maxLength: MOST_NOTE }));

const subject = (furnace, { kind }) => paragraph(`${furnace.name} · ${kindName(kind)}`, "caveat");

const change = (furnace, version, active) => [
  subject(furnace, version),
  active && paragraph(t("It replaces version {number}, which goes on until this one can take over.", active)),
];

const consequences = (version) => [
  warning(isUnfit(version) && t("The fit judged it NOT fit to use.")),
  version.kind === "status" &&
    paragraph(t("Each status model has its own scale, so the index may step at the change.")),
];

export const trainLink = (furnace, text, query, className = "") =>
  hasRole("engineer") && link(trainingUrl(furnace, query), text, `button ${className}`);

/** `doubts` are said again before it is done. */
export function activateButton(furnace, version, active, doubts, done) {
  // The model on the screen goes with it, so that nobody replaces another one unseen.
  const submitChange = ({ note }) =>
    send("POST", `${versionPath(furnace, version.id)}/activate`, { note, replacing: active?.id ?? "" }).finally(done);
  const confirm = () =>
    openFormDialog(
      { title: t("Activate version {number}", version), submitLabel: t("Activate"), onSubmit: submitChange },
      change(furnace, version, active),
      doubts.map((doubt) => warning(doubt)),
      consequences(version),
      noteField(),
    );
  const disabled = version.learned_faults.length > 0 && version.order !== null && version.standing !== "retired";
  const className = version.standing === "candidate" && !disabled && !isUnfit(version) ? "primary" : "";
  return (
    hasRole("engineer") && version.standing !== "active" && button(t("Activate…"), confirm, { className, disabled })
  );
}

export function dismissButton(furnace, version, done) {
  const submitChange = (decision) =>
    send("POST", `${versionPath(furnace, version.id)}/dismiss`, decision).finally(done);
  const confirm = () =>
    openFormDialog(
      { title: t("Dismiss version {number}", version), submitLabel: t("Dismiss"), onSubmit: submitChange },
      subject(furnace, version),
      paragraph(t("It no longer waits for a decision. It is kept, and can still be activated.")),
      noteField(),
    );
  return hasRole("engineer") && version.standing === "candidate" && button(t("Dismiss…"), confirm);
}

export function rollbackButton(furnace, { active, fallback }, done) {
  const submitChange = ({ note }) =>
    send("POST", `/furnaces/${furnace.id}/rollback`, { kind: active.kind, replacing: active.id, note }).finally(done);
  const confirm = () =>
    openFormDialog(
      { title: t("Roll back to version {number}", fallback), submitLabel: t("Roll back"), onSubmit: submitChange },
      change(furnace, fallback, active),
      consequences(fallback),
      noteField(),
    );
  return hasRole("engineer") && active && fallback && button(t("Roll back…"), confirm);
}

export function compareButton(furnace, version, isBusy, done) {
  const submitChange = () => send("POST", `${versionPath(furnace, version.id)}/compare`, {}).finally(done);
  const text = version.comparison ? t("Compare again") : t("Compare");
  return hasRole("engineer") && button(text, () => runAction(submitChange), { disabled: isBusy });
}

export const exportLink = (furnace, { id }) =>
  hasRole("engineer") &&
  element("a", { href: `/api/v1${versionPath(furnace, id)}/file`, download: "", className: "button" }, t("Export"));

export function importButton(furnace, done) {
  async function submitChange({ file }) {
    // A server that refuses a long body half way looks to a browser like one that is down.
    if (file.size > MOST_MEGABYTES * MEGABYTE) {
      const sizes = { size: formatNumber(Math.ceil((10 * file.size) / MEGABYTE) / 10), most: MOST_MEGABYTES };
      throw new RefusedError(
        t("This file has {size} MB, and the most is {most} MB. Check that it is a model.", sizes),
        413,
      );
    }
    await upload(`/furnaces/${furnace.id}/imports`, file).finally(done);
  }
  const choose = () =>
    openFormDialog(
      { title: t("Import a model"), submitLabel: t("Import"), onSubmit: submitChange },
      paragraph(t("It is tried out and compared, and becomes a candidate. Nothing changes until it is activated.")),
      field(t("Model file"), input("file", { type: "file" })),
    );
  return hasRole("engineer") && button(t("Import…"), choose);
}

export function cancelButton(furnace, { id }, done) {
  const submitChange = () => send("POST", `/furnaces/${furnace.id}/jobs/${id}/cancel`, {}).finally(done);
  // By the second click of a double one, another job may have moved under the pointer.
  return hasRole("engineer") && button(t("Cancel job"), ({ detail }) => detail < 2 && runAction(submitChange));
}
