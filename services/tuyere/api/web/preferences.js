// The language and the theme: as the address says, else as last chosen here, else as the system has them.

const CHOICES = { lang: ["en", "zh"], theme: ["system", "light", "dark"], sound: ["off", "on"] };

const chosen = {};
export const systemDarkMode = matchMedia("(prefers-color-scheme: dark)");

// A locked-down browser may refuse storage, and then a choice lasts as long as the page.
function stored(use) {
  try {
    return use(localStorage);
  } catch {
    return null;
  }
}

export function setPreference(name, value) {
  if (!CHOICES[name].includes(value)) return;
  chosen[name] = value;
  stored((storage) => storage.setItem(`tuyere.${name}`, value));
}

export function getPreference(name) {
  if (!chosen[name]) {
    const remembered = stored((storage) => storage.getItem(`tuyere.${name}`));
    const usual = name === "lang" && navigator.language.startsWith("zh") ? "zh" : CHOICES[name][0];
    chosen[name] = CHOICES[name].includes(remembered) ? remembered : usual;
  }
  return chosen[name];
}

export const PREFERENCES = Object.keys(CHOICES);

export const language = () => getPreference("lang");

export function theme() {
  const wanted = getPreference("theme");
  return wanted !== "system" ? wanted : systemDarkMode.matches ? "dark" : "light";
}
