import {
  canReview,
  html,
  KeyHelpButton,
  Loaded,
  mountPage,
  page,
  requestConfirmation,
  showToast,
  useJob,
  useKeys,
  useLoad,
  useQuery,
  useState,
} from "../lib/index.js";
import { formatMethod } from "../training/names.js";
import { Methods } from "./methods.js";
import { NoLabels } from "./components.js";
import { TriggerEditor } from "./trigger-editor.js";

const TABS = { triggers: "Triggers", methods: "Methods" };

function TriggersPage() {
  const [query, setQuery] = useQuery({ tab: "triggers" });
  const [unsaved, setUnsaved] = useState(false);
  const topics = useLoad("labels/topics/");
  const setup = useLoad(query.tab === "methods" ? "labels/setup/" : null);
  const training = useJob(
    (job) => {
      setup.reload();
      if (job.result.labels)
        showToast(
          `Trained with the method “${formatMethod(job.result.labels.method)}”. Predict to apply it to the notes.`,
        );
    },
    { name: "training.train" },
  );

  async function confirmAndNavigate(changes) {
    const confirmation = {
      title: "Leave these triggers unsaved?",
      message: "Your changes will be lost.",
      action: "Discard changes",
      danger: true,
    };
    if (!unsaved || (await requestConfirmation(confirmation))) setQuery(changes);
  }
  const body =
    query.tab === "methods"
      ? html`<${Methods} setup=${setup} />`
      : html`<${Loaded} from=${topics}>${(list) => html`
      <${Topics} topics=${list} selectedName=${query.topic} onChoose=${(topic) => confirmAndNavigate({ topic })} onSaved=${topics.reload} onUnsaved=${setUnsaved} />`}<//>`;

  return html`<div class="page triggers">
    <header class="page-head">
      <div><h1>Triggers</h1><p>The phrases behind each document label, and the method that learns from them.</p></div>
      <${KeyHelpButton} />
      ${
        canReview &&
        page.schema.labels.length > 0 &&
        html`<button disabled=${training.busy || unsaved} title=${unsaved ? "Save the triggers first" : null}
        onClick=${() => training.start("train/", { task: "labels" })}>Train labels</button>`
      }
    </header>
    ${
      training.job &&
      html`<section class="card">
      ${training.view}${training.job.result?.labels?.messages.map((message) => html`<p class="muted">${message}</p>`)}
    </section>`
    }
    ${
      page.schema.labels.length === 0
        ? html`<${NoLabels} />`
        : html`
      <div class="tabs">${Object.entries(TABS).map(
        ([tab, title]) => html`
        <button aria-pressed=${query.tab === tab} onClick=${() => tab === query.tab || confirmAndNavigate({ tab })}>${title}</button>`,
      )}
      </div>
      ${body}`
    }
  </div>`;
}

function Topics({ topics, selectedName, onChoose, ...handlers }) {
  const topicIndex = Math.max(
    topics.findIndex(({ name }) => name === selectedName),
    0,
  );
  const selectTopic = (topic) => topic && topic !== topics[topicIndex] && onChoose(topic.name);
  useKeys("Triggers", [
    {
      keys: ["j", "k"],
      label: "Next or previous label",
      run: (_, isBack) => selectTopic(topics[topicIndex + (isBack ? -1 : 1)]),
    },
  ]);
  return html`<div class="workbench">
    <nav class="card flush topics" aria-label="Labels">${topics.map(
      (topic) => html`
      <button class=${topic === topics[topicIndex] ? "current" : ""} aria-current=${topic === topics[topicIndex]} onClick=${() => selectTopic(topic)}>
        <span class="truncate grow" title=${topic.name}>${topic.name}</span>
        ${topic.source === "project" && html`<span class="badge accent">edited</span>`}
      </button>`,
    )}
    </nav>
    ${topics[topicIndex] && html`<${TriggerEditor} key=${topics[topicIndex].name} name=${topics[topicIndex].name} ...${handlers} />`}
  </div>`;
}

mountPage(TriggersPage);
