// Maps the columns of a table to roles, and imported labels and layers to project names.

import { formatNumber, html, useId } from "../lib/index.js";

const COLUMN_ROLES = {
  text: "Note text",
  name: "Note name",
  label: "Document label",
  meta: "Metadata",
  ignored: "Leave out",
};

function getColumnRole(column, { name, text, labels = [], ignored = [] }) {
  if (column === text) return "text";
  if (column === name) return "name";
  if (labels.includes(column)) return "label";
  return ignored.includes(column) ? "ignored" : "meta";
}

export function ColumnMapping({ header, columns, onChange }) {
  function assignRole(column, role) {
    const isUniqueRole = role === "text" || role === "name";
    const roles = header.map((other) => {
      const currentRole = getColumnRole(other, columns);
      if (other === column) return role;
      return isUniqueRole && currentRole === role ? "meta" : currentRole;
    });
    const findColumns = (requestedRole) => header.filter((_, index) => roles[index] === requestedRole);
    onChange({
      text: findColumns("text")[0],
      name: findColumns("name")[0],
      labels: findColumns("label"),
      ignored: findColumns("ignored"),
    });
  }
  return html`<section class="card flush mapping">
    <header><h2>Columns</h2></header>
    <table><tbody>${header.map(
      (column) => html`<tr key=${column}>
      <th scope="row">${column}</th>
      <td><select aria-label="Column ${column}" value=${getColumnRole(column, columns)} onChange=${(event) => assignRole(column, event.target.value)}>
        ${Object.entries(COLUMN_ROLES).map(([role, title]) => html`<option value=${role}>${title}</option>`)}
      </select></td>
    </tr>`,
    )}</tbody></table>
  </section>`;
}

/** Return the mapping of `name` in `names`: `name` itself if it is unmapped, and "" if it is excluded. */
export const getMappedName = (names, name) => (Object.hasOwn(names, name) ? names[name] : name);

export function NameMapping({ title, counts, knownNames, names, onChange }) {
  const listId = useId();
  const setMappedName = (name, mappedName) => onChange({ ...names, [name]: mappedName });
  return (
    Object.keys(counts).length > 0 &&
    html`<section class="card flush mapping">
    <header><h2>${title}</h2></header>
    <table>
      <thead><tr><th>Keep</th><th>In the file</th><th class="num">Count</th><th>Import as</th></tr></thead>
      <tbody>${Object.entries(counts).map(([name, count]) => {
        const mappedName = getMappedName(names, name);
        return html`<tr key=${name}>
          <td><input type="checkbox" aria-label="Keep ${name}" checked=${mappedName !== ""} onChange=${() => setMappedName(name, mappedName ? "" : name)} /></td>
          <th scope="row">${name}</th>
          <td class="num muted">${formatNumber(count)}</td>
          <td><div class="row">
            <input list=${listId} maxlength="100" aria-label="Import ${name} as" key=${mappedName === ""} defaultValue=${mappedName} disabled=${mappedName === ""}
              placeholder=${mappedName === "" ? "Left out" : name} onInput=${(event) => setMappedName(name, event.target.value.trim() || name)} />
            ${mappedName !== "" && knownNames.length > 0 && !knownNames.includes(mappedName) && html`<span class="badge accent">new</span>`}
          </div></td>
        </tr>`;
      })}</tbody>
    </table>
    <datalist id=${listId}>${knownNames.map((name) => html`<option value=${name} />`)}</datalist>
  </section>`
  );
}
