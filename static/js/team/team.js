// The team page: members and their progress, and note sets.

import { buildProjectUrl, html, mountPage, Term, useLoad } from "../lib/index.js";
import { Members } from "./members.js";
import { NoteSets } from "./sets.js";

function TeamPage() {
  const project = useLoad("");
  const sets = useLoad("sets/");
  return html`<div class="page">
    <header class="page-head"><div><h1>People and work</h1><p>Annotators work blind: each sees only their own <${Term} name="layer">layer<//>, with the <a href=${buildProjectUrl("settings/")}>guidelines</a> beside it.</p></div></header>
    <${Members} layers=${project.data?.layers ?? []} sets=${sets.data ?? []} />
    <${NoteSets} sets=${sets} />
  </div>`;
}

mountPage(TeamPage);
