// The invitation dialog, and the sign-in links that a manager issues.

import {
  api,
  FormDialog,
  html,
  requestConfirmation,
  runWithErrorToast,
  showDialog,
  showToast,
  useState,
} from "../lib/index.js";
import { RoleField } from "./roles.js";

function InvitationDialog({ onInvited, onConflict, onClose }) {
  const [role, setRole] = useState("annotator");
  async function submitInvitation(fields) {
    const name = fields.name.trim();
    // The same request changes a member's role, which needs the role dialog's warning.
    const member = (await api.get("members/")).find((candidate) => candidate.name === name);
    if (member) throw new Error(`${name} is already ${member.role} here. Change their role in the table.`);
    try {
      onInvited(await api.post("members/", { name, role }));
    } catch (error) {
      if (error.status !== 409) throw error;
      onConflict({ name, role, message: error.message });
    }
  }
  return html`<${FormDialog} title="Invite someone" action="Invite" onSubmit=${submitInvitation} onClose=${onClose}>
    <label class="field"><span>User name</span><input name="name" required autocomplete="off" /></label>
    <${RoleField} value=${role} onChange=${setRole} />
  <//>`;
}

/** Ask for a name and a role, and pass the result to `onInvited`. An existing account needs a second confirmation. */
export async function showInvitationDialog(onInvited) {
  const conflicts = [];
  await showDialog(
    (close) =>
      html`<${InvitationDialog} onInvited=${onInvited} onConflict=${(conflict) => conflicts.push(conflict)} onClose=${close} />`,
  );
  if (conflicts.length === 0) return;
  const [{ name, role, message }] = conflicts;
  const title = `Give access to the existing account ${name}?`;
  if (!(await requestConfirmation({ title, message, action: "Give access", danger: true }))) return;
  await runWithErrorToast(async () => onInvited(await api.post("members/", { name, role, confirm: true })));
}

/**
 * Replace the sign-in link of `name` after confirmation. Resolve to the result, or to undefined if no link was issued.
 */
export async function reissueLink(name) {
  const message = "The earlier link stops working. If it was used to sign in, that session ends.";
  if (!(await requestConfirmation({ title: `Issue a new link for ${name}?`, message, action: "Issue link" })))
    return undefined;
  return runWithErrorToast(() => api.post(`members/${encodeURIComponent(name)}/link/`));
}

export function IssuedLink({ result }) {
  const { name, pending, sign_in_link: link } = result;
  const copyLink = () =>
    runWithErrorToast(async () => {
      await navigator.clipboard.writeText(link);
      showToast("Link copied.");
    });
  return html`<div class="notice good row" role="status">
    <span class="grow">Send ${name} this ${pending ? "invitation" : "sign-in"} link. It works once, within three days: <code>${link}</code></span>
    ${navigator.clipboard && html`<button class="small" aria-label="Copy the link for ${name}" onClick=${copyLink}>Copy</button>`}
  </div>`;
}
