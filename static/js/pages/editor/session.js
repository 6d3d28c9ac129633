// Opens one note after another without a page load.

import { buildProjectUrl, page, showToast } from "../../lib/index.js";
import { Editor } from "./editor.js";
import { Outbox } from "./outbox.js";

/** Return the ID of the note that `url` opens in this project, or null for any other page. */
function parseNoteId({ pathname }) {
  const notesPath = new URL(buildProjectUrl("notes/"), location.href).pathname;
  const match = pathname.startsWith(notesPath) && pathname.slice(notesPath.length).match(/^(\d+)\/$/);
  return match ? Number(match[1]) : null;
}

/** Serialize the parts of the page data that modules read only once. */
const serializeConstants = ({ user, role, schema, project_key: key }) =>
  JSON.stringify([user, role, key, schema.spans ?? [], schema.relations ?? [], schema.labels ?? []]);

export class Session {
  /** The editor of the open note. */
  editor = null;
  /** The number of notes opened so far, which identifies `editor`. */
  editorCount = 0;
  /** Holds the unsent edits of all notes. */
  outbox = new Outbox();
  onChange = () => {};
  #latestUrl = null;

  constructor() {
    this.#startEditor(page);
    addEventListener("popstate", () => {
      const url = new URL(location.href);
      const { note, searchParams } = this.editor;
      const isSameView = parseNoteId(url) === note.id && String(url.searchParams) === String(searchParams);
      if (isSameView) this.#latestUrl = null;
      else
        this.#loadNote(url, () => {}).then(
          (isHandled) => isHandled || location.reload(),
          () => location.reload(),
        );
    });
  }

  /** Go to `href`. If that is a note of this project, replace the editor instead of loading a page. */
  async openUrl(href) {
    const url = new URL(href, location.href);
    try {
      const isHandled = parseNoteId(url) && (await this.#loadNote(url, () => history.pushState(null, "", url)));
      if (!isHandled) location.assign(url);
    } catch (error) {
      if (!(error instanceof TypeError)) throw error;
      showToast("The server cannot be reached.", { kind: "bad" });
    }
  }

  /**
   * Show the note at `url`, after calling `updateHistory`. Resolve to false if that needs a page load: after an error,
   * a sign-out or a change of the schema. The note is requested only now, so it is current, and the audit trail
   * records exactly the notes that were shown.
   */
  async #loadNote(url, updateHistory) {
    this.#latestUrl = url;
    const response = await fetch(url, { headers: { Accept: "application/json" }, redirect: "manual" });
    const data = response.ok ? await response.json() : null;
    if (this.#latestUrl !== url) return true;
    if (!data || serializeConstants(data) !== serializeConstants(page)) return false;
    updateHistory();
    this.#startEditor(data);
    return true;
  }

  #startEditor(data) {
    this.editor?.close();
    this.editor = new Editor(this, data, new URLSearchParams(location.search));
    this.editorCount += 1;
    this.outbox.owner = this.editor;
    this.onChange();
  }
}
