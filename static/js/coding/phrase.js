// One phrase on the coding page: its candidates, a preview of the decision, and its mentions.

import {
  buildNoteUrl,
  Dialog,
  formatCount,
  formatNumber,
  getLinkKey,
  html,
  LabelChip,
  Loaded,
  Pager,
  Picker,
  showDialog,
  Snippet,
  useDebounced,
  useEffect,
  useKeys,
  useLoad,
  useRef,
  useState,
} from "../lib/index.js";

const MENTION_PAGE_SIZE = 10;
const CANDIDATE_KEYS = ["1", "2", "3", "4", "5"];

const getCodeKey = (code) => getLinkKey({ id: code ?? "" });

const getMentionId = (mention) => JSON.stringify([mention.note_id, mention.span]);

/**
 * Render the phrase `entry` of `layer`. `onDecide(concept, options)` receives null for no concept, and is false if the
 * user may not decide. The mentions are reloaded when `writeCount` changes.
 */
export function PhrasePanel({ entry, layer, isPrediction, keepsByDefault, writeCount, onDecide }) {
  const { label, phrase } = entry;
  const [page, setPage] = useState(1);
  const mentions = useLoad("coding/mentions/", { layer, label, phrase, page, page_size: MENTION_PAGE_SIZE });
  const initialWriteCount = useRef(writeCount).current;
  useEffect(() => {
    if (writeCount !== initialWriteCount) mentions.reload();
  }, [writeCount]);
  const [searchResult, setSearchResult] = useState(null);
  const [selectedCode, setSelectedCode] = useState(null);
  const [exceptions, setExceptions] = useState(new Map());
  const [keepsOtherCodes, setKeepsOtherCodes] = useState(keepsByDefault);

  // The last option, null, is no concept.
  const isNewResult = searchResult && !entry.candidates.some(({ id }) => id === searchResult.id);
  const options = [...entry.candidates, ...(isNewResult ? [searchResult] : []), null];
  const defaultCode = entry.no_concept_reason ? "" : entry.candidates[0]?.id;
  const selected = options.find((option) => option?.id === (selectedCode ?? defaultCode)) ?? null;
  const selectedKey = getCodeKey(selected?.id);

  const isOtherCode = (code) => ![selectedKey, "", getCodeKey(entry.decision)].includes(getCodeKey(code));
  const wouldChange = (code) => getCodeKey(code) !== selectedKey && !(keepsOtherCodes && isOtherCode(code));
  const countMentions = (predicate) =>
    entry.codes.reduce((total, { link, count }) => total + (predicate(link.id) ? count : 0), 0);
  const uncodedCount = entry.count - countMentions(() => true);
  const otherCodeCount = countMentions(isOtherCode);
  const exceptedCount = [...exceptions.values()].filter(({ link }) => wouldChange(link?.id)).length;
  const changeCount = countMentions(wouldChange) + (selected ? uncodedCount : 0) - exceptedCount;

  const decide = (concept) =>
    onDecide(concept, {
      exceptions: [...exceptions.values()].map(({ note_id, span }) => ({ note_id, span })),
      keep_other_codes: keepsOtherCodes,
    });
  // A held key must not decide the phrases that follow, which the user has not seen.
  const createKeyHandler = (getConcept) => (event, index) => event.repeat || decide(getConcept(index));
  function toggleException(mention) {
    const updated = new Map(exceptions);
    if (!updated.delete(getMentionId(mention))) updated.set(getMentionId(mention), mention);
    setExceptions(updated);
  }
  async function searchConcept() {
    const concept = await showDialog((closeDialog) => html`<${ConceptSearch} entry=${entry} onClose=${closeDialog} />`);
    if (!concept) return;
    setSearchResult({ ...concept, reason: "From your search" });
    setSelectedCode(concept.id);
  }
  function moveSelection(_, isBack) {
    setSelectedCode(options.at((options.indexOf(selected) + (isBack ? -1 : 1)) % options.length)?.id ?? "");
  }
  useKeys("Decision", [
    {
      keys: ["a", "Enter"],
      label: "Apply the selected code",
      when: onDecide,
      run: createKeyHandler(() => selected),
    },
    {
      keys: CANDIDATE_KEYS.slice(0, entry.candidates.length),
      displayKeys: "1–5",
      label: "Apply that candidate",
      when: onDecide,
      run: createKeyHandler((index) => entry.candidates[index]),
    },
    { keys: "0", label: "No code", when: onDecide, run: createKeyHandler(() => null) },
    { keys: ["ArrowDown", "ArrowUp"], label: "Preview the next, previous candidate", run: moveSelection },
    { keys: "/", label: "Search for another code", run: searchConcept },
  ]);

  const renderOption = (option, index) => html`<label class="row option">
    <input type="radio" name="concept" checked=${option === selected} onChange=${() => setSelectedCode(option?.id ?? "")} />
    <kbd>${option ? (entry.candidates[index] && index + 1) || "a" : 0}</kbd>
    <span class="grow"><strong>${option ? `${option.id} ${option.name}` : "No code"}</strong>${" "}
      <span class="muted small">${option ? option.reason : entry.no_concept_reason}</span></span>
  </label>`;
  const renderMention = (mention) => {
    const isExcepted = exceptions.has(getMentionId(mention));
    const [[start], [, end]] = [mention.ranges[0], mention.ranges.at(-1)];
    const marks = mention.ranges.map(([rangeStart, rangeEnd]) => ({ start: rangeStart, end: rangeEnd }));
    const currentCode = html`<span title=${mention.link?.name}>${mention.link?.id ?? "no code"}</span>`;
    return html`<li key=${getMentionId(mention)}>
      <input type="checkbox" aria-label="Include the mention at ${start} in ${mention.note}" checked=${!isExcepted}
        disabled=${!onDecide} onChange=${() => toggleException(mention)} />
      <${Snippet} flat text=${mention.text} offset=${mention.offset} marks=${marks} />
      <span class="small nowrap">${
        !isExcepted && wouldChange(mention.link?.id)
          ? html`<span class="muted">${currentCode} →</span> <strong>${selected?.id ?? "no code"}</strong>`
          : currentCode
      }</span>
      <a class="small truncate" href=${buildNoteUrl(mention.note_id, { start, end, layer })}>${mention.note}</a>
    </li>`;
  };
  return html`<section class="card stack decision">
    <div class="row"><h2>${phrase}</h2><${LabelChip} label=${label} />
      <span class="muted grow">${formatCount(entry.count, "mention")} · ${entry.terminology}</span>
      <button class="small" onClick=${searchConcept}>Search <kbd>/</kbd></button></div>
    <div role="radiogroup" aria-label="Candidates">${options.map(renderOption)}</div>
    <div class="row notice preview">
      <span class="grow">${formatNumber(changeCount)} of ${formatCount(entry.count, "mention")} will change to <strong>${selected?.id ?? "no code"}</strong>.${
        exceptions.size > 0 &&
        ` ${formatCount(exceptions.size, "exception")}${isPrediction ? ", until the next prediction" : ""}.`
      }</span>
      ${
        otherCodeCount > 0 &&
        html`<label class="row"><input type="checkbox" checked=${keepsOtherCodes} onChange=${({ target }) => setKeepsOtherCodes(target.checked)} />
          Keep the ${formatNumber(otherCodeCount)} with another code</label>`
      }
      ${onDecide && html`<button class="primary" onClick=${() => decide(selected)}>Apply <kbd>a</kbd></button>`}
    </div>
    <${Loaded} from=${mentions}>${(
      data,
    ) => html`<ul class="plain mentions" aria-label="Mentions">${data.results.map(renderMention)}</ul>
      <${Pager} data=${data} onPage=${setPage} />`}<//>
  </section>`;
}

/** Render a search of the terminology of `entry`, which starts with its phrase. */
function ConceptSearch({ entry, onClose }) {
  const [input, setInput] = useState("");
  const searchText = input.trim() || entry.phrase;
  const q = useDebounced(searchText, 60);
  const concepts = useLoad("lexicon/concepts/", { q, label: entry.label });
  const isCurrent = q === searchText && !concepts.loading;
  const options = (concepts.data ?? []).map((concept) => ({ concept, name: `${concept.id} ${concept.name}` }));
  return html`<${Dialog} title="Search ${entry.terminology}" wide onClose=${() => onClose()}>
    <div aria-busy=${!isCurrent}>
      <${Picker} label="Code or name" options=${options} onType=${setInput} onPick=${({ concept }) => isCurrent && onClose(concept)}
        empty=${concepts.error?.message ?? (isCurrent ? "Nothing has this code or these words." : "Searching…")} />
    </div>
  <//>`;
}
