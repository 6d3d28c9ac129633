// Shows the concept links of a span, and links it to one of its ranked candidates or to a search result.

import {
  Dialog,
  formatPercent,
  getLinkKey,
  html,
  Picker,
  showDialog,
  useDebounced,
  useLoad,
  useState,
} from "../../../lib/index.js";
import { EvidenceLine } from "../panels/components.js";
import { quoteSpan } from "../spans.js";

function setLinks(editor, { id, start, end, label }, links, summary) {
  return editor.sendEdits([{ op: "set_links", id, expect: { start, end, label }, links }], { summary });
}

/** Load the ranked candidates of `span`, or the concepts whose code or name matches `query` if that is not empty. */
function useCandidates(editor, span, query) {
  const { start, end, label } = span ?? {};
  return useLoad(span ? `notes/${editor.note.id}/candidates/` : null, { start, end, label, q: query });
}

/** Let the user choose a concept for the selected span. It becomes the first link, which is scored and exported. */
export async function linkSpan(editor) {
  const { span } = editor;
  const choice = await showDialog(
    (closeDialog) => html`<${ConceptDialog} editor=${editor} span=${span} onClose=${closeDialog} />`,
  );
  if (!choice) return;
  const { source, id, name } = choice.concept;
  const otherLinks = choice.keepsLinks ? span.links.filter((link) => link.source !== source || link.id !== id) : [];
  await setLinks(editor, span, [{ source, id, name }, ...otherLinks], "Set a code");
}

function ConceptDialog({ editor, span, onClose }) {
  const [input, setInput] = useState("");
  const [keepsLinks, setKeepsLinks] = useState(false);
  const query = useDebounced(input.trim(), 60);
  const candidates = useCandidates(editor, span, query);
  const isCurrent = query === input.trim() && !candidates.loading;
  const options = (candidates.data ?? []).map((concept) => ({
    concept,
    name: concept.name,
    view: html`<span class="grow">${concept.name}${concept.reason && html`<span class="muted small candidate-reason">${concept.reason}</span>`}</span>
      <span class="muted small nowrap">${concept.source} ${concept.id}</span>
      ${concept.score != null && html`<span class="small num">${formatPercent(concept.score, 0)}</span>`}`,
  }));
  const emptyMessage = query ? "Nothing has this name or code." : "No code fits. Search by name or code.";
  return html`<${Dialog} title="Choose a code for “${quoteSpan(editor.text, span).slice(0, 200)}”" wide onClose=${() => onClose()}>
    <div aria-busy=${!isCurrent}>
      <${Picker} label="Search by name or code" options=${options} onType=${setInput} onPick=${({ concept }) => isCurrent && onClose({ concept, keepsLinks })}
        empty=${candidates.error?.message ?? (isCurrent ? emptyMessage : "Searching…")} />
    </div>
    ${span.links && html`<label><input type="checkbox" checked=${keepsLinks} onChange=${({ target }) => setKeepsLinks(target.checked)} />Keep its present codes too</label>`}
  <//>`;
}

/** Render the name of `link`. An imported link often has only a code, whose name is then looked up. */
function LinkName({ editor, span, link }) {
  const concepts = useCandidates(editor, link.name ? null : span, link.id);
  const hasSameCode = (concept) => getLinkKey(concept) === getLinkKey(link);
  return link.name || concepts.data?.find(hasSameCode)?.name;
}

export function ConceptLinks({ editor }) {
  const { span } = editor;
  const removeLink = (link) =>
    editor.enqueueCommand(() =>
      setLinks(
        editor,
        span,
        span.links.filter((other) => other !== link),
        "Remove a code",
      ),
    );
  const renderLink = (link) => html`<div class="row concept-link">
    <span class="grow"><${LinkName} editor=${editor} span=${span} link=${link} /> <span class="muted small">${link.source} ${link.id}</span></span>
    ${editor.editable && html`<button class="small quiet" aria-label="Remove the code of ${link.name || link.id}" onClick=${() => removeLink(link)}>✕</button>`}
  </div>`;
  return (
    span?.links &&
    html`${span.links.map(renderLink)}<${EvidenceLine} editor=${editor} evidence=${span.evidence?.links} />`
  );
}
