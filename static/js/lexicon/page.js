// The lexicon page.

import {
  buildApiUrl,
  canManage,
  canReview,
  formatCount,
  html,
  KeyHelpButton,
  Loaded,
  mountPage,
  useLoad,
  useQuery,
  useState,
} from "../lib/index.js";
import { Entries } from "./entries.js";
import { History } from "./history.js";
import { describeSharingProjects, SharingDialog } from "./sharing.js";
import { Terminologies } from "./terminologies.js";

const TABS = {
  entries: { title: "Entries", View: Entries },
  terminologies: { title: "Terminologies and import", View: Terminologies },
  history: { title: "History", View: History },
};

function LexiconPage() {
  const request = useLoad("lexicon/");
  const [query, setQuery] = useQuery({ tab: "entries", q: "", kind: "", order: "form", form: "", page: 1 });
  const [isDialogOpen, setIsDialogOpen] = useState(false);
  const { View } = Object.hasOwn(TABS, query.tab) ? TABS[query.tab] : TABS.entries;
  return html`<div class="page"><${Loaded} from=${request}>${(lexicon) => html`
    <header class="page-head">
      <div><h1>Lexicon</h1><p>Misspellings, abbreviations, word lists and terminologies. This project uses <strong>${lexicon.name}</strong>. ${describeSharingProjects(lexicon)}
        ${lexicon.site.entry_count > 0 && `It also inherits ${formatCount(lexicon.site.entry_count, "entry", "entries")} from the site lexicon.`}</p></div>
      <${KeyHelpButton} />
      ${canManage && html`<button onClick=${() => setIsDialogOpen(true)}>Choose lexicon</button>`}
      <a class="button" href=${buildApiUrl("lexicon/export/")} download>Export CSV</a>
    </header>
    ${canReview && lexicon.read_only && html`<p class="notice warn">${lexicon.read_only}</p>`}
    <div class="tabs">${Object.entries(TABS).map(
      ([tab, { title, View: TabView }]) => html`
      <button aria-pressed=${TabView === View} onClick=${() => setQuery({ tab, form: "" })}>${title}</button>`,
    )}</div>
    <${View} key=${lexicon.id} lexicon=${lexicon} query=${query} setQuery=${setQuery} onChange=${request.reload} />
    ${isDialogOpen && html`<${SharingDialog} lexicon=${lexicon} onChange=${request.setData} onClose=${() => setIsDialogOpen(false)} />`}
  `}<//></div>`;
}

mountPage(LexiconPage);
