// The language, theme and sound. The URL comes first, then the last choice in this browser, then the system's setting.

const CHOICES = { lang: ["en", "zh"], theme: ["system", "light", "dark"], sound: ["off", "on"] };

const chosen = {};
export const systemDarkMode = matchMedia("(prefers-color-scheme: dark)");

/** A locked-down browser may refuse storage. What was to be stored then lasts only until the page is closed. */
export function withStorage(name, use) {
  try {
    return use(window[name]);
  } catch {
    return null;
  }
}

export function setPreference(name, value) {
  if (!CHOICES[name].includes(value)) return;
  chosen[name] = value;
  withStorage("localStorage", (storage) => storage.setItem(`tuyere.${name}`, value));
}

export function getPreference(name) {
  if (!chosen[name]) {
    const saved = withStorage("localStorage", (storage) => storage.getItem(`tuyere.${name}`));
    const fallback = name === "lang" && navigator.language.startsWith("zh") ? "zh" : CHOICES[name][0];
    chosen[name] = CHOICES[name].includes(saved) ? saved : fallback;
  }
  return chosen[name];
}

export const PREFERENCES = Object.keys(CHOICES);

export const language = () => getPreference("lang");

export function theme() {
  const wanted = getPreference("theme");
  if (wanted !== "system") return wanted;
  return systemDarkMode.matches ? "dark" : "light";
}
