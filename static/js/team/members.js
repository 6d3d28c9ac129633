// The members' table, with invitations, roles and progress.

import {
  api,
  canManage,
  formatCount,
  formatNumber,
  formatRelativeTime,
  html,
  Loaded,
  page,
  requestConfirmation,
  runWithErrorToast,
  showToast,
  useJob,
  useLoad,
  useState,
} from "../lib/index.js";
import { showAssignmentDialog } from "./assignment-dialog.js";
import { IssuedLink, reissueLink, showInvitationDialog } from "./invitations.js";
import { ROLES, showRoleDialog } from "./roles.js";

export function Members({ layers, sets }) {
  const members = useLoad("members/");
  const invitations = useLoad(canManage ? "invitations/" : null);
  const [issuedLinks, setIssuedLinks] = useState([]);
  const assignmentJob = useJob(
    ({ result }) => {
      showToast(
        `Handed out ${formatCount(result.notes, "note")}${result.pre_annotated ? `, ${formatNumber(result.pre_annotated)} pre-annotated` : ""}.`,
      );
      members.reload();
    },
    { name: "team.assign" },
  );
  const annotators = (members.data ?? []).filter(({ role }) => role === "annotator").map(({ name }) => name);

  const invitationsByName = new Map((invitations.data ?? []).map((invitation) => [invitation.name, invitation]));
  const pendingInvitations = (invitations.data ?? []).filter(({ pending }) => pending);

  function reloadMembers() {
    members.reload();
    invitations.reload();
  }
  const hideLink = (name) => setIssuedLinks((results) => results.filter((result) => result.name !== name));
  function showResult(result) {
    hideLink(result.name);
    if (result.sign_in_link) setIssuedLinks((results) => [...results, result]);
    else showToast(`${result.name} is now ${result.role} here.`);
    reloadMembers();
  }
  const renderMember = (
    member,
  ) => html`<${Member} key=${member.name} member=${member} invitation=${invitationsByName.get(member.name)}
    onChange=${reloadMembers} onLinkIssued=${showResult} onRemoved=${hideLink} />`;

  return html`<section class="card flush">
    <header><h2>Members</h2>
      ${
        canManage &&
        html`<div class="row">
        <button onClick=${() => showInvitationDialog(showResult)}>Invite</button>
        <button class="primary" disabled=${!annotators.length || assignmentJob.busy} title=${annotators.length ? null : "Invite an annotator first"}
          onClick=${() => showAssignmentDialog({ annotators, layers, sets, onStarted: assignmentJob.follow })}>Assign notes</button>
      </div>`
      }
    </header>
    <${Loaded} from=${members}>${(rows) => html`<table>
      <thead><tr><th>Name</th><th>Role</th><th>Progress</th><th class="num">This week</th><th class="num">Minutes a note</th>
        <th>Last sign-in</th><th><span class="visually-hidden">Actions</span></th></tr></thead>
      <tbody>${[...rows, ...pendingInvitations.filter(({ name }) => !rows.some((row) => row.name === name))].map(renderMember)}</tbody>
    </table>`}<//>
  </section>
  ${issuedLinks.map((result) => html`<${IssuedLink} key=${result.name} result=${result} />`)}
  ${assignmentJob.unfinished && html`<div class="card">${assignmentJob.view}</div>`}
  ${annotators.length > 0 && html`<${ActiveLearning} />`}`;
}

/** Render the table row of `member`, which is a member's progress or a pending invitation. */
function Member({ member, invitation, onChange, onLinkIssued, onRemoved }) {
  const { name, assigned, finished, pending } = member;
  const path = `members/${encodeURIComponent(name)}/`;
  const refreshMember = () => (name === page.user ? location.reload() : onChange());
  const describeQueue = () => formatCount(assigned - finished, "unfinished note");

  function changeRole({ target }) {
    const role = target.value;
    target.value = member.role; // an arrow key fires `change`, so only the dialog saves
    showRoleDialog(member, role, refreshMember);
  }
  async function withdrawAssignments() {
    const title = `Take back ${describeQueue()} from ${name}?`;
    const message = "Their annotations stay. Assign notes gives these notes to other annotators.";
    if (!(await requestConfirmation({ title, message, action: "Take back" }))) return;
    await runWithErrorToast(() => api.post(`${path}withdraw/`));
    onChange();
  }
  async function issueLink() {
    const result = await reissueLink(name);
    if (result) onLinkIssued(result);
  }
  async function removeMember() {
    const withdrawal = finished < assigned ? ` Assign notes gives their ${describeQueue()} to other annotators.` : "";
    const message = pending
      ? "The invitation is cancelled."
      : `They lose access at once. Their annotations stay.${withdrawal}`;
    if (!(await requestConfirmation({ title: `Remove ${name}?`, message, action: "Remove", danger: true }))) return;
    await runWithErrorToast(async () => {
      await api.delete(path);
      onRemoved(name);
      if (name === page.user) location.assign("/");
      else onChange();
    });
  }
  return html`<tr>
    <td>${name} ${pending && html`<span class="badge warn">not accepted yet</span>`}</td>
    <td>${
      canManage && !pending
        ? html`<select aria-label="Role of ${name}" value=${member.role} onChange=${changeRole}>
      ${ROLES.map((role) => html`<option>${role}</option>`)}
    </select>`
        : member.role
    }</td>
    <td>${
      assigned > 0 &&
      html`<div class="row nowrap"><progress aria-label="Progress of ${name}" value=${finished} max=${assigned} />
      <span>${formatNumber(finished)} of ${formatNumber(assigned)}</span></div>`
    }</td>
    <td class="num">${assigned > 0 && formatNumber(member.finished_this_week)}</td>
    <td class="num">${member.minutes_per_note?.toFixed(1)}</td>
    <td class="muted">${member.last_sign_in ? formatRelativeTime(member.last_sign_in) : !pending && "never"}
      ${invitation && !invitation.link_expires && !member.last_sign_in && html` <span class="badge warn">link expired</span>`}</td>
    <td class="num nowrap">${
      canManage &&
      html`
      ${finished < assigned && html`<button class="small quiet" onClick=${withdrawAssignments}>Take back unfinished</button>`}
      ${invitation && name !== page.user && html`<button class="small quiet" aria-label="New link for ${name}" onClick=${issueLink}>New link</button>`}
      <button class="small quiet danger" aria-label="Remove ${name}" onClick=${removeMember}>Remove</button>`
    }</td>
  </tr>`;
}

function ActiveLearning() {
  const state = useLoad("active-learning/");
  const toggleActiveLearning = ({ target }) =>
    runWithErrorToast(() => api.put("active-learning/", { on: target.checked })).then(state.reload);
  return (
    state.data &&
    html`<div class="card stack tight">
    <label class="row"><input type="checkbox" checked=${state.data.on} disabled=${!canManage} onChange=${toggleActiveLearning} /> <strong>Active learning</strong></label>
    <p class="muted">Put the notes that would teach a model most at the front of every queue, and retrain in the background as notes are finished.
      ${state.data.learned_from > 0 && ` The present order comes from ${formatCount(state.data.learned_from, "finished note")}.`}</p>
  </div>`
  );
}
