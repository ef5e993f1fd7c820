// Asking for a new password.

import { input } from "../forms.js";
import { t } from "../text.js";
import { field } from "../widgets.js";

const SHORTEST = 12;

/** It is typed twice, since a slip would lock its owner out. */
export function newPasswordFields() {
  const hidden = { type: "password", autocomplete: "new-password", oninput: compare };
  const first = input("password", { ...hidden, minLength: SHORTEST });
  const again = input("", hidden);
  function compare() {
    again.setCustomValidity(again.value === first.value ? "" : t("The two passwords differ."));
  }
  return [
    field(t("New password"), first, t("At least {count} characters", { count: SHORTEST })),
    field(t("The same again"), again),
  ];
}
