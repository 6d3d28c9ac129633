// Renders a proposed change. An item has `start`, `end`, a `context` of {offset, text, spans}, and the states `before`
// and `after`, each {spans, relations, labels}.

import {
  buildNoteUrl,
  formatAttribute,
  formatLink,
  formatPercent,
  getSpanRanges,
  html,
  indexCodePoints,
  LabelChip,
  Snippet,
} from "../lib/index.js";

const EMPTY_SIDE = { spans: [], relations: [], labels: {} };

/** Return the URL that opens the range of `item` for editing in `layer`, beside `comparedLayer` if it is given. */
export const buildRangeUrl = ({ note_id: noteId, start, end }, layer, comparedLayer = null) =>
  buildNoteUrl(noteId, { start, end, edit: layer === "gold" ? null : layer, layer: comparedLayer });

export const formatAssertionNames = (name) => name.replace("associated_with_someone_else", "someone else");

/** Format `score` as a percentage, capped at 99% because it is an estimate. */
export const formatLikelihood = (score) => formatPercent(Math.min(score, 0.99), 0);

const buildSpanMarks = (spans, kind) =>
  spans.flatMap((span) => getSpanRanges(span).map(([start, end]) => ({ start, end, label: span.label, kind })));

/** Cut `context` at whitespace to about `lengthBefore` characters before `start` and `lengthAfter` after `end`. */
function extractExcerpt({ context, start, end }, lengthBefore, lengthAfter) {
  const points = indexCodePoints(context.text);
  const [from, to] = start == null ? [0, 0] : [start - context.offset, end - context.offset];
  const clipped = [from > lengthBefore, to + lengthAfter < points.length];
  const before = points.slice(from - lengthBefore, from).replace(clipped[0] ? /^\S*\s+/ : /^\s+/, "");
  const after = points.slice(to, to + lengthAfter).replace(clipped[1] ? /\s+\S*$/ : /\s+$/, "");
  return {
    offset: context.offset + from - indexCodePoints(before).length,
    text: before + points.slice(from, to) + after,
    clipped,
  };
}

/** Render one line of the text around `item`, with `marks`. */
export function ContextLine({ item, marks, contextLengths = [36, 48] }) {
  const { offset, text, clipped } = extractExcerpt(item, ...contextLengths);
  return html`<span class="line">${clipped[0] && "… "}<${Snippet} flat text=${text} offset=${offset} marks=${marks} />${clipped[1] && " …"}</span>`;
}

/** Render the occurrence `item` with its current annotations. Unlabelled words are only highlighted. */
export function OccurrenceLine({ item, contextLengths }) {
  const overlappingSpans = item.context.spans.filter(({ start, end }) => start < item.end && item.start < end);
  const marks =
    overlappingSpans.length || item.start == null
      ? buildSpanMarks(overlappingSpans)
      : [{ start: item.start, end: item.end }];
  return html`<${ContextLine} item=${item} marks=${marks} contextLengths=${contextLengths} />`;
}

/** Render the result of `item` in one line: the spans that it adds, or else those that it removes. */
export function ResultLine({ item, contextLengths }) {
  const { before = EMPTY_SIDE, after = EMPTY_SIDE } = item;
  const marks = after.spans.length ? buildSpanMarks(after.spans, "proposed") : buildSpanMarks(before.spans, "removed");
  return html`<${ContextLine} item=${item} marks=${marks} contextLengths=${contextLengths} />`;
}

/** Cut `context` to three line breaks on each side of the range from `start` to `end`. */
function extractNearbyLines({ context, start, end }) {
  const points = indexCodePoints(context.text);
  const [from, to] = [start - context.offset, end - context.offset];
  const before = points.slice(0, from).split("\n").slice(-4).join("\n").trimStart();
  const after = points.slice(to).split("\n").slice(0, 4).join("\n").trimEnd();
  return { offset: start - indexCodePoints(before).length, text: before + points.slice(from, to) + after };
}

/** Render the context of `item` with its current labels, and emphasize the item. */
export function Passage({ item }) {
  const { offset, text } = item.start == null ? item.context : extractNearbyLines(item);
  const { spans } = item.context;
  const contextMarks = spans.flatMap((span) =>
    buildSpanMarks([span], span.start < item.end && item.start < span.end ? "here" : "aside"),
  );
  const focus = item.start == null ? [] : [{ start: item.start, end: item.end, kind: "focus" }];
  return html`<p class="passage"><${Snippet} text=${text} offset=${offset} marks=${[...focus, ...contextMarks]} /></p>`;
}

/** Format the attribute or link that the edits of `item` set, as it is on `side`. Return null if they set neither. */
export function formatEditedProperty({ edits = [] }, side) {
  const edit = edits.find(({ op }) => op === "set_attribute" || op === "set_links");
  const span = side.spans.find(({ id }) => id === edit?.id);
  if (!span) return null;
  return edit.op === "set_links"
    ? formatLink(span.links?.[0])
    : formatAttribute(edit.name, span.attributes?.[edit.name]);
}

function ChangeSide({ item, side, proposed }) {
  if (item.task === "labels") {
    return html`<span>${item.label}: <strong>${side.labels[item.label] ?? "not set"}</strong></span>`;
  }
  const marks = buildSpanMarks(side.spans, proposed && item.task === "concepts" ? "proposed" : "");
  let values = [];
  if (item.task === "assertions")
    values = side.spans.map((span) => formatAssertionNames(span.attributes?.assertion ?? "no assertion"));
  else if (item.task === "attributes" || item.task === "links") values = [formatEditedProperty(item, side)];
  else if (item.task === "relations") values = [side.relations.join("; ") || "no relation"];
  return html`<span>
    <${ContextLine} item=${item} marks=${marks.length ? marks : [{ start: item.start, end: item.end, kind: "cue" }]} contextLengths=${[32, 32]} />
    ${values.map((value) => html` <strong class="value">${value}</strong>`)}
  </span>`;
}

export function BeforeAndAfter({ item }) {
  return (
    item.after &&
    html`<dl class="change">
    <div><dt>Now</dt><dd><${ChangeSide} item=${item} side=${item.before} /></dd></div>
    <div class="after"><dt>Proposed</dt><dd><${ChangeSide} item=${item} side=${item.after} proposed /></dd></div>
  </dl>`
  );
}

export function RemovalWarning({ item }) {
  return (
    item.takes?.length > 0 &&
    html`<div class="notice warn takes">
    <strong>This also removes</strong>
    <ul>${item.takes.map((description) => html`<li>${description}</li>`)}</ul>
  </div>`
  );
}

const KINDS = {
  missing: "Missed",
  spurious: "Not needed",
  boundary: "Too long or short",
  punctuation: "Punctuation",
  label: "Wrong label",
  duplicate: "Duplicate",
  inconsistent: "Copies differ",
  contradiction: "Contradiction",
  schema: "Not allowed",
  conflict: "Coded two ways",
  retired: "Retired code",
};
export const getKindName = (kind) => KINDS[kind] ?? kind;

export function KindBadge({ item: { task, kind } }) {
  const noun = {
    assertions: "assertion",
    attributes: "attribute",
    links: "code",
    relations: "relation",
    labels: "document label",
  }[task];
  let name = getKindName(kind);
  if (noun && kind === "label") name = `Wrong ${noun}`;
  else if (noun && kind === "missing") name = `${name} ${noun}`;
  else if (noun && kind === "spurious") name = `Unneeded ${noun}`;
  return html`<span class="badge kind">${name}</span>`;
}

export function LabelOrNone({ label }) {
  return label ? html`<${LabelChip} label=${label} />` : html`<span class="badge">not labelled</span>`;
}
