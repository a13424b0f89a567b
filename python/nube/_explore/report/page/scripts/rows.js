"use strict";

// The table of the selected rows, or of all, a page at a time.

const PAGE_ROWS = 10;
const MOST_TABLE_COLUMNS = 50;

/** A counting sort, since codes follow the order of the values. Gaps stay last. */
function sortedBy(rows, { codes, levels, hasGap }, isDescending) {
  const last = levels - 1 - hasGap;
  const key = (row) => (isDescending && codes[row] <= last ? last - codes[row] : codes[row]);
  const [starts, sorted] = [new Uint32Array(levels + 1), new Uint32Array(rows.length)];
  for (const row of rows) starts[key(row) + 1]++;
  for (let level = 1; level < levels; level++) starts[level] += starts[level - 1];
  for (const row of rows) sorted[starts[key(row)]++] = row;
  return sorted;
}

function startRows() {
  const columns = data.columns.slice(0, MOST_TABLE_COLUMNS);
  const keys = () => [
    { codes: data.everyRow, levels: data.count, hasGap: false },
    { codes: state.clustering.codes, levels: state.clustering.k, hasGap: false },
    ...columns.map(({ codes, levels }) => ({ codes, levels, hasGap: true })),
  ];
  const isWords = (j) => j < 2 || !columns[j - 2].numbers.length;
  let [rows, first, sorting, isDescending] = [data.everyRow, 0, 0, false];

  const headings = [{ name: "Row" }, { name: "Cluster" }, ...columns].map(({ name, short = name }, j) => {
    const sort = () => {
      [sorting, isDescending] = [j, sorting === j && !isDescending];
      arrange();
    };
    return element("th", { scope: "col", className: isWords(j) ? "words" : "", title: name }, link(sort, short));
  });
  const body = element("tbody", {});
  byId("rows-table").append(element("thead", {}, element("tr", {}, ...headings)), body);

  function line(row) {
    const { codes, marks } = state.clustering;
    const show = () => {
      update({ focus: row });
      byId("stage").scrollIntoView({ block: "nearest" });
    };
    return element(
      "tr",
      {},
      element("th", { scope: "row" }, link(show, data.rows[row])),
      element("td", { className: "words" }, markOf(marks[codes[row]]), element("span", { className: "cut" }, clusterTitle(codes[row]))),
      ...columns.map((column, j) => element("td", { className: isWords(j + 2) ? "words" : "" }, j === data.words?.column ? textOf(row, 100) : column.cell(row))),
    );
  }
  function turnTo(start) {
    first = start;
    const page = rows.subarray(first, first + PAGE_ROWS);
    body.replaceChildren(...Array.from(page, line));
    const some = columns.length < data.columns.length ? `; the first ${columns.length} columns, and the download has ${whole(data.columns.length)}` : "";
    byId("rows-place").textContent = page.length ? `${whole(first + 1)} to ${whole(first + page.length)}${some}` : "";
    byId("rows-back").disabled = first === 0;
    byId("rows-on").disabled = first + PAGE_ROWS >= rows.length;
  }
  function arrange() {
    rows = sortedBy(state.selection?.rows ?? data.everyRow, keys()[sorting], isDescending);
    headings.forEach((heading, j) => (heading.ariaSort = j !== sorting ? null : isDescending ? "descending" : "ascending"));
    byId("rows-title").textContent = state.selection ? `${count(rows.length, "row")} selected` : `All ${count(rows.length, "row")} on the map`;
    byId("download").disabled = !rows.length;
    turnTo(0);
  }
  byId("rows-back").onclick = () => turnTo(first - PAGE_ROWS);
  byId("rows-on").onclick = () => turnTo(first + PAGE_ROWS);
  byId("download").onclick = () => saveRows(state.selection ? "selection.csv" : "clusters.csv", rows);
  watch(["selection", "clustering"], arrange);
}
