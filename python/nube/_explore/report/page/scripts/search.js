"use strict";

// Finding a row, and showing it with its cluster and its nearest rows.

const MOST_MATCHES = 6;
const MOST_CELLS_SHOWN = 200;

// Letters whose mark Unicode does not keep apart.
const PLAIN = { ł: "l", ø: "o", đ: "d", ð: "d", ı: "i", ß: "ss", æ: "ae", œ: "oe" };

function folded(text) {
  const bare = text.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase();
  return bare.replace(/[łøđðıßæœ]/g, (letter) => PLAIN[letter]).replace(/\s+/g, " ").trim();
}

/** Reads "$2,265.27", "18%" and "2,5" too. */
function amountIn(query) {
  const digits = query.replace(/[\p{Sc}%\s]/gu, "").replace(/,(?=\d{3}(\D|$))/g, "").replace(",", ".");
  return digits ? Number(digits) : NaN;
}

/**
 * Rates each row's best cell. Text may match in part, whatever its case and accents, and a number
 * must match in full. A whole cell beats a part of one, and a name beats other columns.
 */
function matchesOf(query) {
  const [wanted, number] = [folded(query), amountIn(query)];
  const [ratings, sources] = [new Uint8Array(data.count), new Int32Array(data.count).fill(-1)];
  data.columns.forEach((column, j) => {
    const [ofCode, bonus, { codes, numbers }] = [new Uint8Array(column.levels), j === data.names ? 3 : 0, column];
    (column.folded ??= column.texts.map(folded)).forEach((text, i) => {
      if (text.includes(wanted)) ofCode[numbers.length + i] = bonus + (text === wanted ? 4 : text.startsWith(wanted) ? 3 : 2);
    });
    // The legend says yes and no where the cells have 1 and 0.
    const category = column.categories?.indexOf(wanted) ?? -1;
    if (category >= 0) column.categoryOf.forEach((own, code) => own === category && (ofCode[code] ||= 1));
    const equal = numbers.indexOf(numbers instanceof Float32Array ? Math.fround(number) : number);
    if (equal >= 0) ofCode[equal] = bonus + 1;
    if (!ofCode.some(Boolean)) return;
    for (let row = 0; row < data.count; row++) {
      if (ofCode[codes[row]] > ratings[row]) [ratings[row], sources[row]] = [ofCode[codes[row]], j];
    }
  });
  const numbered = data.rows.indexOf(Number(wanted.match(/^(?:row )?(\d+)$/)?.[1]));
  if (numbered >= 0) ratings[numbered] = Math.max(ratings[numbered], 5);
  const best = [];
  for (let rating = 7; rating > 0; rating--) {
    for (let row = -1; best.length < MOST_MATCHES && (row = ratings.indexOf(rating, row + 1)) >= 0; ) best.push(row);
  }
  return { ratings, sources, best, size: rowsWhere((row) => ratings[row]).length };
}

function rowChoices(rows, remark) {
  const choice = (row) => {
    const onclick = () => (update({ focus: row }), byId("focus").focus({ preventScroll: true }));
    const mark = markOf(state.clustering.marks[state.clustering.codes[row]]);
    return element("li", {}, link(onclick, mark, rowTitle(row), note(` ${remark(row)}`, "span")));
  };
  return element("ul", { className: "choices" }, ...Array.from(rows, choice));
}

function showMatches() {
  const query = byId("search").value.trim();
  if (!query) return byId("matches").replaceChildren();
  const { ratings, sources, best, size } = matchesOf(query);
  const others = data.leftOut ? ` Not on it, for ${data.hasTopics ? "having no topic" : "too many gaps"}: ${count(data.leftOut, "row")}.` : "";
  if (!size) return byId("matches").replaceChildren(note(`No match among the ${count(data.count, "row")} on the map.${others}`));
  const remark = (row) => {
    const column = data.columns[sources[row]];
    return column && sources[row] !== data.names ? `${column.short}: ${column.cell(row)}` : "";
  };
  const selectAll = link(() => select((row) => ratings[row], `with “${abridged(query)}”`), `Select all ${whole(size)} matches`);
  byId("matches").replaceChildren(rowChoices(best, remark), size > 1 ? selectAll : "");
}

function showFocus() {
  const [panel, row, { codes, marks }] = [byId("focus"), state.focus, state.clustering];
  panel.hidden = row === null;
  if (row === null) return;
  const close = link(() => (update({ focus: null }), byId("search").focus({ preventScroll: true })), "Close");
  const cells = data.columns.slice(0, MOST_CELLS_SHOWN).map((column) => [column.short, column.cell(row, 500)]);
  const values = element("div", { className: "scroll", tabIndex: 0 }, tableOf(["Column", "Value"], cells));
  panel.replaceChildren(
    element("div", { className: "top" }, element("h3", {}, rowTitle(row)), close),
    element("p", {}, markOf(marks[codes[row]]), `Cluster ${clusterTitle(codes[row])}`),
    data.words ? element("p", {}, element("q", {}, textOf(row, 1000))) : "",
    data.unusual[row] ? note("An unusual row, far from all the others.") : "",
    note("Nearest rows, by all that was compared:"),
    rowChoices(nearestRows(row), (other) => (data.words ? textOf(other, 80) : `cluster ${codes[other] + 1}`)),
    element("details", {}, element("summary", {}, "Its values"), values),
  );
}

function startSearch() {
  byId("search").oninput = showMatches;
  byId("search").onkeydown = (event) => {
    if (event.key !== "Enter" || event.isComposing) return;
    event.preventDefault();
    byId("matches").querySelector("button")?.click();
  };
  watch(["clustering"], showMatches);
  watch(["focus", "clustering"], showFocus);
}
