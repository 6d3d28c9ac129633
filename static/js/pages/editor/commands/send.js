// Sends the edits of a command and updates the selection.

/** Send `edits`, and then select `buildSelection(layer)` in the saved layer, unless the selection has changed since. */
export function sendAndSelect(editor, edits, summary, buildSelection) {
  const { selection } = editor;
  editor.update({ chooser: null, mode: null });
  editor.sendEdits(edits, { summary }).then((layer) => {
    if (layer && editor.selection === selection) editor.update({ selection: buildSelection(layer) });
  });
}
