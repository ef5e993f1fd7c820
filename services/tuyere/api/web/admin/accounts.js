// The plant's accounts.

import { send } from "../api.js";
import { button, paragraph } from "../dom.js";
import { input, openFormDialog, runAction } from "../forms.js";
import { actionColumn, csvButton, timeColumn } from "../lists.js";
import { ROLES } from "../session.js";
import { displayName, t } from "../text.js";
import { field, panel, select, table } from "../widgets.js";
import { newPasswordFields } from "./password.js";

const roleField = (chosen) =>
  field(
    t("Role"),
    select(
      { name: "role" },
      ROLES.map((role) => [role, displayName(role)]),
      chosen,
    ),
  );

export function accountsPanel(items, context, done) {
  const add = () =>
    openFormDialog(
      { title: t("Add user"), submitLabel: t("Add"), onSubmit: (user) => send("POST", "/users", user).then(done) },
      field(t("User name"), input("name", { maxLength: 64, autocomplete: "off" })),
      roleField("operator"),
      newPasswordFields(),
    );

  function actions({ name, role, disabled }) {
    const onSubmit = (change) => send("PATCH", `/users/${encodeURIComponent(name)}`, change).then(done);
    const asking = (submitLabel, ...fields) => openFormDialog({ title: name, submitLabel, onSubmit }, fields);
    const disable = { title: name, submitLabel: t("Disable"), onSubmit: () => onSubmit({ disabled: true }) };
    return [
      button(t("Role…"), () => asking(t("Save"), roleField(role))),
      button(t("Password…"), () => asking(t("Save"), newPasswordFields())),
      disabled
        ? button(t("Enable"), () => runAction(() => onSubmit({ disabled: false })))
        : button(t("Disable…"), () =>
            openFormDialog(
              disable,
              paragraph(t("Every screen that is signed in to this account is signed out at once.")),
            ),
          ),
    ];
  }

  const columns = [
    { header: t("User name"), cell: ({ name }) => name, className: "caveat prose" },
    { header: t("Role"), cell: ({ role }) => displayName(role) },
    {
      header: t("State"),
      cell: (user) => (user.disabled ? t("Disabled") : user.has_password ? t("In use") : t("No password")),
    },
    timeColumn(t("Created"), "created_at", context),
    actionColumn(actions),
  ];
  return panel(
    {
      title: t("Accounts"),
      tools: [button(t("Add user"), add, { className: "primary" }), csvButton("users", columns, () => ({ items }))],
    },
    table(columns, items, { row: ({ name }) => ({ dataset: { key: name } }) }),
  );
}
