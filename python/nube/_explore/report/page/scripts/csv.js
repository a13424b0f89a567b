"use strict";

// The download. As in rows.csv, text that a spreadsheet would run gets a leading apostrophe.

const FORMULA = /^[\s\x85]*[=+\-@]|^[\t\r]/;
const HARMLESS = /^\s*[+-]?[0-9.,]*([eE][+-]?[0-9]+)?%?\s*$/;
const BYTE_ORDER_MARK = "\ufeff"; // Without it, Excel does not read UTF-8.

function csvField(text) {
  const safe = FORMULA.test(text) && !HARMLESS.test(text) ? `'${text}` : text;
  return /[",;\t\r\n]/.test(safe) ? `"${safe.replaceAll('"', '""')}"` : safe;
}

function csvOf(data, clustering, rows) {
  const [rowTitle, ...clusterTitles] = data.added;
  const header = [rowTitle, ...data.columns.map(({ name }) => name), ...clusterTitles].map(csvField);
  const names = clustering.names.map(csvField);
  const lines = Array.from(rows, (row) => {
    const cells = data.columns.map((column) => csvField(column.level(column.codes[row])));
    const code = clustering.codes[row];
    return `${data.rows[row]},${cells.map((cell) => `${cell},`).join("")}${code + 1},${names[code]}\n`;
  });
  return new Blob([BYTE_ORDER_MARK, `${header.join(",")}\n`, lines.join("")], { type: "text/csv" });
}
