// The account page: the user's password and API tokens.
import {
  api,
  formatRelativeTime,
  html,
  Loaded,
  mountPage,
  page,
  runWithErrorToast,
  showToast,
  useLoad,
  useState,
} from "../lib/index.js";

function PasswordForm() {
  const [state, setState] = useState({ hasPassword: page.has_password, needsOldPassword: page.needs_old_password });
  const savePassword = (event) => {
    event.preventDefault();
    const form = event.target;
    runWithErrorToast(async () => {
      await api.post("/account/password/", Object.fromEntries(new FormData(form)));
      form.reset();
      setState({ hasPassword: true, needsOldPassword: true });
      showToast("Password saved.", { action: { label: "Go to your projects", run: () => location.assign("/") } });
    });
  };
  return html`<form class="card stack" onSubmit=${savePassword}>
    <header><h2>Password</h2></header>
    ${!state.hasPassword && html`<p class="notice">A sign-in link works only once. Choose a password to sign in next time, or <a href="/">go to your projects</a>.</p>`}
    <input type="hidden" autocomplete="username" value=${page.user} />
    ${
      state.needsOldPassword &&
      html`<label class="field"><span>Current password</span>
      <input name="old" type="password" autocomplete="current-password" required /></label>`
    }
    <label class="field"><span>New password, 10 characters or more</span>
      <input name="new" type="password" autocomplete="new-password" minlength="10" required /></label>
    <div class="row"><button class="primary">Save password</button></div>
  </form>`;
}

function TokenList() {
  const tokens = useLoad("/account/tokens/");
  const [key, setKey] = useState("");
  const createToken = (event) => {
    event.preventDefault();
    const form = event.target;
    runWithErrorToast(async () => {
      setKey((await api.post("/account/tokens/", Object.fromEntries(new FormData(form)))).key);
      form.reset();
      tokens.reload();
    });
  };
  const revokeToken = (token) =>
    runWithErrorToast(async () => {
      await api.delete(`/account/tokens/${token.id}/`);
      setKey("");
      tokens.reload();
    });
  return html`<section class="card stack">
    <header><h2>API tokens</h2></header>
    <p class="muted">A script sends <code>Authorization: Token KEY</code> to the <a href="/api/">API</a>, and can do all that you can.</p>
    ${key && html`<p class="notice good" role="status">Copy this key now; it is not shown again: <code>${key}</code></p>`}
    <${Loaded} from=${tokens}>${(rows) =>
      rows.length > 0 &&
      html`<table>
      <thead><tr><th>Name</th><th>Made</th><th>Last used</th><th><span class="visually-hidden">Revoke</span></th></tr></thead>
      <tbody>${rows.map(
        (token) => html`<tr key=${token.id}>
        <td>${token.name}</td><td>${formatRelativeTime(token.created)}</td><td>${token.last_used ?? "never"}</td>
        <td class="num"><button class="small danger" onClick=${() => revokeToken(token)}>Revoke</button></td>
      </tr>`,
      )}</tbody>
    </table>`}<//>
    <form class="row bottom" onSubmit=${createToken}>
      <label class="field grow"><span>What the token is for</span><input name="name" maxlength="100" required /></label>
      <button>Make a token</button>
    </form>
  </section>`;
}

mountPage(
  () => html`<div class="page narrow">
  <header class="page-head"><div><h1>Account</h1><p>Signed in as ${page.user}.</p></div></header>
  <${PasswordForm} />
  <${TokenList} />
</div>`,
);
