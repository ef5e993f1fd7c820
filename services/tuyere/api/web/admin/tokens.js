// The panel of API tokens, which programs and wall displays use.

import { MAX_NAME_LENGTH } from "/constants.js";
import { send } from "../api.js";
import { button, element, paragraph } from "../dom.js";
import { input, openFormDialog, showMessage } from "../forms.js";
import { actionColumn, csvButton, textColumn, timeColumn } from "../lists.js";
import { pageUrl } from "../router.js";
import { t } from "../text.js";
import { field, panel, select, table } from "../widgets.js";

function showSecret({ name, scope, secret }) {
  const copyable = (value) => element("input", { value, readOnly: true, onfocus: ({ target }) => target.select() });
  const wallUrl = `${location.origin}/${pageUrl("/sign-in", { token: secret })}`;
  showMessage(
    name,
    paragraph(t("Copy it now. It is shown only this once.")),
    field(t("Token"), copyable(secret)),
    scope === "read" && field(t("Address for a wall display"), copyable(wallUrl)),
  );
}

export function tokensPanel(tokens, context, onChange) {
  const scopes = { read: t("Read only"), ingest: t("Send data only") };
  const create = (values) => send("POST", "/tokens", values).then(showSecret).then(onChange);
  const add = () =>
    openFormDialog(
      { title: t("Add token"), submitLabel: t("Add"), onSubmit: create },
      field(t("Purpose"), input("name", { maxLength: MAX_NAME_LENGTH, autocomplete: "off" })),
      field(t("Scope"), select({ name: "scope" }, Object.entries(scopes))),
    );
  const revoke = ({ id, name }) =>
    openFormDialog(
      { title: name, submitLabel: t("Revoke"), onSubmit: () => send("DELETE", `/tokens/${id}`).then(onChange) },
      paragraph(t("It stops working at once, on wall displays too. This cannot be undone.")),
    );
  const columns = [
    textColumn(t("Name"), "name", "caveat prose"),
    { header: t("Scope"), cell: ({ scope }) => scopes[scope] },
    timeColumn(t("Created"), "created_at", context),
    textColumn(t("By"), "created_by"),
    timeColumn(t("Revoked"), "revoked_at", context),
    actionColumn((token) => !token.revoked_at && button(t("Revoke…"), () => revoke(token))),
  ];
  const tools = [button(t("Add token"), add, { className: "primary" }), csvButton("tokens", columns, tokens)];
  return panel(
    { title: t("Tokens"), note: t("For wall displays and other programs"), tools },
    table(columns, tokens, { empty: t("There are no tokens."), key: ({ id }) => id }),
  );
}
