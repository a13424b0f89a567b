"use strict";

// The files that the page saves: its rows, and the plan with the level and the names chosen here.

const BYTE_ORDER_MARK = "\ufeff"; // Without it, Excel does not read UTF-8.

function save(download, parts, type) {
  const href = URL.createObjectURL(new Blob(parts, { type }));
  element("a", { href, download }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

/** As in rows.csv, text that a spreadsheet would run gets a leading apostrophe. */
function saveRows(name, rows) {
  const [formula, harmless] = [RegExp(data.rules.formula), RegExp(data.rules.harmless)];
  function field(text) {
    const safe = formula.test(text) && !harmless.test(text) ? `'${text}` : text;
    return /[",;\t\r\n]/.test(safe) ? `"${safe.replaceAll('"', '""')}"` : safe;
  }
  const [rowTitle, ...clusterTitles] = data.added;
  const header = [rowTitle, ...data.columns.map(({ name }) => name), ...clusterTitles].map(field);
  const names = state.clustering.names.map(field);
  const lines = Array.from(rows, (row) => {
    const cells = data.columns.map((column) => field(column.level(column.codes[row])));
    const code = state.clustering.codes[row];
    return `${data.rows[row]},${cells.map((cell) => `${cell},`).join("")}${code + 1},${names[code]}\n`;
  });
  save(name, [BYTE_ORDER_MARK, `${header.join(",")}\n`, lines.join("")], "text/csv");
}

/** A JSON string is a TOML string, unless it has a DEL or half of a surrogate pair. */
function savePlan() {
  const { plan, names } = state.clustering;
  const lines = names.map((name, code) => `${code + 1} = ${JSON.stringify(name.replace(/[\x7f\p{Surrogate}]/gu, " "))}\n`);
  save("plan.toml", [data.plan, plan, ...lines], "application/toml");
}
