// Uploads selected or dropped files in batches.

import { api, formatCount, formatNumber, html, page, useRef, useState } from "../lib/index.js";

const UPLOAD_BATCH_SIZE = 100; // the server's limit of files per request

export function Upload({ onUploaded }) {
  const [state, setState] = useState({});
  const [isDragOver, setIsDragOver] = useState(false);
  const fileInput = useRef();
  const directoryInput = useRef();

  async function sendFiles(pendingFiles) {
    try {
      const files = await pendingFiles;
      if (files.length) onUploaded(await uploadFiles(files, (sent) => setState({ sent, total: files.length })));
      setState({});
    } catch (error) {
      setState({ error: error.message });
    }
  }
  function handleFileInput({ target }) {
    sendFiles([...target.files].map((file) => ({ file, path: file.webkitRelativePath || file.name })));
    target.value = "";
  }
  function handleDrop(event) {
    event.preventDefault();
    setIsDragOver(false);
    const items = [...event.dataTransfer.items].filter((item) => item.kind === "file");
    const listFiles = (item) => {
      const [entry, file] = [item.webkitGetAsEntry(), item.getAsFile()];
      return entry?.isDirectory ? listFilesRecursively(entry) : [{ file, path: file.name }];
    };
    sendFiles(Promise.all(items.map(listFiles)).then((lists) => lists.flat()));
  }
  function handleDrag(event) {
    event.preventDefault();
    setIsDragOver(event.type === "dragover");
  }

  return html`<section class="drop ${isDragOver ? "over" : ""}" onDragOver=${handleDrag} onDragLeave=${handleDrag} onDrop=${handleDrop}>
    ${
      state.total
        ? html`
      <strong role="status">Uploading ${formatCount(state.total, "file")}…</strong>
      <progress aria-label="Upload" value=${state.sent || undefined} max=${state.total} />`
        : html`
      <strong>Drop a file, a folder or a zip here</strong>
      <div class="row">
        <button class="primary" onClick=${() => fileInput.current.click()}>Choose files</button>
        <button onClick=${() => directoryInput.current.click()}>Choose a folder</button>
      </div>
      <p class="muted small">${page.formats
        .filter(({ name }) => name !== "conll-bioes")
        .map(({ title }) => title)
        .join(" · ")}</p>`
    }
    ${state.error && html`<p class="notice bad" role="alert">${state.error}</p>`}
    <input type="file" hidden multiple ref=${fileInput} onChange=${handleFileInput} aria-label="Files" />
    <input type="file" hidden webkitdirectory ref=${directoryInput} onChange=${handleFileInput} aria-label="Folder" />
  </section>`;
}

/** Upload `files` in batches, calling `onProgress` with the count sent, and return the import. A failure deletes it. */
async function uploadFiles(files, onProgress) {
  if (files.reduce((sum, { file }) => sum + file.size, 0) > page.upload_limit) {
    throw new Error(
      `An upload may hold ${formatNumber(page.upload_limit / 2 ** 20)} MB at most. Zip it, or use the import command.`,
    );
  }
  let entry;
  try {
    for (let sent = 0; sent < files.length; sent += UPLOAD_BATCH_SIZE) {
      onProgress(sent);
      const form = new FormData();
      for (const { file, path } of files.slice(sent, sent + UPLOAD_BATCH_SIZE)) {
        form.append("files", file);
        form.append("paths", path);
      }
      if (entry) await api.post(`imports/${entry.id}/files/`, form);
      else entry = await api.post("imports/", form);
    }
  } catch (error) {
    if (entry) await api.delete(`imports/${entry.id}/`); // a partial directory must not be imported
    throw error;
  }
  return entry;
}

/** Return `{file, path}` for every file under the file system `entry`. */
async function listFilesRecursively(entry) {
  const promisify = (executor) => new Promise(executor);
  if (entry.isFile)
    return [{ file: await promisify((...callbacks) => entry.file(...callbacks)), path: entry.fullPath }];
  const reader = entry.createReader();
  const batches = [];
  for (;;) {
    const children = await promisify((...callbacks) => reader.readEntries(...callbacks));
    if (!children.length) return batches.flat(2);
    batches.push(await Promise.all(children.map(listFilesRecursively)));
  }
}
