"use strict";

// What sets the selection apart.

const MOST_TRAITS = 40;
const MOST_ORIGINS = 4;

let populations;

/** As for the clusters, unusual rows do not count, unless they are half of the selection or more. */
function explain(rows) {
  const usual = populations.usual === populations.all ? rows : rows.filter((row) => !data.unusual[row]);
  const [population, counted] = 2 * usual.length > rows.length ? [populations.usual, usual] : [populations.all, rows];
  return { ...describe(population, data.columns.filter(({ role }) => role), counted), leftOut: rows.length - counted.length };
}

function startExplanation() {
  const all = new Population(data.everyRow);
  populations = { all, usual: data.unusual.includes(1) ? new Population(rowsWhere((row) => !data.unusual[row])) : all };
  watch(["selection", "clustering"], () => {
    const [panel, { selection }] = [byId("explanation"), state];
    panel.classList.toggle("empty", !selection);
    const invitation = "Lasso rows on the map, drag across the histogram, or press a legend entry. What sets them apart will appear here.";
    panel.replaceChildren(...(selection ? explanationOf(selection) : [note(invitation)]));
    // On a narrow screen the panel is out of sight of the map.
    const brief = selection && element("span", {}, element("b", {}, count(selection.rows.length, "row")), ` ${nameOfSelection(selection)}`);
    byId("brief").replaceChildren(...(brief ? [brief, clearLink()] : []));
  });
  // Ahead of the first selection, a column at a time so that the page stays responsive.
  const waiting = data.columns.filter(({ role }) => role);
  setTimeout(function prepare() {
    for (const until = performance.now() + 15; waiting.length && performance.now() < until; ) populations.usual.of(waiting.pop());
    if (waiting.length) setTimeout(prepare);
  });
}

const clearLink = () => link(() => (update({ selection: null }), byId("stage").focus({ preventScroll: true })), "Clear");

function explanationOf(selection) {
  const { rows, origin } = selection;
  const size = element("b", { id: "selection-size" }, `${count(rows.length, "row")}, ${percent(rows.length / data.count)}`);
  const top = element("div", { className: "top" }, element("span", {}, size, note(` ${origin}`, "span")), clearLink());
  if (!rows.length) return [top, note("No row is selected.")];
  if (rows.length === data.count) return [top, note("Every row is selected, so there is nothing to compare them with.")];
  const { sentence, traits, leftOut } = (selection.explained ??= explain(rows));
  return [
    top,
    element("h3", {}, nameOfSelection(selection)),
    element("p", { id: "selection-sentence" }, sentence),
    leftOut ? note(`The figures leave out ${count(leftOut, "unusual row")}.`) : "",
    clusterMix(rows),
    traits.length ? traitTable(traits) : "",
  ];
}

function clusterMix(rows) {
  const { codes, marks } = state.clustering;
  const sizes = marks.map((_, code) => ({ code, size: 0 }));
  for (const row of rows) sizes[codes[row]].size++;
  const largest = sizes.filter(({ size }) => size).sort((a, b) => b.size - a.size);
  const parts = largest.slice(0, MOST_ORIGINS).map(({ code, size }) => `${whole(size)} in cluster ${code + 1}`);
  const rest = largest.slice(MOST_ORIGINS).reduce((sum, { size }) => sum + size, 0);
  return note(`${listing(rest ? [...parts, `${whole(rest)} in others`] : parts)}.`);
}

function traitTable(traits) {
  const lines = traits.slice(0, MOST_TRAITS).map((trait) => [
    `${trait.column.short}${trait.category === null ? "" : `: ${trait.short}`}${trait.supplementary ? " †" : ""}`,
    ...["value", "rest", "overall"].map((which) => figure(trait, which)),
  ]);
  const table = element("div", { className: "scroll", tabIndex: 0 }, tableOf(["", "These", "The rest", "All"], lines));
  const isMarked = traits.slice(0, MOST_TRAITS).some(({ supplementary }) => supplementary);
  return element(
    "details",
    { open: traitTable.isOpen ?? false, ontoggle: ({ target }) => (traitTable.isOpen = target.open) },
    element("summary", {}, "Their figures against the rest"),
    table,
    isMarked ? note("† took no part in the clustering.") : "",
  );
}
