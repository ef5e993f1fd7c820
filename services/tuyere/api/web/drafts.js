// Keeps what has been typed and not yet saved, so that a link, a reload or a change of theme loses nothing.
// A draft belongs to one user in one browser tab. It ends when it is saved or discarded, or the user signs out.

import { withStorage } from "./preferences.js";
import { session } from "./session.js";

const STORAGE_KEY = "tuyere.drafts";

let drafts = withStorage("sessionStorage", (storage) => JSON.parse(storage.getItem(STORAGE_KEY))) ?? {};

function store(next) {
  drafts = next;
  withStorage("sessionStorage", (storage) => storage.setItem(STORAGE_KEY, JSON.stringify(drafts)));
}

/** The present user's draft of one thing, such as the comment on one alarm. Its value is any JSON. */
export function openDraft(key) {
  const id = JSON.stringify([session()?.name, key]);
  return {
    id,
    get: () => drafts[id],
    set: (value) => store({ ...drafts, [id]: value }),
    clear: () => store({ ...drafts, [id]: undefined }),
  };
}

export const clearDrafts = () => store({});

const isChoice = ({ type }) => type === "checkbox" || type === "radio";

/** Reads and writes a form's named fields, except passwords and files. */
export function namedFields(form) {
  const controls = () => [...form.elements].filter(({ name, type }) => name && !["password", "file"].includes(type));
  const idOf = (control) => (isChoice(control) ? `${control.name}=${control.value}` : control.name);
  const propertyOf = (control) => (isChoice(control) ? "checked" : "value");

  function write(entries) {
    for (const [id, value] of entries) {
      // Each field is looked up in its turn, because a change of an earlier one may have added it.
      const control = controls().find((each) => idOf(each) === id);
      if (!control || control[propertyOf(control)] === value) continue;
      control[propertyOf(control)] = value;
      for (const type of ["input", "change"]) control.dispatchEvent(new Event(type, { bubbles: true }));
    }
  }

  return { read: () => controls().map((control) => [idOf(control), control[propertyOf(control)]]), write };
}
