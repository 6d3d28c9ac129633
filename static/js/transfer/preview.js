// Previews an upload with its import options. Nothing is stored until the import starts.

import { formatCount, getSpanRanges, html, page, Snippet, usePreview, useEffect, useState } from "../lib/index.js";
import { ColumnMapping, getMappedName, NameMapping } from "./mapping.js";
import { formatCounts, getFormatTitle, ReportGroups } from "./report.js";

const ENCODINGS = {
  "": "Detect",
  "utf-8": "UTF-8",
  cp1252: "Windows Western (cp1252)",
  "utf-16": "UTF-16",
  "latin-1": "Latin-1",
  mac_roman: "Mac Roman",
};
const NO_NAMES = { span_labels: {}, relation_labels: {}, document_labels: {}, layers: {} };
const PROJECT_SCHEMA = page.schema;
const MAPPING_DEBOUNCE_MS = 600;
const getNames = (entries = []) => entries.map(({ name }) => name);

export function Preview({ entry, busy, onStart, onDiscard }) {
  const [format, setFormat] = useState("");
  const [readOptions, setReadOptions] = useState({ layer: "gold", encoding: "", columns: null, extend_schema: false });
  const [names, setNames] = useState(NO_NAMES);
  const [previewedNames, setPreviewedNames] = useState(NO_NAMES);
  const options = { ...readOptions, ...previewedNames };
  const { data, error, loading } = usePreview(`imports/${entry.id}/preview/`, { format, options });
  // The mappings change a preview only through its conflicts with known notes.
  const hasKnownNotes = data?.known_notes > 0;
  useEffect(() => {
    const timer = setTimeout(() => hasKnownNotes && setPreviewedNames(names), MAPPING_DEBOUNCE_MS);
    return () => clearTimeout(timer);
  }, [names, hasKnownNotes]);
  const preview = error ? null : data;
  if (preview) page.schema = preview.schema; // so that new labels have the colours that they will get
  const createOptionHandler = (key, defaultValue) => (event) =>
    setReadOptions({ ...readOptions, [key]: event.target.value.trim() || defaultValue });
  const counts = preview?.report.counts;
  const renderMapping = (
    title,
    key,
    knownNames,
  ) => html`<${NameMapping} title=${title} counts=${preview[key]} knownNames=${knownNames}
    names=${names[key]} onChange=${(changedNames) => setNames({ ...names, [key]: changedNames })} />`;
  const startImport = () => onStart({ format, options: { ...readOptions, ...names } });

  return html`<div class="stack" aria-busy=${loading}>
    <section class="card">
      <header>
        <h2>${entry.name}</h2>
        <button disabled=${busy} onClick=${onDiscard}>Discard</button>
        <button class="primary" disabled=${busy || !counts?.notes} onClick=${startImport}>Import</button>
      </header>
      <div class="row bottom">
        <label class="field"><span>Format</span>
          <select value=${format} onChange=${(event) => setFormat(event.target.value)}>
            <option value="">${preview && !format ? `${getFormatTitle(preview.format)} (recognised)` : "Recognise it"}</option>
            ${page.formats.map(({ name, title }) => html`<option value=${name}>${title}</option>`)}
          </select>
        </label>
        <label class="field"><span>Encoding</span>
          <select value=${readOptions.encoding} onChange=${createOptionHandler("encoding", "")}>
            ${Object.entries(ENCODINGS).map(([name, title]) => html`<option value=${name}>${title}</option>`)}
          </select>
        </label>
        <label class="field"><span>Into layer</span>
          <input list="layers" maxlength="100" defaultValue="gold" placeholder="gold" onChange=${createOptionHandler("layer", "gold")} />
        </label>
        <datalist id="layers">${page.layers.map((name) => html`<option value=${name} />`)}</datalist>
        <p class="muted small grow">For another system's output, name a new layer, such as “llm”.</p>
      </div>
      ${
        preview &&
        Object.keys(preview.layers).some((name) => name !== "gold") &&
        html`<label><input type="checkbox" checked=${readOptions.extend_schema}
          onChange=${({ target }) => setReadOptions({ ...readOptions, extend_schema: target.checked })} />Add the labels of another system's output to the schema</label>`
      }
      ${error && html`<p class="notice bad" role="alert">${error.message}</p>`}
      ${!preview && !error && html`<p class="loading" role="status">Reading…</p>`}
      ${preview && html`<${PreviewSummary} preview=${preview} /><${ReportGroups} report=${preview.report} />`}
    </section>
    ${
      preview &&
      html`<div class="preview">
      <div class="stack">${preview.samples.map((sample) => html`<${Sample} sample=${sample} names=${names} />`)}</div>
      <div class="stack">
        ${
          preview.header.length > 0 &&
          html`<${ColumnMapping} header=${preview.header} columns=${readOptions.columns ?? preview.columns ?? {}}
          onChange=${(columns) => setReadOptions({ ...readOptions, columns })} />`
        }
        ${Object.keys(preview.layers).some((name) => name !== readOptions.layer) && renderMapping("Layers", "layers", page.layers)}
        ${renderMapping("Span labels", "span_labels", getNames(PROJECT_SCHEMA.spans))}
        ${renderMapping("Relation types", "relation_labels", getNames(PROJECT_SCHEMA.relations))}
        ${renderMapping("Document labels", "document_labels", getNames(PROJECT_SCHEMA.labels))}
      </div>
    </div>`
    }
  </div>`;
}

function PreviewSummary({ preview: { report, is_partial: isPartial, known_notes: knownCount } }) {
  if (!report.counts.notes)
    return html`<p class="notice bad" role="alert">No notes can be read with these choices.</p>`;
  return html`<p role="status">
    ${isPartial ? "The first records hold" : "It holds"} <strong>${formatCounts(report.counts)}</strong>.${" "}
    ${knownCount > 0 && `The project already has ${formatCount(knownCount, "note")} of these names: what their layer lacks is added, and nothing is overwritten.`}
  </p>`;
}

function Sample({ sample, names }) {
  const marks = sample.spans.flatMap((span) => {
    const label = getMappedName(names.span_labels, span.label);
    const ranges = label ? getSpanRanges(span) : [];
    return ranges.map(([start, end]) => ({ start, end, label }));
  });
  const labels = Object.entries(sample.labels).map(([name, value]) => [
    getMappedName(names.document_labels, name),
    value,
  ]);
  return html`<section class="card">
    <header><h3>${sample.name}</h3>${sample.layer !== "gold" && html`<span class="badge">${getMappedName(names.layers, sample.layer)}</span>`}</header>
    <p class="sample"><${Snippet} text=${sample.text} marks=${marks} />${sample.is_cut && html`<span class="muted">…</span>`}</p>
    <div class="row">
      ${labels.map(([name, value]) => name && html`<span class="badge accent">${name}: ${value}</span>`)}
      ${Object.entries(sample.meta).map(([name, value]) => html`<span class="badge truncate">${name}: ${value}</span>`)}
    </div>
  </section>`;
}
