// The tokens that programs and wall displays use.

import { send } from "../api.js";
import { button, element, paragraph } from "../dom.js";
import { input, openFormDialog, showMessage } from "../forms.js";
import { actionColumn, csvButton, timeColumn } from "../lists.js";
import { pageUrl } from "../router.js";
import { t } from "../text.js";
import { field, panel, select, table } from "../widgets.js";

function showSecret({ name, scope, secret }) {
  const copyable = (value) => element("input", { value, readOnly: true, onfocus: ({ target }) => target.select() });
  showMessage(
    name,
    paragraph(t("Copy it now. It is shown only this once.")),
    field(t("Token"), copyable(secret)),
    scope === "read" &&
      field(t("Address for a wall display"), copyable(`${location.origin}/${pageUrl("/sign-in", { token: secret })}`)),
  );
}

export function tokensPanel(items, context, done) {
  const scopes = { read: t("Read only"), ingest: t("Send data only") };

  async function issue(asked) {
    showSecret(await send("POST", "/tokens", asked));
    done();
  }

  const add = () =>
    openFormDialog(
      { title: t("Add token"), submitLabel: t("Add"), onSubmit: issue },
      field(t("What it is for"), input("name", { maxLength: 64, autocomplete: "off" })),
      field(t("Scope"), select({ name: "scope" }, Object.entries(scopes))),
    );
  const revoke = ({ id, name }) =>
    openFormDialog(
      { title: name, submitLabel: t("Revoke"), onSubmit: () => send("DELETE", `/tokens/${id}`).then(done) },
      paragraph(t("It stops working at once, on wall displays too. This cannot be undone.")),
    );

  const columns = [
    { header: t("Name"), cell: ({ name }) => name, className: "caveat prose" },
    { header: t("Scope"), cell: ({ scope }) => scopes[scope] },
    timeColumn(t("Created"), "created_at", context),
    { header: t("By"), cell: ({ created_by }) => created_by },
    timeColumn(t("Revoked"), "revoked_at", context),
    actionColumn((token) => !token.revoked_at && button(t("Revoke…"), () => revoke(token))),
  ];
  return panel(
    {
      title: t("Tokens"),
      note: t("For wall displays and other programs"),
      tools: [button(t("Add token"), add, { className: "primary" }), csvButton("tokens", columns, () => ({ items }))],
    },
    table(columns, items, { empty: t("There are no tokens."), row: ({ id }) => ({ dataset: { key: id } }) }),
  );
}
