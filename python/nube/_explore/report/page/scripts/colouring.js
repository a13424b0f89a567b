"use strict";

// Each row's mark: `marks[markOfRow[row]]`. Groups also have `titles`, and amounts a `span`.

const OTHERS = ["#b9c0c9", "●"];
const GAP = ["#d5d9de", "■"];

function colouringOf(column) {
  if (column) return column.categories ? byCategory(column) : byAmount(column);
  const { marks, codes } = state.clustering;
  return { marks, markOfRow: codes, titles: marks.map((_, code) => clusterTitle(code)) };
}

function byCategory(column) {
  const { categories, categoryOf, coloured, codes } = column;
  const [others, gap] = [coloured.length, coloured.length + 1];
  const places = new Map(coloured.map((category, place) => [category, place]));
  const markOfCode = categoryOf.map((category) => places.get(category) ?? (categories[category] === null ? gap : others));
  return {
    marks: [...data.marks.slice(0, coloured.length), OTHERS, GAP],
    markOfRow: Uint8Array.from(codes, (code) => markOfCode[code]),
    titles: [...coloured.map((category) => column.shortCategories[category]), "(others)", data.rules.missing],
  };
}

/** The ramp spans all but the outer hundredths, so that an outlier cannot wash it out. */
function byAmount(column) {
  const trim = column.quantile(0.01) < column.quantile(0.99) ? 0.01 : 0;
  const [low, high, steps] = [column.quantile(trim), column.quantile(1 - trim), data.ramp.length];
  const step = (value) => Math.max(0, Math.min(steps - 1, Math.floor(steps * ((value - low) / (high - low || 1)))));
  const { scale, codes } = column;
  return {
    marks: [...data.ramp.map((colour) => [colour, "●"]), GAP],
    markOfRow: Uint8Array.from(codes, (code) => (code < scale.length ? step(scale[code]) : steps)),
    span: [low, high],
  };
}

function startColouring() {
  const menu = byId("colour-by");
  menu.append(element("option", {}, "Cluster"), ...data.columns.map(({ name, short }) => element("option", { value: name }, short)));
  menu.onchange = () => update({ column: data.columns[menu.selectedIndex - 1] ?? null });
  watch(["clustering", "column"], () => update({ colouring: colouringOf(state.column) }));
}
