// Shows each document label's value beside those of the compared layers, disagreements first.

import { LabelValue } from "../../../labels/components.js";
import { formatPercent, html, showToast, useKeys, useLayoutEffect, useMemo, useState } from "../../../lib/index.js";
import { getOwnValue } from "../attributes.js";
import { getValueKey } from "../differences.js";

const DIGITS = [..."123456789"];

/** Return the names of the layers compared in `editor` that have document labels, or else the prediction layer. */
function getOtherLayerNames(editor) {
  const hasLabels = (name) =>
    name !== editor.layerName && Object.keys(editor.note.layers[name]?.labels ?? {}).length > 0;
  const names = editor.comparedLayers.filter(hasLabels);
  return names.length ? names : ["predicted"].filter(hasLabels);
}

/**
 * Build a row for each document label in `editor`. `answers` has an entry for each other layer, and `proposals` lists
 * their differing values.
 */
export function buildLabelRows(editor) {
  const layerNames = getOtherLayerNames(editor);
  return editor.schema.labels.map(({ name, values }) => {
    const reference = getOwnValue(editor.layer.labels, name);
    const answers = layerNames.map((layerName) => {
      const { labels, evidence, kind } = editor.note.layers[layerName];
      return { layerName, kind, value: getOwnValue(labels, name), evidence: getOwnValue(evidence, name) ?? {} };
    });
    const proposals = [...new Set(answers.map(({ value }) => value))].filter(
      (value) => value !== reference && values.includes(value),
    );
    const openProposals = proposals.filter((value) => !editor.rejectedKeys.has(getValueKey(name, reference, value)));
    return {
      name,
      values,
      reference,
      answers,
      proposals,
      openProposals,
      evidence: answers.find(({ evidence }) => evidence.reason || evidence.places || evidence.score)?.evidence ?? {},
      differs: openProposals.length > (reference === null ? 1 : 0),
    };
  });
}

/** Return a row's sort priority: highest if it `differs`, by score, and next if its `evidence` has text ranges. */
const getPriority = ({ differs, evidence }) =>
  differs ? 2 + (evidence.score ?? 0) : Number(evidence.places?.length > 0);

/** Save `changes`, a list of [name, value] pairs. `isCopied` records the layers with those values as sources. */
function setLabels(editor, changes, summary, isCopied = false) {
  const rows = new Map(buildLabelRows(editor).map((row) => [row.name, row]));
  const edits = changes
    .map(([name, value]) => ({ op: "set_label", name, value, was: rows.get(name).reference }))
    .filter(({ name, value, was }) => {
      const unsent = editor.unsentEdits.findLast((edit) => edit.op === "set_label" && edit.name === name);
      return value !== (unsent ? unsent.value : was);
    });
  if (!edits.length) return;
  const answers = edits.flatMap(({ name, value }) =>
    rows.get(name).answers.map((answer) => ({
      ...answer,
      isChosen: answer.value === value,
      key: getValueKey(name, value, answer.value),
    })),
  );
  const copiedAnswers = answers.filter(({ isChosen }) => isCopied && isChosen);
  const sources = [...new Set(copiedAnswers.map(({ layerName }) => layerName))];
  const overruledKeys = answers
    .filter(({ isChosen, value }) => isCopied && !isChosen && value !== null)
    .map(({ key }) => key);
  const reason = isCopied ? `Took document labels from ${sources.join(", ")}`.slice(0, 200) : "";
  // After unsent edits, `was` would be stale. The layer's version still prevents a lost update.
  const sentEdits = editor.unsentEdits.length ? edits.map((edit) => ({ ...edit, was: undefined })) : edits;
  editor
    .sendEdits(sentEdits, { summary, reason, sources })
    .then((layer) => layer && editor.rejectDifferences(overruledKeys, layer.batch));
}

export function LabelsPanel({ editor }) {
  const layerNames = getOtherLayerNames(editor);
  const unsortedRows = buildLabelRows(editor);
  // The order is fixed while the tab is open, so that a corrected row stays where it is.
  const order = useMemo(
    () => [...unsortedRows.keys()].sort((a, b) => getPriority(unsortedRows[b]) - getPriority(unsortedRows[a])),
    [editor.layerName, String(layerNames)],
  );
  const rows = order.map((index) => unsortedRows[index]);
  const [rowIndex, setRowIndex] = useState(0);
  const row = rows[rowIndex];

  useLayoutEffect(() => {
    const ranges = row.evidence.places ?? [];
    editor.setHighlights("labels", ranges);
    if (ranges.length) editor.scrollToOffset(ranges[0][0]);
    document.querySelector(".label-panel .current")?.scrollIntoView({ block: "nearest" });
    return () => editor.setHighlights("labels", []);
  }, [row.name, String(layerNames)]);

  const selectRow = (index) => {
    setRowIndex(index);
    editor.select({});
  };
  const isTextSelected = Boolean(editor.selection.difference || editor.focus);
  const selectNextRow = () => setRowIndex((index) => Math.min(index + 1, rows.length - 1));
  const setValue = (name, value, isCopied = false) =>
    editor.enqueueCommand(() => setLabels(editor, [[name, value]], `Set ${name} to ${value ?? "no value"}`, isCopied));

  /** Move one row in `direction`. Past either end of the list, select a difference in the text, if there is one. */
  function moveSelection(direction) {
    const index = rowIndex + direction;
    const textDifference = editor.differences.filter(({ kind }) => kind !== "value").at(direction > 0 ? 0 : -1);
    if (index in rows) selectRow(index);
    else if (textDifference) {
      editor.update({ requestedPanel: "differences" });
      editor.select(textDifference.target);
    } else if (rows.length > 1 || isTextSelected) selectRow((index + rows.length) % rows.length);
    else showToast("This is the only document label.");
  }
  function acceptProposal() {
    if (row.openProposals.length) setValue(row.name, row.openProposals[0], true);
    selectNextRow();
  }
  function keepValue() {
    editor.enqueueCommand(() =>
      editor.rejectDifferences(row.openProposals.map((value) => getValueKey(row.name, row.reference, value))),
    );
    selectNextRow();
  }
  const editingOptions = { permitted: editor.editable, when: !isTextSelected }; // else the keys act on the selection
  useKeys(
    "Document labels",
    [
      {
        keys: ["j", "k"],
        label: "Next or previous label",
        when: !editor.difference,
        run: (_, isBack) => moveSelection(isBack ? -1 : 1),
      },
      { keys: "a", label: "Take the other value and go on", ...editingOptions, run: acceptProposal },
      { keys: "d", label: "Keep the value and go on", ...editingOptions, run: keepValue },
      {
        keys: DIGITS,
        displayKeys: "1–9",
        label: "Set that value",
        ...editingOptions,
        run: (_, index) => row.values[index] && setValue(row.name, row.values[index]),
      },
      { keys: "x", label: "Clear the value", ...editingOptions, run: () => setValue(row.name, null) },
    ],
    1,
  );

  const fillableRows = rows.filter(({ reference, proposals }) => reference === null && proposals.length === 1);
  const fillUnknownLabels = () =>
    editor.enqueueCommand(() =>
      setLabels(
        editor,
        fillableRows.map(({ name, proposals }) => [name, proposals[0]]),
        "Fill the unanswered document labels",
        true,
      ),
    );
  return html`<div class="label-panel stack tight" style=${{ "--layer-count": layerNames.length + 1 }}>
    <div class="label-row muted small">
      <span>Label</span>${[editor.layerName, ...layerNames].map((name) => html`<span class="truncate" title=${name}>${name}</span>`)}
    </div>
    ${isTextSelected && editor.editable && html`<p class="muted small">The keys now act on the selected text. <kbd>Esc</kbd> brings them back here.</p>`}
    <ul>${rows.map(
      (
        item,
        index,
      ) => html`<${LabelRow} key=${item.name} row=${item} isCurrent=${index === rowIndex} isEditable=${editor.editable}
        onSelect=${() => selectRow(index)} onSet=${(value, isCopied) => setValue(item.name, value, isCopied)} />`,
    )}</ul>
    ${
      editor.editable &&
      fillableRows.length > 0 &&
      html`<button class="small" onClick=${fillUnknownLabels}>Fill the ${fillableRows.length} unanswered from ${layerNames.join(", ")}</button>`
    }
  </div>`;
}

function LabelRow({ row, isCurrent, isEditable, onSelect, onSet }) {
  const { name, values, reference, answers, proposals, openProposals, evidence, differs } = row;
  return html`<li class=${isCurrent ? "current" : ""}>
    <button class="label-row" aria-expanded=${isCurrent} onClick=${onSelect}>
      <span class="truncate" title=${name}>${name}</span>
      <span><${LabelValue} value=${reference} differing=${differs} /></span>
      ${answers.map(
        ({ value, kind, evidence: { score } }) => html`<span class="nowrap">
        <${LabelValue} value=${value} predicted=${kind !== "annotator"} /> <span class="muted small">${score != null && formatPercent(score, 0)}</span>
      </span>`,
      )}
    </button>
    ${
      isCurrent &&
      html`<div class="stack tight label-detail">
      ${evidence.reason && html`<p>${evidence.reason}</p>`}
      ${
        isEditable &&
        html`<div class="row" role="group" aria-label="Set ${name}">
        ${values.map(
          (
            value,
            index,
          ) => html`<button class="small" aria-pressed=${value === reference} onClick=${() => onSet(value, false)}>
          ${value} ${index < DIGITS.length && html`<kbd>${index + 1}</kbd>`}
        </button>`,
        )}
        ${proposals.map(
          (
            value,
          ) => html`<button class=${value === openProposals[0] ? "small primary" : "small"} onClick=${() => onSet(value, true)}>
          Take ${value} ${value === openProposals[0] && html`<kbd>a</kbd>`}
        </button>`,
        )}
        ${reference !== null && html`<button class="small quiet" onClick=${() => onSet(null, false)}>Clear <kbd>x</kbd></button>`}
      </div>`
      }
    </div>`
    }
  </li>`;
}
