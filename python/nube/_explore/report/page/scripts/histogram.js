"use strict";

// One column's histogram, with the selection inside it. Dragging across it selects a range.

const BINS = 30;
const DAY = 86_400_000;

/** Equal bins. A far tail, which would squeeze the rest into one, joins the bin at its end. */
function binsOf(column) {
  const { scale } = column;
  const few = Math.max(0.005, 1 / (data.count - 1));
  const [inner, outer] = [[column.quantile(few), column.quantile(1 - few)], [scale[0], scale.at(-1)]];
  const reach = inner[1] / 2 - inner[0] / 2 || Infinity;
  const [low, high] = outer.map((end, i) => (Math.abs(end - inner[i]) > reach ? inner[i] : end));
  if (low === high) return { start: low - (Math.abs(low) || 1) / 2, width: Math.abs(low) || 1, length: 1 };
  if (!scale.every(Number.isInteger)) return { start: low, width: (high - low) / BINS, length: BINS };
  const width = Math.ceil((high - low + 1) / BINS);
  return { start: low - 0.5, width, length: Math.ceil((high - low + 1) / width) };
}

function heightsOf(column, { start, width, length }, rows) {
  const [counts, heights] = [column.counts(rows), Array(length).fill(0)];
  column.scale.forEach((value, code) => {
    heights[Math.max(0, Math.min(length - 1, Math.floor((value - start) / width)))] += counts[code];
  });
  return heights;
}

/** Either end may be missing. Both count as inside, and a last day does so to its end. */
function selectRange({ short, scale, codes, isTime }, from, to) {
  if (from === "" && to === "") return update({ selection: null });
  const place = isTime ? Date.parse : scale instanceof Float32Array ? Math.fround : Number;
  if (from !== "" && to !== "" && place(from) > place(to)) [from, to] = [to, from];
  const [low, high] = [from === "" ? -Infinity : place(from), to === "" ? Infinity : place(to) + (isTime ? DAY - 1 : 0)];
  const origin = [short, from && `from ${from}`, to && `up to ${to}`].filter(Boolean).join(" ");
  select((row) => scale[codes[row]] >= low && scale[codes[row]] <= high, origin, { isRange: true });
}

function ticksFor({ isTime }) {
  const few = { desired_num_ticks: 4, num_minor_ticks: 0 };
  if (isTime) return { ticker: new Bokeh.DatetimeTicker(few), formatter: new Bokeh.DatetimeTickFormatter() };
  return { ticker: new Bokeh.BasicTicker(few), formatter: new Bokeh.BasicTickFormatter({ power_limit_high: 8 }) };
}

function histogramPlot(source) {
  const brush = new Bokeh.BoxSelectTool({ renderers: [], dimensions: "width", continuous: false });
  const plot = new Bokeh.Plot({
    x_range: new Bokeh.Range1d(), y_range: new Bokeh.Range1d(), sizing_mode: "stretch_both",
    min_border: 0, min_border_left: 14, min_border_right: 14, outline_line_color: null,
    toolbar_location: null, context_menu: null, toolbar: new Bokeh.Toolbar({ tools: [brush], active_drag: brush }),
  });
  for (const [field, fill_color] of [["all", "#c3cad3"], ["selected", ACCENT]]) {
    const sides = { left: { field: "left" }, right: { field: "right" }, top: { field }, bottom: 0 };
    plot.add_glyph(new Bokeh.Quad({ ...sides, fill_color, line_color: null }), source);
  }
  plot.add_layout(new Bokeh.LinearAxis({ axis_line_color: "#8f99a5", major_tick_line_color: "#8f99a5", major_tick_in: 0 }), "below");
  return plot;
}

async function startHistogram() {
  const columns = data.columns.filter(({ scale }) => scale.length);
  byId("range").hidden = !columns.length;
  if (!columns.length) return;
  const [menu, from, to] = ["range-column", "range-from", "range-to"].map(byId);
  const source = new Bokeh.ColumnDataSource({ data: { left: [], right: [], all: [], selected: [] } });
  const plot = histogramPlot(source);
  let column, bins, all;

  function draw() {
    const { start, width, length } = bins;
    const tallest = Math.max(...all);
    const visible = (heights) => heights.map((height) => height && Math.max(height, 0.02 * tallest));
    source.data = {
      left: all.map((_, i) => start + (i + 0.05) * width),
      right: all.map((_, i) => start + (i + 0.95) * width),
      all: visible(all),
      selected: visible(heightsOf(column, bins, state.selection?.rows ?? [])),
    };
    plot.x_range.setv({ start, end: start + length * width });
    plot.y_range.setv({ start: 0, end: tallest });
  }
  function choose() {
    column = columns[menu.selectedIndex];
    bins = binsOf(column);
    all = heightsOf(column, bins, data.everyRow);
    from.value = to.value = "";
    from.type = to.type = column.isTime ? "date" : "number";
    plot.below[0].setv(ticksFor(column));
  }
  menu.append(...columns.map(({ name, short }) => element("option", { value: name }, short)));
  menu.selectedIndex = Math.max(0, columns.findIndex(({ name }) => name === data.mostTelling));
  menu.onchange = () => (choose(), draw());
  choose();
  watch(["selection"], () => {
    if (!state.selection?.source.isRange) from.value = to.value = "";
    draw();
  });

  plot.on_event("selectiongeometry", ({ geometry: { x0, x1 }, final }) => {
    if (!final) return;
    // Round figures, and an open end where the drag reaches the edge.
    const places = Math.max(0, Math.min(100, 1 - Math.floor(Math.log10(bins.width))));
    const isAt = (x, edge) => Math.abs(x - edge) < 0.01 * bins.length * bins.width;
    const written = (x) => (column.isTime ? new Date(x).toISOString().slice(0, 10) : Number(x.toFixed(places)));
    from.value = isAt(x0, plot.x_range.start) ? "" : written(x0);
    to.value = isAt(x1, plot.x_range.end) ? "" : written(x1);
    selectRange(column, from.value, to.value);
  });
  // Not a form, which a notebook's frame may not submit.
  byId("range-select").onclick = () => selectRange(column, from.value, to.value);
  from.onkeydown = to.onkeydown = ({ key }) => void (key === "Enter" && byId("range-select").click());
  await Bokeh.Plotting.show(plot, byId("histogram"));
}
