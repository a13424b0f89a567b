"use strict";

// Words on the map, none of which covers another. They are HTML, where Bokeh would read $$ as TeX.

const MOST_NAMED_ROWS = 400;
const MOST_TOPICS_NAMED = 25;
const ZOOMED_IN = 0.75; // The share of the rows that is then in view, at most.
const BADGE = 22;
// The place itself, then rings of eight around it.
const DETOURS = [[0, 0], ...[16, 26, 38, 52, 68].flatMap((reach) => [...Array(8).keys()].map((turn) => [Math.sin, Math.cos].map((of) => reach * of((turn * Math.PI) / 4))))];
const NEAR_DETOURS = 17;
const ruler = document.createElement("canvas").getContext("2d");

class Labels {
  boxes = [];
  made = [];

  /** Labels keep clear of the `rows` where they can. */
  constructor(frame, rows) {
    this.frame = frame;
    this.points = Array.from(rows, (row) => frame.place(row)).map(([x, y]) => ({ x, y, width: 5, height: 5 }));
  }

  /** Puts a label at the first free one of some centres, and returns that. */
  place(className, text, [width, height], centres, others = []) {
    const boxes = [...this.boxes, ...others];
    const isFree = ([x, y]) =>
      Math.min(x, this.frame.width - x) >= width / 2 &&
      Math.min(y, this.frame.height - y) >= height / 2 &&
      boxes.every((box) => Math.abs(box.x - x) >= (box.width + width) / 2 || Math.abs(box.y - y) >= (box.height + height) / 2);
    const [x, y] = centres.find(isFree) ?? [];
    if (x === undefined) return null;
    const style = `left: ${x - width / 2}px; top: ${y - height / 2}px; width: ${width}px; height: ${height}px`;
    this.boxes.push({ x, y, width, height });
    this.made.push(element("span", { className, style }, text));
    return [x, y];
  }

  /** Above, below or beside a point, at a distance. */
  placeNear(className, lines, [font, lineHeight], [x, y], gap) {
    ruler.font = font;
    const size = [Math.max(...lines.map((line) => ruler.measureText(line).width)) + 6, lines.length * lineHeight];
    const [across, down] = size.map((length) => length / 2 + gap);
    const label = [className, lines.join("\n"), size, [[x, y - down], [x, y + down], [x + across, y], [x - across, y]]];
    return this.place(...label, this.points) ?? (className === "row" ? null : this.place(...label));
  }

  addFocus(row) {
    const point = this.frame.place(row);
    this.boxes.push({ x: point[0], y: point[1], width: 16, height: 16 });
    this.placeNear("found", [rowTitle(row)], ["11px sans-serif", 14], point, 10);
  }

  /** Every cluster in view gets its number first, and then its name if there is room. */
  addClusters() {
    const { hearts, marks, names } = state.clustering;
    const badges = hearts[data.views.indexOf(state.view)].map(([x, y], code) => {
      const [left, top] = [this.frame.left(x), this.frame.top(y)];
      if (left < 0 || top < 0 || left > this.frame.width || top > this.frame.height) return null;
      const [size, centres] = [[code < 9 ? BADGE : BADGE + 4, BADGE], DETOURS.map(([across, down]) => [left + across, top + down])];
      const near = centres.slice(0, NEAR_DETOURS);
      const centre = this.place("badge", code + 1, size, near, this.points) ?? this.place("badge", code + 1, size, centres);
      if (centre) this.made.at(-1).style.setProperty("--colour", state.column ? INK : marks[code][0]);
      return centre;
    });
    const mostLines = names.length > 12 || this.frame.width < 500 ? 2 : 3;
    badges.forEach((centre, code) => {
      // Among many, a name may be as near to another's number.
      const name = names.length > 8 ? `${code + 1} · ${names[code]}` : names[code];
      if (centre) this.placeNear("name", wrapped(name, 22, mostLines), ["bold 12px sans-serif", 14], centre, BADGE / 2 + 3);
    });
  }

  /** The names of a finer level, whose numbers would not be those of the legend. */
  addFinerTopics({ hearts, names }) {
    hearts[data.views.indexOf(state.view)].forEach(([x, y], code) => {
      if (this.frame.holds(x, y)) this.placeNear("name finer", wrapped(names[code], 22, 2), ["bold 12px sans-serif", 14], [this.frame.left(x), this.frame.top(y)], -12);
    });
  }

  addRows(rows) {
    for (const row of rows) {
      const name = rowName(row, 24).replace(/\s+/g, " ");
      if (name && row !== state.focus) this.placeNear("row", [name], ["11px sans-serif", 13], this.frame.place(row), 5);
    }
  }
}

function wrapped(text, width, mostLines) {
  const lines = [];
  for (const word of text.split(/\s+/)) {
    const joins = lines.length && (lines.at(-1).length + word.length < width || lines.length === mostLines);
    lines.push(joins ? `${lines.pop()} ${word}` : word);
  }
  return lines.map((line) => (line.length > width + 4 ? `${[...line].slice(0, width + 2).join("")}…` : line));
}

/** Topics get finer as the map is zoomed: the finest level whose names in view are few enough to read. */
function levelInView(frame, inView) {
  const most = inView.length <= ZOOMED_IN * data.count ? MOST_TOPICS_NAMED : 0;
  const shown = ({ hearts }) => hearts[data.views.indexOf(state.view)].filter(([x, y]) => frame.holds(x, y)).length;
  const finer = data.clusterings.filter((level) => level.k > state.clustering.k && 0 < shown(level) && shown(level) <= most);
  return finer.sort((a, b) => b.k - a.k)[0] ?? state.clustering;
}

/** Rows are named once those in view, or those selected among them, are few enough. */
function drawLabels(frame, inView) {
  const { focus, selection } = state;
  const lit = [];
  for (let i = 0; i < inView.length && lit.length <= MOST_NAMED_ROWS; i++) {
    if (!selection || selection.has[inView[i]]) lit.push(inView[i]);
  }
  const few = lit.length <= MOST_NAMED_ROWS ? lit : [];
  const labels = new Labels(frame, few);
  if (focus !== null) labels.addFocus(focus);
  if (byId("show-labels").checked) {
    const level = data.hasTopics ? levelInView(frame, inView) : state.clustering;
    if (level === state.clustering) labels.addClusters();
    else labels.addFinerTopics(level);
    if (data.hasWordsForNames) labels.addRows(new Set([...(focus === null ? [] : nearestRows(focus)), ...few]));
  }
  byId("labels").replaceChildren(...labels.made);
}

function nearestRows(row) {
  const each = data.nearest.length / data.count;
  return data.nearest.subarray(row * each, (row + 1) * each);
}
