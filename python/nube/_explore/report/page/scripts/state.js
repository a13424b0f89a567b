"use strict";

// What the views share. The table's text only ever enters the page as text nodes.

const INK = "#1c2530";
const ACCENT = "#1f5fa8";

const byId = (id) => document.getElementById(id);

let data;
const state = {
  clustering: null,
  view: null,
  column: null, // Gives the colours, if the clusters do not.
  colouring: null,
  selection: null,
  focus: null, // The row that was found or pointed at.
};
const watchers = [];

/** Calls `redraw` now, and whenever one of these parts of the state is set. */
function watch(keys, redraw) {
  watchers.push({ keys, redraw });
  redraw();
}

function update(changes) {
  Object.assign(state, changes);
  for (const { keys, redraw } of watchers) if (keys.some((key) => key in changes)) redraw();
}

function rowsWhere(isWanted) {
  const rows = new Uint32Array(data.count);
  let size = 0;
  for (let row = 0; row < rows.length; row++) if (isWanted(row)) rows[size++] = row;
  return rows.subarray(0, size);
}

/** `origin` says in a few words how the rows were chosen, and `source` is for the view that did. */
function select(isWanted, origin, source = {}) {
  const [rows, has] = [rowsWhere(isWanted), new Uint8Array(data.count)];
  for (const row of rows) has[row] = 1;
  update({ selection: { rows, has, origin, source } });
}

function selectCluster(code) {
  const { clustering } = state;
  select((row) => clustering.codes[row] === code, `cluster ${code + 1} of ${clustering.k}`, { groups: clustering, group: code });
}

/** A cluster keeps its own name, though against the rest alone it might get another. */
function nameOfSelection({ source, explained }) {
  return source.groups?.names?.[source.group] ?? explained?.name ?? "";
}

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

const note = (text, tag = "p") => element(tag, { className: "note" }, text);
const link = (onclick, ...children) => element("button", { className: "link", onclick }, ...children);
const markOf = ([colour, shape]) => element("span", { style: `color: ${colour}`, ariaHidden: true }, `${shape} `);
const rowName = (row, length) => data.columns[data.names]?.cell(row, length).trim() ?? "";
const clusterTitle = (code) => `${code + 1} · ${state.clustering.names[code]}`;

function rowTitle(row) {
  if (!rowName(row)) return `Row ${data.rows[row]}`;
  return `${data.hasWordsForNames ? "" : `${data.columns[data.names].short} `}${rowName(row)} (row ${data.rows[row]})`;
}

/** A table whose lines each start with their heading. */
function tableOf(headings, lines) {
  const line = ([first, ...rest]) => element("tr", {}, element("th", { scope: "row" }, first), ...rest.map((cell) => element("td", {}, cell)));
  const head = element("tr", {}, ...headings.map((heading) => element("th", { scope: "col" }, heading)));
  return element("table", {}, element("thead", {}, head), element("tbody", {}, ...lines.map(line)));
}
