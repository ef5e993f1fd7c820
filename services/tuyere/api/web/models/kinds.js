// The model kinds that are installed on the server. They are loaded before the first overview.

import { HEARTH_KIND } from "/constants.js";
import { get } from "../api.js";
import { setKindTranslations, translateApiText } from "../text.js";

let kinds = [];

export async function loadKinds(signal, timeoutS) {
  kinds = await get("/kinds", {}, { signal, timeoutS });
  setKindTranslations(kinds.flatMap(({ translations }) => Object.entries(translations.zh ?? {})));
}

export const installedKinds = () => kinds;

/** Undefined if the kind is not installed. Its old versions and jobs are still listed. */
export const findKind = (name) => kinds.find((kind) => kind.name === name);

export const kindTitle = (name) => translateApiText(findKind(name)?.title ?? name);

/** The kinds that get a tab of their outputs. The hearth has a page of its own. */
export const kindsWithOutputs = () =>
  kinds.filter(({ name, outputs }) => outputs.length > 0 && name !== HEARTH_KIND).map(({ name }) => name);
