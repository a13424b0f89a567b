"use strict";

// Words on the map, none of which covers another. They are HTML, where Bokeh would read $$ as TeX.

const MOST_NAMED_ROWS = 400;
const BADGE = 22;
const ruler = document.createElement("canvas").getContext("2d");

class Labels {
  boxes = [];
  made = [];

  constructor(frame) {
    this.frame = frame;
  }

  /** Puts a label at the first free one of some centres, and returns that. */
  place(className, text, [width, height], centres) {
    const isFree = ([x, y]) =>
      Math.min(x, this.frame.width - x) >= width / 2 &&
      Math.min(y, this.frame.height - y) >= height / 2 &&
      this.boxes.every((box) => Math.abs(box.x - x) >= (box.width + width) / 2 || Math.abs(box.y - y) >= (box.height + height) / 2);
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
    return this.place(className, lines.join("\n"), size, [[x, y - down], [x, y + down], [x + across, y], [x - across, y]]);
  }

  addFocus(row) {
    const point = this.frame.place(row);
    this.boxes.push({ x: point[0], y: point[1], width: 16, height: 16 });
    this.placeNear("found", [rowTitle(row)], ["11px sans-serif", 14], point, 10);
  }

  /** Every cluster in view gets its number first, and then its name if there is room. */
  addClusters() {
    const { hearts, marks, names } = state.clustering;
    const steps = [0, 1, -1].flatMap((across) => [0, 1, -1].map((down) => [across, down]));
    const badges = hearts[data.views.indexOf(state.view)].map(([x, y], code) => {
      const centres = steps.map(([across, down]) => [this.frame.left(x) + across * (BADGE + 1), this.frame.top(y) + down * (BADGE + 1)]);
      const centre = this.place("badge", code + 1, [code < 9 ? BADGE : BADGE + 4, BADGE], centres);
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

  addRows(rows) {
    const places = rows.map((row) => this.frame.place(row));
    this.boxes.push(...places.map(([x, y]) => ({ x, y, width: 4, height: 4 })));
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

/** Rows are named once those in view, or those selected among them, are few enough. */
function drawLabels(frame, inView) {
  const [labels, { focus, selection }] = [new Labels(frame), state];
  if (focus !== null) labels.addFocus(focus);
  if (byId("show-labels").checked) {
    labels.addClusters();
    if (data.hasWordsForNames) {
      const nearest = focus === null ? [] : [...nearestRows(focus)];
      const rows = [];
      for (let i = 0; i < inView.length && rows.length <= MOST_NAMED_ROWS; i++) {
        if ((!selection || selection.has[inView[i]]) && !nearest.includes(inView[i])) rows.push(inView[i]);
      }
      labels.addRows([...nearest, ...(rows.length <= MOST_NAMED_ROWS ? rows : [])]);
    }
  }
  byId("labels").replaceChildren(...labels.made);
}

function nearestRows(row) {
  const each = data.nearest.length / data.count;
  return data.nearest.subarray(row * each, (row + 1) * each);
}
