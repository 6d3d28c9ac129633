// The Language model page: edit a prompt, try it on gold notes, and annotate the project with it.

import { html, Loaded, mountPage, useEffect, useJob, useLoad, useState } from "../lib/index.js";
import { PromptEditor } from "./prompt-editor.js";
import { Runs } from "./runs.js";
import { Trial } from "./trial.js";

function ServerNotice({ status: { host, model, error } }) {
  if (error) return html`<p class="notice bad" role="alert">${error}</p>`;
  return host
    ? html`<p class="notice">Notes are sent to <strong>${host}</strong>${model && html`, model <strong>${model}</strong>`}, and only when a reviewer asks for it. Each note that is sent is recorded in the audit trail.</p>`
    : html`<p class="notice warn">No language model is connected, so no note can be sent. An administrator connects one by setting <code>CLINREVIEW_LLM_URL</code> on the server. You can already prepare the prompt.</p>`;
}

function Sections({ status, reload }) {
  const [number, setNumber] = useState(status.active_prompt);
  const [isUnsaved, setIsUnsaved] = useState(false);
  const [finishedCount, setFinishedCount] = useState(0);
  const runJob = useJob(reload);
  const trialJob = useJob(() => setFinishedCount((count) => count + 1));
  useEffect(() => {
    if (status.job) (status.job.kind === "try_prompts" ? trialJob : runJob).follow(status.job);
  }, []);
  function selectPrompt(selectedNumber) {
    setNumber(selectedNumber);
    reload();
  }
  return html`<${ServerNotice} status=${status} />
    <${PromptEditor} status=${status} number=${number} onSelect=${selectPrompt} isUnsaved=${isUnsaved} onUnsavedChange=${setIsUnsaved} />
    <${Trial} key=${number} status=${status} number=${number} isUnsaved=${isUnsaved} job=${trialJob} finishedCount=${finishedCount} />
    <${Runs} status=${status} isUnsaved=${isUnsaved} job=${runJob} reload=${reload} />`;
}

function LlmPage() {
  const status = useLoad("llm/");
  return html`<div class="page llm">
    <header class="page-head">
      <div><h1>Language model</h1><p>Pre-annotate notes with a language model, and then check where it is wrong.</p></div>
    </header>
    <${Loaded} from=${status}>${(data) => html`<${Sections} status=${data} reload=${status.reload} />`}<//>
  </div>`;
}

mountPage(LlmPage);
