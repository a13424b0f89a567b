"use strict";

// What the pointer and the keyboard do on the map.

const REACH = 14;
const LEAST_LASSO = 4; // In pixels. Anything thinner is a slip.
const TOOLTIP_LINES = 10;
const TOOLTIP_TEXT = 280;
const ZOOM = 1.6;
const STEP = 0.15;

function startPointing(map) {
  const stage = byId("stage");
  let isAdding = false;
  stage.addEventListener("pointerdown", (event) => (isAdding = event.shiftKey), { capture: true });
  map.plot.on_event("selectiongeometry", ({ geometry, final }) => {
    const spans = [geometry.sx, geometry.sy].map(extent).map(([low, high]) => high - low);
    if (!final || Math.min(...spans) < LEAST_LASSO) return;
    const [{ x, y, name }, isInside] = [state.view, polygonTest(geometry.x, geometry.y)];
    const had = isAdding && state.selection?.has;
    select((row) => had?.[row] || isInside(x[row], y[row]), had ? "in several parts" : `lassoed on the ${name} map`);
  });
  map.plot.on_event("tap", ({ sx, sy }) => update({ focus: rowNear(map.frame, sx, sy) }));
  stage.onpointermove = (event) => {
    const [frame, { left, top }] = [map.frame, stage.getBoundingClientRect()];
    const isHovering = !event.buttons && event.pointerType !== "touch";
    showTooltip(frame, isHovering ? rowNear(frame, event.clientX - left, event.clientY - top) : null);
  };
  stage.onpointerleave = stage.onwheel = () => showTooltip(map.frame, null);

  // A finger scrolls the page until it is given a tool, and again once that is put down.
  const hasFinger = matchMedia("(pointer: coarse)").matches;
  function take(id) {
    if (id) (id === "drag-pan" ? map.pan : map.lasso).active = true;
    stage.className = id ?? "idle";
    for (const button of byId("drags").children) button.ariaPressed = button.id === id;
  }
  for (const { id } of byId("drags").children) byId(id).onclick = () => take(hasFinger && stage.className === id ? null : id);
  take(hasFinger ? null : "drag-lasso");
  stage.onclick = ({ offsetX, offsetY }) => void (stage.className === "idle" && update({ focus: rowNear(map.frame, offsetX, offsetY) }));

  const keys = {
    "+": () => map.move(ZOOM),
    "=": () => map.move(ZOOM),
    "-": () => map.move(1 / ZOOM),
    "0": () => map.showAll(),
    ArrowLeft: () => map.move(1, -STEP, 0),
    ArrowRight: () => map.move(1, STEP, 0),
    ArrowUp: () => map.move(1, 0, STEP),
    ArrowDown: () => map.move(1, 0, -STEP),
    Enter() {
      const { frame } = map;
      select((row) => frame.shows(row), `in view on the ${state.view.name} map`);
    },
    Escape: () => update({ selection: null, focus: null }),
  };
  stage.onkeydown = (event) => {
    if (event.ctrlKey || event.metaKey || event.altKey || !Object.hasOwn(keys, event.key)) return;
    event.preventDefault();
    keys[event.key]();
  };
  byId("zoom-in").onclick = keys["+"];
  byId("zoom-out").onclick = keys["-"];
  byId("zoom-reset").onclick = keys["0"];
}

/** Tests by crossings. The plot holds only the markers that it draws, so its own test will not do. */
function polygonTest(xs, ys) {
  // A point is tried only against the edges that reach its band of heights.
  const [[low, high], bands] = [extent(ys), Array.from({ length: 65 }, () => [])];
  const band = (y) => Math.floor((64 * (y - low)) / (high - low || 1));
  for (let i = 0, j = ys.length - 1; i < ys.length; j = i++) {
    const edge = { x0: xs[i], y0: ys[i], x1: xs[j], y1: ys[j] };
    for (let at = band(Math.min(ys[i], ys[j])); at <= band(Math.max(ys[i], ys[j])); at++) bands[at].push(edge);
  }
  return (x, y) => {
    if (!(y >= low && y <= high)) return false;
    let isInside = false;
    for (const { x0, y0, x1, y1 } of bands[band(y)]) {
      if (y0 > y !== y1 > y && x < x0 + ((y - y0) / (y1 - y0)) * (x1 - x0)) isInside = !isInside;
    }
    return isInside;
  };
}

function rowNear(frame, left, top) {
  const { x, y } = state.view;
  let [best, least] = [null, REACH ** 2];
  for (let row = 0; row < data.count; row++) {
    const squared = (frame.left(x[row]) - left) ** 2 + (frame.top(y[row]) - top) ** 2;
    if (squared < least) [best, least] = [row, squared];
  }
  return best;
}

function showTooltip(frame, row) {
  const [tip, ring] = [byId("tip"), byId("ring")];
  tip.hidden = ring.hidden = row === null;
  if (row === null) return;
  const shown = data.columns.filter((column, j) => j !== data.words?.column && ((j < TOOLTIP_LINES && j !== data.names) || column === state.column));
  tip.replaceChildren(
    element("b", {}, rowTitle(row)),
    element("b", {}, `Cluster ${clusterTitle(state.clustering.codes[row])}`),
    data.words ? element("q", {}, textOf(row, TOOLTIP_TEXT)) : "",
    ...shown.flatMap((column) => [column.short, column.cell(row)].map((text) => element("span", {}, text))),
  );
  const [x, y] = frame.place(row);
  const beside = x + 16 + tip.offsetWidth < frame.width ? x + 16 : x - 16 - tip.offsetWidth;
  const level = Math.min(y - 20, frame.height - tip.offsetHeight - 6);
  Object.assign(ring.style, { left: `${x}px`, top: `${y}px` });
  Object.assign(tip.style, { left: `${Math.max(0, beside)}px`, top: `${Math.max(6, level)}px` });
}
