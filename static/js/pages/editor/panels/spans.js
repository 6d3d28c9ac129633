import { buildProjectUrl, canManage, Empty, html, LabelChip } from "../../../lib/index.js";
import { findAdjacentItem } from "../commands/navigation.js";
import { assignLabelKey, sortLabelsByFrequency } from "../label-keys.js";
import { compareTextOrder } from "../spans.js";

/** Render the menu of the key for `label`. It waits for the first paint, which 40 menus would delay by a third. */
function KeyChoice({ editor, label }) {
  return (
    editor.isPainted &&
    html`<select aria-label="Key for ${label}" value=${editor.labelKeys.indexOf(label)} onChange=${({ target }) => assignLabelKey(editor, label, Number(target.value))}>
    <option value="-1">–</option>${Array.from({ length: 9 }, (_, index) => html`<option value=${index}>${index + 1}</option>`)}
  </select>`
  );
}

function SpansPanel({ editor }) {
  const labels = sortLabelsByFrequency(editor.schema, editor.layer.spans);
  if (!labels.length) {
    return html`<${Empty} title="No span labels yet">${canManage && html`<a class="button" href=${buildProjectUrl("schema/")}>Add some to the schema</a>`}<//>`;
  }
  const selectNextSpan = (spans) =>
    editor.select({
      span: findAdjacentItem(spans.toSorted(compareTextOrder), editor.span, editor.focus?.start ?? 0, 1).id,
    });
  return html`<table class="label-table">
    <thead><tr><th>Label</th><th class="num">Spans</th>${editor.editable && html`<th class="num">Key</th>`}</tr></thead>
    <tbody>${labels.map(
      ({ name, spans }) => html`<tr key=${name}>
      <td><${LabelChip} label=${name} /></td>
      <td class="num">${spans.length ? html`<button class="quiet small" data-repeatable title="Go to the next one" onClick=${() => selectNextSpan(spans)}>${spans.length}</button>` : ""}</td>
      ${editor.editable && html`<td class="num key"><${KeyChoice} editor=${editor} label=${name} /></td>`}
    </tr>`,
    )}</tbody>
  </table>`;
}

export default {
  id: "spans",
  title: "Spans",
  key: "s",
  when: ({ schema }) => schema.spans.length > 0 || schema.labels.length === 0,
  View: SpansPanel,
};
