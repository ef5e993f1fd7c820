// Accounts and tokens, for admins.

import { accountsPanel } from "../admin/accounts.js";
import { tokensPanel } from "../admin/tokens.js";
import { getAll } from "../api.js";
import { render } from "../dom.js";

export default function mount(root, { reload, refreshNow }) {
  let users;
  let tokens;

  function done() {
    reload();
    refreshNow({ who: true });
  }

  return {
    refreshS: 30,
    update: (context) =>
      users && render(root, accountsPanel(users.items, context, done), tokensPanel(tokens.items, context, done)),
    async load(_, signal) {
      [users, tokens] = await Promise.all(["/users", "/tokens"].map((path) => getAll(path, {}, { signal })));
    },
  };
}
