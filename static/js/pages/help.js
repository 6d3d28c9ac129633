// The help page: the steps of the work, and the definitions of all terms.

import { buildProjectUrl, html, mountPage, page } from "../lib/index.js";
import { TERM_GROUPS } from "../lib/terms.js";

const renderLink = (path, text) => html`<a href=${buildProjectUrl(path)}>${text}</a>`;

const ANNOTATOR_STEPS = [
  [
    "Open",
    html`${renderLink("queue/", "My queue")} has the notes that are assigned to you. In a note, the Guide tab shows the project's guidelines.`,
  ],
  ["Annotate", "Select words, and press the number of their label. Every change is saved at once, in your own layer."],
  ["Finish", html`<kbd>Shift D</kbd> marks the note done, and opens the next one.`],
];
const STEPS = [
  [
    "Set up",
    html`Import the notes, and define the labels in the ${renderLink("schema/", "schema")}. Predict, on the ${renderLink("", "overview")}, then suggests annotations by rule, with no training.`,
  ],
  [
    "Annotate",
    html`Open one of the ${renderLink("notes/", "notes")}. Select words to label them, take or reject each suggestion, and mark the note done.`,
  ],
  [
    "Check",
    html`Check for errors, on the overview, lists ${renderLink("inbox/", "possible errors")} in the annotations, each with a fix.`,
  ],
  [
    "Model",
    html`Train, on the overview, learns from the notes that are done. The ${renderLink("evaluation/", "evaluation")} shows how accurate it is.`,
  ],
  [
    "Results",
    html`Download a table of ${renderLink("mentions/", "mentions")}, a table of ${renderLink("cohort/", "notes or patients")}, or the annotations themselves.`,
  ],
];

function Definitions({ title, entries }) {
  return html`<section class="card">
    <h2>${title}</h2>
    <dl class="facts definitions">${entries.map(([name, definition]) => html`<dt>${name}</dt><dd>${definition}</dd>`)}</dl>
  </section>`;
}

function HelpPage() {
  const isAnnotator = page.role === "annotator";
  return html`<div class="page narrow">
    <header class="page-head"><div>
      <h1>Help</h1>
      <p>${!isAnnotator && "The menus follow the work, from left to right. "}A word with a dotted underline is explained when you point at it or reach it with <kbd>Tab</kbd>. In a note, press <kbd>?</kbd> to list the keys.</p>
    </div></header>
    <${Definitions} title=${isAnnotator ? "Annotating a note" : "From notes to results"} entries=${isAnnotator ? ANNOTATOR_STEPS : STEPS} />
    ${Object.entries(TERM_GROUPS).map(([title, terms]) => html`<${Definitions} title=${title} entries=${Object.values(terms)} />`)}
  </div>`;
}

mountPage(HelpPage);
