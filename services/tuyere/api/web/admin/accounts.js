// The panel of user accounts.

import { MAX_NAME_LENGTH, ROLES } from "/constants.js";
import { send } from "../api.js";
import { button, paragraph } from "../dom.js";
import { input, openFormDialog, runAction } from "../forms.js";
import { actionColumn, csvButton, textColumn, timeColumn } from "../lists.js";
import { displayName, t } from "../text.js";
import { field, panel, select, table } from "../widgets.js";
import { newPasswordFields } from "./password.js";

function roleField(selected) {
  const options = ROLES.map((role) => [role, displayName(role)]);
  return field(t("Role"), select({ name: "role" }, options, selected));
}

function stateText({ disabled, has_password }) {
  if (disabled) return t("Disabled");
  return has_password ? t("In use") : t("No password");
}

function accountButtons({ name, role, disabled }, onChange) {
  const update = (change) => send("PATCH", `/users/${encodeURIComponent(name)}`, change).then(onChange);
  const edit = (fields) => openFormDialog({ title: name, submitLabel: t("Save"), onSubmit: update }, fields);
  const enable = () => runAction(() => update({ disabled: false }));
  const disable = () =>
    openFormDialog(
      { title: name, submitLabel: t("Disable"), onSubmit: () => update({ disabled: true }) },
      paragraph(t("Every screen that is signed in to this account is signed out at once.")),
    );
  return [
    button(t("Role…"), () => edit(roleField(role))),
    button(t("Password…"), () => edit(newPasswordFields())),
    disabled ? button(t("Enable"), enable) : button(t("Disable…"), disable),
  ];
}

export function accountsPanel(users, context, onChange) {
  const add = () =>
    openFormDialog(
      { title: t("Add user"), submitLabel: t("Add"), onSubmit: (user) => send("POST", "/users", user).then(onChange) },
      field(t("User name"), input("name", { maxLength: MAX_NAME_LENGTH, autocomplete: "off" })),
      roleField("operator"),
      newPasswordFields(),
    );
  const columns = [
    textColumn(t("User name"), "name", "caveat prose"),
    { header: t("Role"), cell: ({ role }) => displayName(role) },
    { header: t("State"), cell: stateText },
    timeColumn(t("Created"), "created_at", context),
    actionColumn((user) => accountButtons(user, onChange)),
  ];
  const tools = [button(t("Add user"), add, { className: "primary" }), csvButton("users", columns, users)];
  return panel({ title: t("Accounts"), tools }, table(columns, users, { key: ({ name }) => name }));
}
