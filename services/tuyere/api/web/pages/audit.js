// The audit trail: who changed what.

import { get, getAll } from "../api.js";
import { button, link, render } from "../dom.js";
import { csvButton, pager, timeColumn } from "../lists.js";
import { actorText } from "../messages.js";
import { pageUrl } from "../router.js";
import { displayName, joinWithDots, t } from "../text.js";
import { panel, table } from "../widgets.js";
import { detailText, subjectText } from "./audit/wording.js";

const PAGE_SIZE = 25;

const readFilters = ({ route: { query } }) => ({ who: query.get("who"), action: query.get("action") });

export default function mount(root, { setQuery }) {
  let page;

  function update(context) {
    if (!page) return;
    const filters = readFilters(context);
    const filterColumn = (header, name, format) => ({
      header,
      cell: (entry) => link(pageUrl("/audit", { ...filters, [name]: entry[name] }), format(entry[name])),
      csv: (entry) => entry[name],
    });
    const columns = [
      timeColumn(t("Time"), "at", context),
      filterColumn(t("By"), "who", actorText),
      filterColumn(t("Action"), "action", displayName),
      { header: t("Subject"), cell: subjectText, className: "prose" },
      { header: t("Detail"), cell: detailText, className: "prose" },
    ];
    const title = joinWithDots(filters.who && actorText(filters.who), filters.action && displayName(filters.action));
    const tools = [
      title && button(t("Show all"), () => setQuery({ who: null, action: null, cursor: null })),
      csvButton("audit", columns, () => getAll("/audit", filters)),
    ];
    const content = panel(
      { title: title || t("Everything"), note: t("Choose a name or an action to see only those"), tools },
      table(columns, page.items, { empty: t("Nothing is recorded."), key: ({ id }) => id }),
      pager("cursor", page.next, context, setQuery),
    );
    render(root, content);
  }

  async function load(context, signal) {
    const cursor = context.route.query.get("cursor");
    page = await get("/audit", { ...readFilters(context), limit: PAGE_SIZE, cursor }, { signal });
  }

  return { update, load, refreshS: 15 };
}
