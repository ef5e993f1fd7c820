// The sign-in page. It takes a name and password, or a one-time link or a display's token in the URL.

import { errorMessage } from "../api.js";
import { div, paragraph, render } from "../dom.js";
import { createForm, input } from "../forms.js";
import { navigate, readRoute } from "../router.js";
import { signIn } from "../session.js";
import { t } from "../text.js";
import { field } from "../widgets.js";

const RETRY_MS = 5000;

// A link or token is moved from the URL to here, so that it survives if the page is mounted again.
let urlCredentials = null;

const describeError = (error, unauthorised) => (error.status === 401 ? unauthorised : errorMessage(error));

export default function mount(root, { setQuery, refreshNow }) {
  let problem;
  let retryTimer;
  let isSigningIn = false;

  async function signInAndContinue(credentials) {
    await signIn(credentials);
    const { name, query } = readRoute();
    const next = query.get("next")?.startsWith("/") ? query.get("next") : "/";
    if (name === "sign-in") navigate(`#${next}`, { replace: true });
    refreshNow();
  }

  async function signInFromUrl() {
    isSigningIn = true;
    try {
      await signInAndContinue(urlCredentials);
    } catch (error) {
      problem = describeError(
        error,
        t("That link or token is already used, expired or revoked. Ask an admin for a new one."),
      );
      // A wall display may start before the server does, with nobody there to try again.
      if (!error.status || error.status === 429) {
        retryTimer = setTimeout(signInFromUrl, RETRY_MS);
        return;
      }
    }
    urlCredentials = null;
    isSigningIn = false;
  }

  const nameInput = input("name", { autocomplete: "username", autocapitalize: "none", spellcheck: false });
  const wrongPassword = (error) => describeError(error, t("The name or the password is wrong."));
  const form = createForm(
    { submitLabel: t("Sign in"), onSubmit: signInAndContinue, describeError: wrongPassword },
    field(t("User name"), nameInput),
    field(t("Password"), input("password", { type: "password", autocomplete: "current-password" })),
  );

  function update({ route: { query } }) {
    const kind = ["link", "token"].find((each) => query.has(each));
    if (kind) {
      urlCredentials = { [kind]: query.get(kind) };
      queueMicrotask(() => setQuery({ link: null, token: null }, { replace: true }));
    }
    if (urlCredentials && !isSigningIn) signInFromUrl();
    const note = paragraph(t("No account? An admin can make one, on this site or with “tuyere users add”."), "note");
    const content = urlCredentials ? paragraph(t("Signing in…")) : [form, note];
    const isFirstDraw = !form.isConnected;
    render(root, div("panel stack", paragraph(problem, "problem"), content));
    if (isFirstDraw) nameInput.focus();
  }

  return { update, leave: () => clearTimeout(retryTimer), refreshS: Infinity };
}
