// Selects the project's lexicon, and describes the projects that share it.

import { api, formatCount, FormDialog, html, page, useState } from "../lib/index.js";

export function describeSharingProjects({ your_projects: visibleProjects, other_projects: otherCount }) {
  const names = [
    ...visibleProjects.filter((name) => name !== page.project),
    otherCount > 0 && formatCount(otherCount, "other project"),
  ].filter(Boolean);
  return names.length
    ? `Changes also apply to ${new Intl.ListFormat("en").format(names)}.`
    : "No other project uses this lexicon.";
}

export function SharingDialog({ lexicon, onChange, onClose }) {
  const [choice, setChoice] = useState(String(lexicon.id));
  const isNew = ["copy", "empty"].includes(choice);
  async function saveChoice({ name }) {
    onChange(
      await (isNew
        ? api.post("lexicon/", { name, copy: choice === "copy" })
        : api.put("lexicon/", { lexicon: Number(choice) })),
    );
  }
  const options = [
    ...lexicon.offers.map(({ id, name }) => [String(id), name]),
    ["copy", `A new copy of ${lexicon.name}`],
    ["empty", "A new, empty lexicon"],
  ];
  return html`<${FormDialog} title="This project's lexicon" action="Use it" onSubmit=${saveChoice} onClose=${onClose}>
    <p class="muted">You can share the lexicon of another project that you manage. Both projects then see its entries and history, and their reviewers can change them. Licensed terminologies are never shared. Trained models keep the lexicon that they had.</p>
    ${options.map(
      ([value, name]) => html`<label class="row">
      <input type="radio" name="choice" checked=${choice === value} onChange=${() => setChoice(value)} /> ${name}</label>`,
    )}
    ${isNew && html`<label class="field"><span>Name</span><input name="name" defaultValue=${page.project} required maxlength="100" /></label>`}
  <//>`;
}
