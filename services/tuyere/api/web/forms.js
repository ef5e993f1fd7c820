// Forms and dialogs that change something. Typed text stays until the server has accepted it.

import { MAX_TEXT_LENGTH, MIN_PASSWORD_LENGTH } from "/constants.js";
import { errorMessage, isRequestError } from "./api.js";
import { button, div, element, paragraph, persistent, setText } from "./dom.js";
import { t } from "./text.js";
import { field } from "./widgets.js";

/** `onSubmit(values)` gets the named fields. If its request fails, the form shows `describeError(error)`. */
export function createForm({ submitLabel, onSubmit, describeError = errorMessage, extraButtons }, ...fields) {
  const problem = element("p", { className: "problem", role: "alert" });
  const buttons = div("row", element("button", { className: "primary" }, submitLabel), extraButtons);
  const form = element("form", { className: "stack", method: "post", onsubmit: submit }, fields, problem, buttons);

  async function submit(event) {
    event.preventDefault();
    // The button is not disabled, because it would lose the focus.
    if (form.ariaBusy === "true") return;
    form.ariaBusy = "true";
    setText(problem, "");
    try {
      await onSubmit(Object.fromEntries(new FormData(form)));
      form.reset();
    } catch (error) {
      if (!isRequestError(error)) throw error;
      setText(problem, describeError(error));
    } finally {
      form.ariaBusy = "false";
    }
  }

  return persistent(form);
}

function openDialog(title, content) {
  const onclose = ({ target }) => target.remove();
  const dialog = element("dialog", { ariaLabel: title, onclose }, element("h2", {}, title), content);
  document.body.appendChild(dialog).showModal();
}

const closeButton = (text) => button(text, ({ target }) => target.closest("dialog").close());

/** Open a form in a dialog, which closes once `onSubmit` has succeeded. */
export function openFormDialog({ title, submitLabel, onSubmit }, ...fields) {
  async function submitAndClose(values) {
    await onSubmit(values);
    form.closest("dialog").close();
  }
  const form = createForm({ submitLabel, onSubmit: submitAndClose, extraButtons: closeButton(t("Cancel")) }, fields);
  openDialog(title, form);
}

export function showMessage(title, ...children) {
  openDialog(title, div("stack", children, div("row", closeButton(t("Close")))));
}

/** Run an action that needs no form. If its request fails, show why. */
export async function runAction(action) {
  try {
    await action();
  } catch (error) {
    if (!isRequestError(error)) throw error;
    showMessage(t("The action failed"), paragraph(errorMessage(error)));
  }
}

export const input = (name, properties = {}) => element("input", { name, required: true, ...properties });

export const textArea = (name) => element("textarea", { name, required: true, rows: 3, maxLength: MAX_TEXT_LENGTH });

/** The fields for a new password. It is typed twice, because a typing mistake would lock its owner out. */
export function newPasswordFields() {
  const properties = { type: "password", autocomplete: "new-password", oninput: compare };
  const first = input("password", { ...properties, minLength: MIN_PASSWORD_LENGTH });
  const again = input("", properties);
  function compare() {
    again.setCustomValidity(again.value === first.value ? "" : t("The two passwords differ."));
  }
  const hint = t("At least {count} characters", { count: MIN_PASSWORD_LENGTH });
  return [field(t("New password"), first, hint), field(t("Repeat the password"), again)];
}
