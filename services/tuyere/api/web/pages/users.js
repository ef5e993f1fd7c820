// Accounts and tokens, for admins.

import { accountsPanel } from "../admin/accounts.js";
import { tokensPanel } from "../admin/tokens.js";
import { getAll } from "../api.js";
import { render } from "../dom.js";

export default function mount(root, { reload, refreshNow }) {
  let users;
  let tokens;

  function onChange() {
    reload();
    refreshNow({ checkSession: true });
  }

  return {
    refreshS: 30,
    update: (context) =>
      users &&
      render(root, accountsPanel(users.items, context, onChange), tokensPanel(tokens.items, context, onChange)),
    async load(_, signal) {
      [users, tokens] = await Promise.all(["/users", "/tokens"].map((path) => getAll(path, {}, { signal })));
    },
  };
}
