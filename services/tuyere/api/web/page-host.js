// The page in view, through its life: mounted, updated, loaded and left.

import { errorMessage, isRequestError } from "./api.js";
import { byId, element, setText } from "./dom.js";
import { poll } from "./poll.js";
import { loadTags } from "./tags.js";
import { t } from "./text.js";

const REFRESH_S = 5;
const REST = 4;

/** Returns what shows a page. It is mounted anew when `key` changes, and loaded at once when `news` does. */
export function createPageHost(getContext, tools) {
  let shown = {};

  const loading = poll(
    async (signal) => {
      const { page, root } = shown;
      const { furnace, disconnected } = getContext();
      if (disconnected) return;
      try {
        if (furnace) await loadTags(furnace.id, signal);
        signal.throwIfAborted();
        await page.load?.(getContext(), signal);
        if (!signal.aborted) complain(root, null);
      } catch (error) {
        if (!signal.aborted) complain(root, error);
        if (!isRequestError(error)) throw error;
      } finally {
        if (!signal.aborted) {
          root.ariaBusy = "false";
          page.update?.(getContext());
        }
      }
    },
    () => (byId("trouble").hidden ? (shown.page.refreshS ?? REFRESH_S) : REFRESH_S),
    REST,
  );

  const reload = () => loading.refreshNow();

  return function show(mount, key, news) {
    if (key !== shown.key) {
      loading.stop();
      shown.page?.leave?.();
      for (const dialog of document.querySelectorAll("dialog[open]")) dialog.close();
      const root = element("div", { className: "page", ariaBusy: "true" });
      byId("stage").replaceChildren(root);
      complain(root, null);
      shown = { key, root, page: {} };
      shown.page = mount(root, { ...tools, getContext, reload }) ?? {};
    }
    shown.page.update?.(getContext());
    if (news !== shown.news) {
      shown.news = news;
      reload();
    }
  };
}

function complain(root, error) {
  root.classList.toggle("outdated", Boolean(error));
  byId("trouble").hidden = !error;
  setText(
    byId("trouble"),
    error ? t("This page could not be brought up to date: {why}", { why: errorMessage(error) }) : "",
  );
}
