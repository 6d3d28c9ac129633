import {
  ASSERTION_TYPE,
  Empty,
  formatAttribute,
  formatCount,
  formatLink,
  formatPercent,
  formatRelationName,
  html,
  LabelChip,
  useLayoutEffect,
  useRef,
} from "../../../lib/index.js";
import { acceptAllDifferences } from "../commands/differences.js";
import { getAttributeValue } from "../attributes.js";
import { DIFFERENCE_KINDS } from "../differences.js";
import { AssertionBadge, AttributeBadges, CommandButton, KindBadge, SpanText } from "./components.js";

const PAGE_SIZE = 100;

function DifferencesPanel({ editor }) {
  const { differences, difference, comparedLayers } = editor;
  const decidedCount = editor.allDifferences.length - differences.length;
  const list = useRef();
  useLayoutEffect(() => list.current?.querySelector(".current")?.scrollIntoView({ block: "nearest" }), [difference]);
  const pageStart = Math.max(0, Math.floor(differences.indexOf(difference) / PAGE_SIZE)) * PAGE_SIZE;
  const differencesByKind = Map.groupBy(differences, ({ kind }) => kind);
  const trainedLayers = comparedLayers.filter((name) => editor.note.layers[name].trained_on.length);
  return html`
    ${trainedLayers.length > 0 && html`<p class="notice small">The model behind “${trainedLayers.join(", ")}” was trained on this note, its patient or a near-copy, so it agrees more than it would on a new one.</p>`}
    ${differences.length === 0 && html`<${Empty} title="No differences"><p>${decidedCount ? "All of them are decided." : `${comparedLayers.join(", ")} gave no answer that differs from ${editor.layerName}.`}</p><//>`}
    ${
      differences.length > 0 &&
      html`<div class="row">
      <p class="grow muted small">${Object.keys(DIFFERENCE_KINDS)
        .filter((kind) => differencesByKind.has(kind))
        .map(
          (kind) =>
            `${DIFFERENCE_KINDS[kind].sign}\u00a0${DIFFERENCE_KINDS[kind].name.replaceAll(" ", "\u00a0")}\u00a0${differencesByKind.get(kind).length}`,
        )
        .join(" · ")}</p>
      ${editor.editable && comparedLayers.length === 1 && html`<${CommandButton} editor=${editor} run=${acceptAllDifferences} title="Take the side of ${comparedLayers[0]} in all of them">Take all<//>`}
    </div>`
    }
    <ul class="plain" ref=${list}>
      ${differences.slice(pageStart, pageStart + PAGE_SIZE).map(
        (item) => html`<li key=${item.key}>
        <button class="quiet item ${item === difference ? "current" : ""}" tabindex="-1" onClick=${() => editor.select(item.target)}>
          <${KindBadge} kind=${item.kind} compact /><${DifferenceSubject} editor=${editor} difference=${item} />
          ${comparedLayers.length > 1 && html`<span class="muted small truncate layer-names">${item.layers.join(", ")}</span>`}
          ${item.evidence?.score != null && html`<span class="muted small num">${formatPercent(item.evidence.score, 0)}</span>`}
        </button>
      </li>`,
      )}
    </ul>
    ${differences.length > pageStart + PAGE_SIZE && html`<button class="small" onClick=${() => editor.select(differences[pageStart + PAGE_SIZE].target)}>Further differences</button>`}
    ${
      decidedCount > 0 &&
      html`<p class="muted small">
      ${formatCount(decidedCount, "difference")} settled for ${editor.layerName}. <button class="link" onClick=${() => editor.reopenDifferences()}>Show again</button>
    </p>`
    }`;
}

function DifferenceSubject({ editor, difference: { kind, name, head, tail, reference, candidate } }) {
  if (kind === "value")
    return html`<span class="one-line"><span class="words">${name}</span><span class="badge">${candidate}</span></span>`;
  const item = candidate ?? reference;
  if (kind === "attribute" || kind === "link") {
    const answer = kind === "link" ? formatLink(item.links?.[0]) : formatAttribute(name, getAttributeValue(item, name));
    return html`<span class="one-line"><${SpanText} editor=${editor} span=${item} /><span class="badge truncate">${answer}</span></span>`;
  }
  const assertion = item.attributes?.assertion;
  return html`<span class="one-line">
    <${SpanText} editor=${editor} span=${head ?? item} />
    ${head ? html`<span class="badge">${formatRelationName(item.label)}</span><${SpanText} editor=${editor} span=${tail} />` : kind !== "assertion" && html`<${LabelChip} label=${item.label} />`}
    ${(kind === "assertion" || assertion !== ASSERTION_TYPE.default) && html`<${AssertionBadge} assertion=${assertion} />`}
    ${!head && kind !== "assertion" && html`<${AttributeBadges} editor=${editor} span=${item} />`}
  </span>`;
}

export default {
  id: "differences",
  title: "Differences",
  when: (editor) => editor.comparedLayers.length > 0,
  badge: (editor) => editor.differences.length,
  View: DifferencesPanel,
};
