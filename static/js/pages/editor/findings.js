// Editor plug-in that highlights the note's open findings, lists them in a tab, and accepts or dismisses them.

import { api, html, runWithErrorToast, useKeys, useLayoutEffect, useLoad } from "../../lib/index.js";
import { formatLikelihood, KindBadge } from "../../review/change.js";
import { findAdjacentItem } from "./commands/navigation.js";
import { CommandButton, SpanText } from "./panels/components.js";
import { computeOverlap } from "./spans.js";

const MIN_FLAGGED_SCORE = 0.1; // the inbox lists the less likely ones too

/** Return the finding in `selection`, or else the likeliest of `findings` that overlaps `range`. */
function getCurrentFinding({ findings, selection, range }) {
  return (
    findings.find(({ id }) => id === selection.finding) ??
    findings.find((item) => range && item.start !== null && computeOverlap(item, range) > 0)
  );
}

function selectFinding(editor, { id, start, end }) {
  const span = editor.layer.spans.find((item) => item.start === start && item.end === end);
  editor.select({ finding: id, ...(span ? { span: span.id } : start !== null && { start, end }) });
}

function selectAdjacentFinding(editor, direction) {
  const sortedFindings = editor.findings.toSorted((a, b) => a.start - b.start);
  const next = findAdjacentItem(sortedFindings, getCurrentFinding(editor), editor.focus?.start ?? 0, direction);
  if (next) selectFinding(editor, next);
}

/** Record `verdict` for the current finding, reload the note, and select the next finding if the list is open. */
async function decideFinding(editor, verdict) {
  const finding = getCurrentFinding(editor);
  if (!finding) return;
  const decision = await runWithErrorToast(() =>
    api.post("decisions/", { verdict, findings: [finding.id], takes: { [finding.id]: finding.takes.length } }),
  );
  await editor.reload();
  if (!decision) return;
  editor.pushUndoStep(decision.batch ?? { undo: `decisions/${decision.id}/undo/` });
  editor.update({ findings: editor.findings.filter(({ id }) => id !== finding.id && !decision.outdated.includes(id)) });
  if (editor.panel === "findings") selectAdjacentFinding(editor, 1);
}

/** Load the note's findings into `editor`, and bind their shortcuts. Renders nothing. */
function FindingsLoader({ editor }) {
  const isChecked = ["gold", "imported"].includes(editor.layer.kind);
  const request = useLoad(isChecked && editor.isPainted ? "findings/" : null, {
    layer: editor.layerName,
    note: editor.note.id,
    context: 0,
    limit: 500,
    min_score: MIN_FLAGGED_SCORE,
  });
  useLayoutEffect(() => {
    if (request.data) request.reload();
  }, [editor.note]);
  useLayoutEffect(() => {
    // The fixes for a checked layer other than gold apply to its corrected copy.
    if (request.data)
      editor.update({ findings: request.data.results.filter(({ layer }) => layer === editor.layerName) });
  }, [request.data]);
  const isListOpen = editor.findings.length > 0 && editor.panel === "findings";
  const canDecide = editor.editable && !editor.difference && getCurrentFinding(editor);
  useKeys(
    "Possible errors",
    [
      {
        keys: ["k", "j"],
        when: isListOpen,
        run: (event, index) => editor.enqueueCommand(() => selectAdjacentFinding(editor, index ? 1 : -1)),
      },
      {
        keys: ["a", "d"],
        when: canDecide,
        run: (event, index) =>
          event.repeat || editor.enqueueCommand(() => decideFinding(editor, index ? "dismissed" : "accepted")),
      },
    ],
    1,
  );
  return null;
}

export function SelectedFinding({ editor }) {
  const finding = getCurrentFinding(editor);
  const getShortcut = (name) => (editor.difference ? null : name);
  return (
    finding &&
    html`<div class="difference stack" aria-live="polite">
    <div class="row between"><span><span class="badge bad">Possible error</span> <${KindBadge} item=${finding} /></span><span class="muted small">${formatLikelihood(finding.score)} likely</span></div>
    <p><strong>${finding.action}</strong></p>
    <p>${finding.reason}</p>
    ${finding.takes.length > 0 && html`<p class="warn small">Also removes ${finding.takes.join("; ")}.</p>`}
    ${
      editor.editable &&
      html`<div class="row">
      <${CommandButton} editor=${editor} run=${() => decideFinding(editor, "accepted")} keyName=${getShortcut("a")} class="small primary">Accept<//>
      <${CommandButton} editor=${editor} run=${() => decideFinding(editor, "dismissed")} keyName=${getShortcut("d")}>Dismiss<//>
    </div>`
    }
  </div>`
  );
}

function FindingsPanel({ editor }) {
  const currentFinding = getCurrentFinding(editor);
  return html`<ul class="plain">${editor.findings.map(
    (finding) => html`<li key=${finding.id}>
    <button class="quiet item ${finding === currentFinding ? "current" : ""}" tabindex="-1" onClick=${() => selectFinding(editor, finding)}>
      <${KindBadge} item=${finding} />
      <span class="one-line">${finding.start === null ? finding.action : html`<${SpanText} editor=${editor} span=${finding} />`}</span>
      <span class="muted small num">${formatLikelihood(finding.score)}</span>
    </button>
  </li>`,
  )}</ul>`;
}

export default {
  Toolbar: FindingsLoader,
  panels: [
    {
      id: "findings",
      title: "Errors",
      key: "b",
      when: ({ findings }) => findings.length > 0,
      badge: ({ findings }) => findings.length,
      View: FindingsPanel,
    },
  ],
};
