// Signing in: by name and password, or by a one-time link or a display's token in the address.

import { errorMessage } from "../api.js";
import { div, paragraph, render } from "../dom.js";
import { createForm, input } from "../forms.js";
import { navigate, readRoute } from "../router.js";
import { signIn } from "../session.js";
import { t } from "../text.js";
import { field } from "../widgets.js";

const RETRY_MS = 5000;

// Taken out of the address and kept here, so that it outlasts a new mounting of this page.
let offered = null;

export default function mount(root, { setQuery, refreshNow }) {
  let problem;
  let timer;
  let isAsking = false;

  async function enter(credentials) {
    await signIn(credentials);
    const { name, query } = readRoute();
    if (name === "sign-in")
      navigate(`#${query.get("next")?.startsWith("/") ? query.get("next") : "/"}`, { replace: true });
    refreshNow();
  }

  async function useOffered() {
    isAsking = true;
    try {
      await enter(offered);
      offered = null;
    } catch (error) {
      problem =
        error.status === 401
          ? t("That link or token is used up, too old or revoked. Ask an admin for another.")
          : errorMessage(error);
      // A wall display may start before the server has, and nobody is there to try again.
      if (!error.status || error.status === 429) return (timer = setTimeout(useOffered, RETRY_MS));
      offered = null;
    }
    isAsking = false;
  }

  const name = input("name", { autocomplete: "username", autocapitalize: "none", spellcheck: false });
  const byPassword = createForm(
    {
      submitLabel: t("Sign in"),
      onSubmit: enter,
      describeError: (error) => (error.status === 401 ? t("The name or the password is wrong.") : errorMessage(error)),
    },
    field(t("User name"), name),
    field(t("Password"), input("password", { type: "password", autocomplete: "current-password" })),
  );

  function update({ route: { query } }) {
    const kind = ["link", "token"].find((each) => query.has(each));
    if (kind) {
      offered = { [kind]: query.get(kind) };
      queueMicrotask(() => setQuery({ link: null, token: null }, { replace: true }));
    }
    if (offered && !isAsking) useOffered();
    const note = paragraph(t("No account? An admin can make one, on this site or with “tuyere users add”."), "note");
    const isNew = !byPassword.isConnected;
    render(
      root,
      div("panel stack", paragraph(problem, "problem"), offered ? paragraph(t("Signing in…")) : [byPassword, note]),
    );
    if (isNew) name.focus();
  }

  return { update, leave: () => clearTimeout(timer), refreshS: Infinity };
}
