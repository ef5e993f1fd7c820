// Saved views. One is the query of the page's URL under a name. `view` in the URL says which one was opened.

import { MAX_VIEW_NAME_LENGTH, SHARING_ROLE } from "/constants.js";
import { get, send } from "../../api.js";
import { button, element, paragraph } from "../../dom.js";
import { input, openFormDialog } from "../../forms.js";
import { PREFERENCES } from "../../preferences.js";
import { navigate, pageUrl, setQuery } from "../../router.js";
import { hasRole, session } from "../../session.js";
import { t } from "../../text.js";
import { field, select } from "../../widgets.js";
import { tagsQuery } from "../parameters/selection.js";

export function createSavedViews({ getContext, reload }) {
  const path = `/furnaces/${getContext().furnace.id}/views`;
  let views = [];

  async function load(signal) {
    views = await get(path, {}, { signal });
  }

  function show(id) {
    setQuery({ view: id }, { replace: true });
    reload();
  }

  function openSaveDialog(view) {
    const onSubmit = async ({ name, shared }) =>
      show((await send("POST", path, { name, shared: Boolean(shared), query: queryToSave(view) })).id);
    openFormDialog(
      { title: t("Save this view"), submitLabel: t("Save"), onSubmit, draftKey: path },
      nameAndSharing({ name: "", shared: false }),
      paragraph(periodNote(view), "note"),
    );
  }

  function openChangeDialog(saved, view) {
    async function onSubmit({ name, shared, replace }) {
      const query = replace ? queryToSave(view) : null;
      await send("PATCH", `${path}/${saved.id}`, { name, shared: Boolean(shared), query });
      show(saved.id);
    }
    openFormDialog(
      { title: t("Change the saved view"), submitLabel: t("Save"), onSubmit, draftKey: `${path}/${saved.id}` },
      nameAndSharing(saved),
      isChanged(saved, view) && checkbox("replace", t("Replace it with what is shown now"), true),
    );
  }

  function openDeleteDialog({ id, name, shared }) {
    async function onSubmit() {
      await send("DELETE", `${path}/${id}`);
      show(null);
    }
    const text = shared
      ? t("“{name}” will be deleted for everybody.", { name })
      : t("“{name}” will be deleted.", { name });
    openFormDialog({ title: t("Delete the saved view"), submitLabel: t("Delete"), onSubmit }, paragraph(text, "prose"));
  }

  function controls(view) {
    const { route } = view;
    const find = (id) => views.find((each) => String(each.id) === id);
    const saved = find(route.query.get("view"));
    const open = ({ id, query }) => navigate(pageUrl(route.path, { view: id }, withoutPersonal(query)));
    const onchange = ({ target }) => (target.value ? open(find(target.value)) : setQuery({ view: null }));
    const options = [["", t("Saved views…")], ...views.map((each) => [String(each.id), optionText(each)])];
    const properties = { ariaLabel: t("Saved views"), className: "saved-views", onchange };
    return [
      views.length > 0 && select(properties, options, String(saved?.id ?? "")),
      saved && isChanged(saved, view) && button(t("Back to the saved view"), () => open(saved)),
      saved?.may_change && [
        button(t("Change…"), () => openChangeDialog(saved, view)),
        button(t("Delete…"), () => openDeleteDialog(saved)),
      ],
      session()?.kind === "user" && button(t("Save view…"), () => openSaveDialog(view)),
    ];
  }

  return { load, controls };
}

function optionText({ name, owner, shared }) {
  return shared ? t("{name} (shared by {owner})", { name, owner }) : name;
}

/** A view must not set the language or theme of those who open it. */
function withoutPersonal(query) {
  const kept = new URLSearchParams(query);
  for (const name of [...PREFERENCES, "view"]) kept.delete(name);
  kept.sort();
  return kept;
}

/** The tags and the length are written out, because their defaults depend on the data. */
function queryToSave({ route, choice, span }) {
  const query = withoutPersonal(route.query);
  if (!query.has("tag")) for (const tag of tagsQuery(choice.tags).tag) query.append("tag", tag);
  if (!query.has("start")) query.set("span", span.length);
  query.sort();
  return String(query);
}

const isChanged = (saved, view) =>
  ![queryToSave(view), String(withoutPersonal(view.route.query))].includes(String(withoutPersonal(saved.query)));

const periodNote = ({ span }) =>
  span.fixed ? t("It will always show this fixed period.") : t("Its period will follow the latest data.");

const checkbox = (name, text, defaultChecked) =>
  element("label", { className: "row" }, element("input", { type: "checkbox", name, defaultChecked }), text);

const nameAndSharing = ({ name, shared }) => [
  field(t("Name"), input("name", { defaultValue: name, maxLength: MAX_VIEW_NAME_LENGTH })),
  hasRole(SHARING_ROLE) && checkbox("shared", t("Share with everybody"), shared),
];
