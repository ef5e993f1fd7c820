// Who changed what.

import { get, getAll } from "../api.js";
import { button, link, render } from "../dom.js";
import { csvButton, pager, timeColumn } from "../lists.js";
import { pageUrl } from "../router.js";
import { displayName, t } from "../text.js";
import { panel, table } from "../widgets.js";

const PAGE = 25;

const asked = ({ route: { query } }) => ({ who: query.get("who"), action: query.get("action") });

export default function mount(root, { setQuery }) {
  let page;

  function update(context) {
    if (!page) return;
    const chosen = asked(context);
    const narrowing = (header, name, shown) => ({
      header,
      cell: (entry) => link(pageUrl("/audit", { ...chosen, [name]: entry[name] }), shown(entry[name])),
      csv: (entry) => entry[name],
    });
    const columns = [
      timeColumn(t("Time"), "at", context),
      narrowing(t("By"), "who", String),
      narrowing(t("Action"), "action", displayName),
      { header: t("Subject"), cell: ({ subject }) => subject, className: "prose" },
      { header: t("Detail"), cell: ({ detail }) => detail, className: "prose" },
    ];
    const title = [chosen.who, chosen.action && displayName(chosen.action)].filter(Boolean).join(" · ");
    const tools = [
      title && button(t("Show all"), () => setQuery({ who: null, action: null, cursor: null })),
      csvButton("audit", columns, () => getAll("/audit", chosen)),
    ];
    render(
      root,
      panel(
        { title: title || t("Everything"), note: t("Choose a name or an action to see only those"), tools },
        table(columns, page.items, { empty: t("Nothing is recorded."), row: ({ id }) => ({ dataset: { key: id } }) }),
        pager("cursor", page.next, context, setQuery),
      ),
    );
  }

  async function load(context, signal) {
    page = await get(
      "/audit",
      { ...asked(context), limit: PAGE, cursor: context.route.query.get("cursor") },
      { signal },
    );
  }

  return { update, load, refreshS: 15 };
}
