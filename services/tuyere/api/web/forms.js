// Forms and dialogs that change something. What was typed stays until the server has taken it.

import { errorMessage, isRequestError } from "./api.js";
import { button, div, element, paragraph, persistent, setText } from "./dom.js";
import { t } from "./text.js";

/** `act(values)` gets the named fields. If it fails, the form says why, by `describeError(error)`. */
export function createForm({ submitLabel, onSubmit, describeError = errorMessage, extraButtons }, ...fields) {
  const problem = element("p", { className: "problem", role: "alert" });
  const buttons = div("row", element("button", { className: "primary" }, submitLabel), extraButtons);
  const made = element("form", { className: "stack", method: "post", onsubmit }, fields, problem, buttons);

  async function onsubmit(event) {
    event.preventDefault();
    // Disabling the button would drop the keyboard's place.
    if (made.ariaBusy === "true") return;
    made.ariaBusy = "true";
    setText(problem, "");
    try {
      await onSubmit(Object.fromEntries(new FormData(made)));
      made.reset();
    } catch (error) {
      if (!isRequestError(error)) throw error;
      setText(problem, describeError(error));
    } finally {
      made.ariaBusy = "false";
    }
  }

  return persistent(made);
}

function open(title, ...children) {
  const dialog = element(
    "dialog",
    { ariaLabel: title, onclose: () => dialog.remove() },
    element("h2", {}, title),
    children,
  );
  document.body.append(dialog);
  dialog.showModal();
}

const close = (event) => event.target.closest("dialog").close();

/** A form in a dialog, which closes once `act` has succeeded. */
export function openFormDialog({ title, submitLabel, onSubmit, describeError }, ...fields) {
  async function actAndClose(values) {
    await onSubmit(values);
    made.closest("dialog").close();
  }
  const made = createForm(
    { submitLabel, onSubmit: actAndClose, describeError, extraButtons: button(t("Cancel"), close) },
    fields,
  );
  open(title, made);
}

export const showMessage = (title, ...children) =>
  open(title, div("stack", children, div("row", button(t("Close"), close))));

/** A change that needs no form. Its failure must not pass unseen. */
export async function runAction(change) {
  try {
    await change();
  } catch (error) {
    if (!isRequestError(error)) throw error;
    showMessage(t("That did not go through"), paragraph(errorMessage(error)));
  }
}

export const input = (name, properties = {}) => element("input", { name, required: true, ...properties });

export const textArea = (name) => element("textarea", { name, required: true, rows: 3, maxLength: 2000 });
