// Editor plug-in for team work: the next note in the user's queue, adjudication, and note deletion.

import {
  api,
  buildNoteUrl,
  buildProjectUrl,
  canManage,
  canReview,
  formatCount,
  formatDateTime,
  html,
  Key,
  requestConfirmation,
  runWithErrorToast,
  showToast,
  useKeys,
  useLayoutEffect,
} from "../../../lib/index.js";

function useQueue(editor) {
  useLayoutEffect(() => {
    if (!editor.searchParams.has("queue")) return;
    if (canReview) editor.compareLayers(editor.finishedAnnotators);
    editor.update({ next: buildProjectUrl("queue/") });
    runWithErrorToast(async () => {
      const queuedNotes = (await api.get("queue/")).notes.results;
      const next =
        queuedNotes[queuedNotes.findIndex(({ id }) => id === editor.note.id) + 1] ??
        queuedNotes.find(({ id }) => id !== editor.note.id);
      if (next) editor.update({ next: buildNoteUrl(next.id, { queue: 1 }) });
    });
  }, []);
}

const RESULT_MESSAGES = {
  settled: "The annotators agree on everything. It is in gold, and this note is done.",
  disputed: "What they agree on is in gold. Step through the rest with j.",
  single: "What only one annotator has completed is not agreed. Step through it with j, or take it all.",
  waiting: "What they agree on is in gold, but another annotator has not finished this note.",
};

async function acceptAgreed(editor) {
  const result = await runWithErrorToast(() => api.post(`notes/${editor.note.id}/accept-agreed/`));
  if (!result) return;
  if (result.changed) editor.pushUndoStep(result.batch);
  await editor.reload();
  editor.compareLayers(editor.finishedAnnotators);
  editor.select({});
  showToast(Object.entries(RESULT_MESSAGES).find(([status]) => result[status])[1]);
}

async function deleteNote({ note }) {
  const selection = { notes: [note.id] };
  const { models } = await api.post("delete-notes/", selection);
  const modelList = models.map((model) => `${model.task} (${formatDateTime(model.created)})`).join(", ");
  const message = `Its text, annotations, history and possible errors go for good, and so do this project's stored exports. ${
    models.length
      ? `It was used to train ${formatCount(models.length, "model")}, whose words may include some of its own: ${modelList}.`
      : "No model was trained on it."
  }`;
  if (await requestConfirmation({ title: `Delete ${note.name}?`, message, action: "Delete for good", danger: true })) {
    await api.post("delete-notes/", { ...selection, confirm: true });
    location.assign(buildProjectUrl("notes/"));
  }
}

function TeamToolbar({ editor }) {
  useQueue(editor);
  const isAdjudicating = canReview && editor.awaitsAdjudication;
  const enqueueAcceptAgreed = () => editor.enqueueCommand(() => acceptAgreed(editor));
  useKeys("Team", [
    {
      keys: "A",
      displayKeys: "Shift+A",
      label: "Accept what all the annotators agree on",
      permitted: canReview,
      when: isAdjudicating,
      run: enqueueAcceptAgreed,
    },
    {
      keys: "q",
      label: "Back to my queue",
      permitted: editor.editable,
      run: () => editor.enqueueCommand(() => editor.navigateTo(buildProjectUrl("queue/"))),
    },
  ]);
  return (
    isAdjudicating &&
    editor.finishedAnnotators.length > 1 &&
    html`<button class="small" onClick=${enqueueAcceptAgreed}>Accept agreed <${Key} name="Shift+A" /></button>`
  );
}

function DeleteNoteButton({ editor }) {
  return (
    canManage &&
    html`<div><button class="small danger" onClick=${() => runWithErrorToast(() => deleteNote(editor))}>Delete this note…</button></div>`
  );
}

export default { Toolbar: TeamToolbar, About: DeleteNoteButton };
