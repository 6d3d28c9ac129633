// The role field, and the dialog that explains the effects of a role change before it is saved.

import { api, formatCount, FormDialog, html, page, showDialog, useState } from "../lib/index.js";

const ROLE_DESCRIPTIONS = {
  annotator: "labels notes in a layer of their own, blind",
  reviewer: "edits the gold, settles disagreements, checks for errors and trains",
  manager: "also imports, assigns and sets roles",
  viewer: "reads everything and changes nothing",
};
export const ROLES = Object.keys(ROLE_DESCRIPTIONS);

export function RoleField({ value, onChange }) {
  return html`<label class="field"><span>Role</span>
    <select name="role" value=${value} onChange=${({ target }) => onChange(target.value)}>
      ${Object.entries(ROLE_DESCRIPTIONS).map(([role, description]) => html`<option value=${role}>${role}: ${description}</option>`)}
    </select></label>`;
}

/** Return a warning about giving `member` the `role`, or "" if the change needs none. */
function describeRoleChange(member, role) {
  const { name, assigned, finished } = member;
  if (role === member.role) return "";
  if (member.role === "annotator") {
    const withdrawal =
      finished < assigned ? ` Their queue of ${formatCount(assigned - finished, "note")} is taken back.` : "";
    return `${name} will see gold and their colleagues' work, so they can no longer annotate blind.${withdrawal}`;
  }
  if (name === page.user) return "You will no longer manage this project. Only another manager can reverse this.";
  return role === "annotator" ? `${name} has had access to gold, so their work on those notes is not blind.` : "";
}

function RoleDialog({ member, initialRole, onChanged, onClose }) {
  const [role, setRole] = useState(initialRole);
  const warning = describeRoleChange(member, role);
  async function saveRole() {
    await api.post("members/", { name: member.name, role });
    onChanged();
  }
  return html`<${FormDialog} title="Role of ${member.name}" action="Change role" danger=${Boolean(warning)} onSubmit=${saveRole} onClose=${onClose}>
    <${RoleField} value=${role} onChange=${setRole} />
    ${warning && html`<p class="notice warn" role="alert">${warning}</p>`}
  <//>`;
}

export function showRoleDialog(member, initialRole, onChanged) {
  showDialog(
    (close) =>
      html`<${RoleDialog} member=${member} initialRole=${initialRole} onChanged=${onChanged} onClose=${close} />`,
  );
}
