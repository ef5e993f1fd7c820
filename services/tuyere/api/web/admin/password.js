// The fields for a new password.

import { MIN_PASSWORD_LENGTH } from "/constants.js";
import { input } from "../forms.js";
import { t } from "../text.js";
import { field } from "../widgets.js";

/** The password is typed twice, because a typing mistake would lock its owner out. */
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
