"use strict";

// The map: a Bokeh plot, with its lasso and its zoom.

const MOST_MARKERS = 10_000;
const MARGIN = 30;
const MARKERS = { "●": "circle", "▲": "triangle", "■": "square", "◆": "diamond" };

/** The part of the map that is in view, and where its points are on the screen. */
class Frame {
  constructor({ x_range: across, y_range: up }) {
    ({ clientWidth: this.width, clientHeight: this.height } = byId("stage"));
    [this.x0, this.x1, this.y0, this.y1] = [across.start, across.end, up.start, up.end];
    [this.xScale, this.yScale] = [this.width / (this.x1 - this.x0), this.height / (this.y1 - this.y0)];
  }

  left(x) {
    return (x - this.x0) * this.xScale;
  }

  top(y) {
    return (this.y1 - y) * this.yScale;
  }

  place(row) {
    return [this.left(state.view.x[row]), this.top(state.view.y[row])];
  }

  shows(row) {
    return this.holds(state.view.x[row], state.view.y[row]);
  }

  holds(x, y) {
    return x >= this.x0 && x <= this.x1 && y >= this.y0 && y <= this.y1;
  }
}

class MapView {
  points = new Bokeh.ColumnDataSource({ data: { x: [], y: [], colour: [], marker: [], alpha: [], size: [] } });
  threads = new Bokeh.ColumnDataSource({ data: { x0: [], y0: [], x1: [], y1: [] } });
  lasso = new Bokeh.LassoSelectTool({ renderers: [], continuous: false });
  pan = new Bokeh.PanTool();
  // Mixed, so that the end of a sorted table is not painted over the rest.
  order = shuffled(data.count);
  #isDue = false;

  constructor() {
    const wheel = new Bokeh.WheelZoomTool({ modifiers: { ctrl: true } });
    this.plot = new Bokeh.Plot({
      x_range: new Bokeh.Range1d(), y_range: new Bokeh.Range1d(), sizing_mode: "stretch_both", min_border: 0,
      background_fill_color: null, border_fill_color: null, outline_line_color: null, lod_threshold: null,
      toolbar_location: null, context_menu: null,
      toolbar: new Bokeh.Toolbar({ tools: [this.lasso, this.pan, wheel], active_drag: this.lasso, active_scroll: wheel }),
    });
    const [x, y, x0, y0, x1, y1, colour, marker, alpha, size] =
      ["x", "y", "x0", "y0", "x1", "y1", "colour", "marker", "alpha", "size"].map((field) => ({ field }));
    const ring = { fill_color: null, line_color: INK };
    this.plot.add_glyph(new Bokeh.Scatter({ x, y, marker, size, fill_color: colour, fill_alpha: alpha, line_color: null }), this.points);
    this.plot.add_glyph(new Bokeh.Segment({ x0, y0, x1, y1, line_color: INK, line_alpha: 0.6 }), this.threads);
    this.plot.add_glyph(new Bokeh.Scatter({ x: x1, y: y1, size: 11, ...ring }), this.threads);
    this.plot.add_glyph(new Bokeh.Scatter({ x: x0, y: y0, size: 16, line_width: 2.5, ...ring }), this.threads);
    for (const range of [this.plot.x_range, this.plot.y_range]) range.change.connect(() => this.drawSoon());
  }

  get frame() {
    return new Frame(this.plot);
  }

  /** Centres on a place, with the same scale both ways so that distances are true. */
  look(x, y, pixelsPerUnit) {
    const { width, height } = this.frame;
    const [across, up] = [width, height].map((pixels) => Math.max(pixels, 1) / 2 / pixelsPerUnit);
    this.plot.x_range.setv({ start: x - across, end: x + across });
    this.plot.y_range.setv({ start: y - up, end: y + up });
  }

  showAll() {
    const [[x0, x1], [y0, y1], { width, height }] = [extent(state.view.x), extent(state.view.y), this.frame];
    const [across, up] = [width, height].map((pixels) => Math.max(pixels - 2 * MARGIN, MARGIN));
    this.look((x0 + x1) / 2, (y0 + y1) / 2, Math.min(across / (x1 - x0 || 1e-9), up / (y1 - y0 || 1e-9)));
  }

  /** Zooms, and moves by shares of what is in view. */
  move(zoom, right = 0, up = 0) {
    const { x0, x1, y0, y1, xScale } = this.frame;
    this.look(x0 + (0.5 + right) * (x1 - x0), y0 + (0.5 + up) * (y1 - y0), xScale * zoom);
  }

  /** Many changes in one turn are drawn once. */
  drawSoon() {
    if (this.#isDue) return;
    this.#isDue = true;
    queueMicrotask(() => {
      this.#isDue = false;
      if (this.frame.width) this.#draw();
    });
  }

  #draw() {
    const [frame, { view, selection, focus, colouring: { marks, markOfRow } }] = [this.frame, state];
    const inView = rowsInView(this.order, frame);
    const rows = selection ? selectedLast(inView, selection.has) : inView;
    const isCrowd = rows.length > MOST_MARKERS;
    byId("raster").hidden = !isCrowd;
    if (isCrowd) paintCrowd(byId("raster"), frame, rows);
    const each = (of) => (isCrowd ? [] : Array.from(rows, of));
    const size = Math.max(3.2, Math.min(9, 0.3 * Math.sqrt((frame.width * frame.height) / rows.length)));
    const marker = (row) => MARKERS[marks[markOfRow[row]][1]];
    this.points.data = {
      x: each((row) => view.x[row]),
      y: each((row) => view.y[row]),
      colour: each((row) => marks[markOfRow[row]][0]),
      marker: each(marker),
      // Triangles and diamonds of the same size have less ink.
      size: each((row) => size * ({ triangle: 1.15, diamond: 1.35, square: 0.9 }[marker(row)] ?? 1)),
      alpha: each((row) => (!selection || selection.has[row] ? 0.85 : 0.15)),
    };
    const nearest = focus === null ? [] : [...nearestRows(focus)];
    const [from, to] = [(axis) => nearest.map(() => axis[focus]), (axis) => nearest.map((row) => axis[row])];
    this.threads.data = { x0: from(view.x), y0: from(view.y), x1: to(view.x), y1: to(view.y) };
    drawLabels(frame, inView);
  }
}

function extent(values) {
  let [low, high] = [Infinity, -Infinity];
  for (const value of values) [low, high] = [Math.min(low, value), Math.max(high, value)];
  return [low, high];
}

/** The same order every time. */
function shuffled(length) {
  const order = new Uint32Array(length);
  for (let i = 0, seed = 1; i < length; i++) {
    seed = (seed * 48271) % 2147483647;
    const other = seed % (i + 1);
    order[i] = order[other];
    order[other] = i;
  }
  return order;
}

function rowsInView(order, frame) {
  const rows = new Uint32Array(order.length);
  let size = 0;
  for (let i = 0; i < order.length; i++) if (frame.shows(order[i])) rows[size++] = order[i];
  return rows.subarray(0, size);
}

function selectedLast(rows, isSelected) {
  const sorted = new Uint32Array(rows.length);
  for (let i = 0, front = 0, back = rows.length; i < rows.length; i++) sorted[isSelected[rows[i]] ? --back : front++] = rows[i];
  return sorted;
}

function aboutView({ name, axes, far }) {
  const directions = axes.length ? [`${name}. Across: ${axes[0]}. Up: ${axes[1] ?? "random, to spread the rows"}.`] : [`${name}. The axes have no unit.`];
  return [...directions, far ? `Drawn at the edge, and really further out: ${count(far, "row")}.` : ""].join(" ");
}

async function startMap() {
  const map = new MapView();
  const buttons = data.views.map((view) => element("button", { onclick: () => update({ view }) }, view.name));
  byId("views").append(...buttons);
  watch(["view"], () => {
    buttons.forEach((button, i) => (button.ariaPressed = data.views[i] === state.view));
    byId("about-view").textContent = aboutView(state.view);
    map.showAll();
  });
  watch(["focus"], () => state.focus === null || map.frame.shows(state.focus) || map.showAll());
  watch(["view", "colouring", "selection", "focus"], () => map.drawSoon());
  byId("show-labels").onchange = () => map.drawSoon();
  new ResizeObserver(() => {
    const { width, height } = map.frame;
    byId("stage").style.cssText = `--width: ${width}; --height: ${height}`;
    map.showAll();
  }).observe(byId("stage"));
  startPointing(map);
  await Bokeh.Plotting.show(map.plot, byId("plot"));
  return map;
}
