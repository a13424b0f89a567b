"use strict";

// The map's controls, legend and tooltip. The table's text only ever goes in as text nodes.

const ARRAYS = {
  uint8: Uint8Array, uint16: Uint16Array, uint32: Uint32Array,
  float32: Float32Array, float64: Float64Array,
};
const NEUTRAL = { colour: "#d5d9de", shape: "●", faint: true };
const TOOLTIP_LINES = 16;

const byId = (id) => document.getElementById(id);
const data = JSON.parse(byId("map-data").textContent, (_, value) => (value?.bytes ? unpack(value) : value));
const [clusters] = data.columns;
const names = data.columns[data.names];
const plot = new Plot(byId("points"), data.count);
let colouredBy = clusters;
let frameIsDue = false;
let dragFrom = null;

function unpack({ type, bytes }) {
  const text = atob(bytes);
  const raw = new Uint8Array(text.length);
  for (let i = 0; i < text.length; i++) raw[i] = text.charCodeAt(i);
  return new ARRAYS[type](raw.buffer);
}

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

function redraw() {
  hideTooltip();
  if (frameIsDue) return;
  frameIsDue = true;
  requestAnimationFrame(() => {
    frameIsDue = false;
    plot.draw();
  });
}

function showView(view) {
  plot.show(view);
  data.views.forEach((other, i) => byId("views").children[i].setAttribute("aria-pressed", other === view));
  labelClusters();
  redraw();
}

/** Numbers each cluster at its median, so that colour is not the only way to tell them apart. */
function labelClusters() {
  const members = clusters.levels.map(() => []);
  if (colouredBy === clusters) clusters.codes.forEach((code, i) => members[code].push(i));
  const median = (values, rows) => Float32Array.from(rows, (i) => values[i]).sort()[rows.length >> 1];
  plot.labels = members
    .map((rows, code) => ({ text: code + 1, x: median(plot.view.x, rows), y: median(plot.view.y, rows) }))
    .filter(({ x }) => x !== undefined);
}

function colourBy(column) {
  colouredBy = column;
  if (column.levels) colourGroups(column);
  else colourAmounts(column);
  labelClusters();
  redraw();
}

/** Colours a column's leading levels. Pressing one in the legend fades the others. */
function colourGroups({ levels, codes, groups }, only = null) {
  const [other, missing] = [groups, groups + 1];
  const styleOf = Uint32Array.from(codes, (code) => (code === levels.length ? missing : Math.min(code, other)));
  const marks = data.markers.slice(0, groups).map(([colour, shape]) => ({ colour, shape }));
  marks.push(NEUTRAL, { ...NEUTRAL, shape: "■" });
  const picked = (mark) => (mark.faint ? { ...mark, colour: "#1c2530", faint: false } : mark);
  plot.colour(only === null ? marks : marks.map((mark, i) => (i === only ? picked(mark) : NEUTRAL)), styleOf);

  const sizes = marks.map(() => 0);
  for (const style of styleOf) sizes[style]++;
  const labels = [...levels.slice(0, groups), `${(levels.length - groups).toLocaleString("en")} others`, "missing"];
  const entries = marks.map(({ colour, shape }, i) => {
    const onclick = () => {
      colourGroups({ levels, codes, groups }, i === only ? null : i);
      redraw();
    };
    const size = element("span", { className: "note" }, `(${sizes[i].toLocaleString("en")})`);
    const mark = element("span", { style: `color: ${colour}` }, shape);
    const title = levels === clusters.levels ? (data.titles[i] ?? "") : "";
    return element("button", { onclick, title, ariaPressed: i === only }, mark, ` ${labels[i]} `, size);
  });
  byId("legend").replaceChildren(...entries.filter((_, i) => sizes[i] > 0));
}

/** The ramp spans all but the outer hundredths, so that an outlier cannot wash it out. */
function colourAmounts({ values }) {
  const sorted = values.filter((value) => !Number.isNaN(value)).sort();
  let trim = Math.floor(sorted.length / 100);
  if (sorted[trim] === sorted.at(-1 - trim)) trim = 0;
  const [low, high, steps] = [sorted[trim], sorted.at(-1 - trim), data.ramp.length];
  const step = (value) => Math.max(0, Math.min(steps - 1, Math.floor((steps * (value - low)) / (high - low || 1))));
  const styles = [...data.ramp.map((colour) => ({ colour, shape: "●" })), NEUTRAL];
  plot.colour(styles, Uint32Array.from(values, (value) => (Number.isNaN(value) ? steps : step(value))));
  byId("legend").replaceChildren(
    element("span", {}, `${low > sorted[0] ? "≤ " : ""}${written(low, values)}`),
    element("span", { className: "ramp", style: `background: linear-gradient(90deg, ${data.ramp})` }),
    element("span", {}, `${high < sorted.at(-1) ? "≥ " : ""}${written(high, values)}`),
    element("span", { className: "note" }, sorted.length < values.length ? "Grey is missing" : ""),
  );
}

function written(value, values) {
  if (value === undefined || Number.isNaN(value)) return "missing";
  if (Number.isInteger(value)) return String(value);
  return String(Number(value.toPrecision(values instanceof Float32Array ? 7 : 12)));
}

function cell({ levels, codes, values }, i) {
  return levels ? (levels[codes[i]] ?? "missing") : written(values[i], values);
}

function showNames() {
  plot.nameOf = byId("naming").hidden || !byId("show-names").checked ? null : (i) => cell(names, i);
}

function showTooltip(left, top) {
  const i = plot.nearest(left, top);
  if (i < 0) return hideTooltip();
  const shown = data.columns.slice(1).filter((column, j) => j < TOOLTIP_LINES || column === colouredBy);
  const lines = shown.flatMap((column) => [element("span", {}, column.name), element("span", {}, cell(column, i))]);
  const [tip, ring] = [byId("tip"), byId("ring")];
  const called = byId("naming").hidden ? `Row ${data.rows[i]}` : `${cell(names, i)} (row ${data.rows[i]})`;
  const title = [element("b", {}, called), element("b", {}, clusters.levels[clusters.codes[i]])];
  tip.replaceChildren(...title, ...lines);
  tip.hidden = ring.hidden = false;
  const [x, y] = plot.toScreen(plot.view.x[i], plot.view.y[i]);
  Object.assign(ring.style, { left: `${x}px`, top: `${y}px` });
  const beside = x + 16 + tip.offsetWidth < plot.width ? x + 16 : x - 16 - tip.offsetWidth;
  const level = Math.min(y - 20, plot.height - tip.offsetHeight - 6);
  Object.assign(tip.style, { left: `${Math.max(0, beside)}px`, top: `${Math.max(6, level)}px` });
}

function hideTooltip() {
  byId("tip").hidden = byId("ring").hidden = true;
}

function zoom(...how) {
  plot.zoomBy(...how);
  redraw();
}

Object.assign(plot.canvas, {
  onpointerdown(event) {
    dragFrom = event;
    plot.canvas.setPointerCapture(event.pointerId);
    showTooltip(event.offsetX, event.offsetY);
  },
  onpointermove(event) {
    if (!dragFrom) return showTooltip(event.offsetX, event.offsetY);
    plot.pan(event.clientX - dragFrom.clientX, event.clientY - dragFrom.clientY);
    dragFrom = event;
    redraw();
  },
  onpointerup: () => (dragFrom = null),
  onpointercancel: () => (dragFrom = null),
  onmouseleave: hideTooltip,
  onwheel(event) {
    // With the whole map in view, scrolling down goes on down the page.
    if (event.deltaY >= 0 && plot.zoom === 1) return;
    event.preventDefault();
    zoom(Math.exp(-0.003 * Math.max(-100, Math.min(100, event.deltaY))), event.offsetX, event.offsetY);
  },
});
byId("zoom-in").onclick = () => zoom(1.6);
byId("zoom-out").onclick = () => zoom(1 / 1.6);
byId("zoom-reset").onclick = () => showView(plot.view);
byId("views").append(...data.views.map((view) => element("button", { onclick: () => showView(view) }, view.name)));
byId("colour-by").append(...data.columns.map(({ name }) => element("option", {}, name)));
byId("colour-by").onchange = ({ target }) => colourBy(data.columns[target.selectedIndex]);
byId("naming").hidden = !(names && data.labelled);
byId("show-names").onchange = () => {
  showNames();
  redraw();
};

showNames();
showView(data.views[0]);
colourBy(clusters);
plot.draw();
new ResizeObserver(() => {
  plot.resize();
  plot.draw();
}).observe(plot.canvas);
