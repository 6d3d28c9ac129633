// Editor plug-in that adds the document labels tab.

import { useEffect } from "../../../lib/index.js";
import { buildLabelRows, LabelsPanel } from "./panel.js";

/**
 * Open the tab if the URL has `?panel=labels`, or by default if the note of `editor` has labels and no spans. While the
 * tab is open and no text is selected, it handles the keys j, k, a, d, x and the digits.
 */
function Toolbar({ editor }) {
  useEffect(() => {
    const hasOnlyLabels =
      Object.keys(editor.layer.labels).length > 0 &&
      editor.layer.spans.length === 0 &&
      editor.searchParams.get("status") !== "spans-open";
    if (editor.searchParams.get("panel") === "labels" || (hasOnlyLabels && !editor.requestedPanel))
      editor.update({ requestedPanel: "labels" });
  }, []);
  return null;
}

export default {
  Toolbar,
  panels: [
    {
      id: "labels",
      title: "Labels",
      key: "o",
      when: (editor) => editor.schema.labels.length > 0,
      badge: (editor) => buildLabelRows(editor).filter(({ differs }) => differs).length || null,
      View: LabelsPanel,
    },
  ],
};
