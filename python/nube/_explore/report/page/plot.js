"use strict";

// Whether a place, measured in radii from the centre, is inside each shape.
const SHAPES = {
  "●": (x, y) => Math.hypot(x, y) <= 1,
  "■": (x, y) => Math.max(Math.abs(x), Math.abs(y)) <= 0.9,
  "▲": (x, y) => y <= 0.85 && Math.abs(x) <= 0.58 * (y + 1.25),
  "◆": (x, y) => Math.abs(x) + Math.abs(y) <= 1.25,
};
const MARGIN = 34;
const MOST_ZOOM = 2000;
const REACH = 12;
const MOST_NAMED = 400;

/** A scatter plot that stamps points straight into pixels, many times quicker than paths. */
class Plot {
  constructor(canvas, count) {
    this.canvas = canvas;
    this.count = count;
    this.context = canvas.getContext("2d");
    this.labels = [];
    this.nameOf = null;
    this.resize();
  }

  /** Shows the whole of a view: its x, y and axis titles. */
  show(view) {
    this.view = view;
    const [left, right] = extent(view.x);
    const [bottom, top] = extent(view.y);
    this.span = { x: right - left || 1e-9, y: top - bottom || 1e-9 };
    this.centre = { x: (left + right) / 2, y: (bottom + top) / 2 };
    this.zoom = 1;
  }

  /** Gives each point one of `styles`. Those that are `faint` go underneath. */
  colour(styles, styleOf) {
    this.styles = styles.map((style) => ({ ...style, rgb: parseInt(style.colour.slice(1), 16) }));
    this.styleOf = styleOf;
  }

  resize() {
    this.ratio = Math.min(window.devicePixelRatio || 1, 2);
    this.width = Math.max(this.canvas.clientWidth, 3 * MARGIN);
    this.height = Math.max(this.canvas.clientHeight, 3 * MARGIN);
    this.canvas.width = Math.round(this.width * this.ratio);
    this.canvas.height = Math.round(this.height * this.ratio);
    this.image = this.context.createImageData(this.canvas.width, this.canvas.height);
  }

  /** Pixels for one unit of the view, the same both ways so that distances are true. */
  get scale() {
    const across = (this.width - 2 * MARGIN) / this.span.x;
    return this.zoom * Math.min(across, (this.height - 2 * MARGIN) / this.span.y);
  }

  toScreen(x, y) {
    const { centre, scale } = this;
    return [this.width / 2 + (x - centre.x) * scale, this.height / 2 - (y - centre.y) * scale];
  }

  toView(left, top) {
    const { centre, scale } = this;
    return [centre.x + (left - this.width / 2) / scale, centre.y - (top - this.height / 2) / scale];
  }

  pan(right, down) {
    this.centre.x -= right / this.scale;
    this.centre.y += down / this.scale;
  }

  /** Zooms about a place on the screen, which stays put. */
  zoomBy(factor, left = this.width / 2, top = this.height / 2) {
    const fixed = this.toView(left, top);
    this.zoom = Math.min(this.zoom * factor, MOST_ZOOM);
    if (this.zoom <= 1) return this.show(this.view);
    const [movedLeft, movedTop] = this.toScreen(...fixed);
    this.pan(left - movedLeft, top - movedTop);
  }

  /** Returns the point within reach of a place on the screen, or -1. */
  nearest(left, top) {
    const [x, y] = this.toView(left, top);
    const { x: xs, y: ys } = this.view;
    let best = -1;
    let least = (REACH / this.scale) ** 2;
    for (let i = 0; i < this.count; i++) {
      const squared = (xs[i] - x) ** 2 + (ys[i] - y) ** 2;
      if (squared < least) [best, least] = [i, squared];
    }
    return best;
  }

  draw() {
    const pixels = new Uint32Array(this.image.data.buffer).fill(0xffffffff);
    if (this.styles.some((style) => style.faint)) this.#stampPoints(pixels, true);
    this.#stampPoints(pixels, false);
    this.context.putImageData(this.image, 0, 0);
    this.context.setTransform(this.ratio, 0, 0, this.ratio, 0, 0);
    Object.assign(this.context, { textAlign: "center", textBaseline: "middle", lineJoin: "round" });
    this.#writeAxes();
    if (this.nameOf) this.#writeNames();
    for (const { text, x, y } of this.labels) this.#write(text, ...this.toScreen(x, y), "bold 17px");
  }

  #stampPoints(pixels, faint) {
    const radius = Math.min(4.2, Math.max(0.9, 130 / Math.sqrt(this.count)) * this.zoom ** 0.4);
    const { width, height } = this.canvas;
    const masks = {};
    const stamps = this.styles.map(({ shape }) => (masks[shape] ??= mask(shape, radius * this.ratio, width)));
    const edge = stamps[0].reach;
    const [originLeft, originTop] = this.toScreen(0, 0).map((place) => place * this.ratio);
    const scale = this.scale * this.ratio;
    const { view: { x: xs, y: ys }, styles, styleOf } = this;
    for (let i = 0; i < this.count; i++) {
      const style = styles[styleOf[i]];
      if (Boolean(style.faint) !== faint) continue;
      const left = Math.floor(originLeft + xs[i] * scale);
      const top = Math.floor(originTop - ys[i] * scale);
      if (left < edge || top < edge || left >= width - edge || top >= height - edge) continue;
      stamp(pixels, top * width + left, stamps[styleOf[i]], style.rgb);
    }
  }

  /** Names the points in view once they are few enough, each where it covers no other name. */
  #writeNames() {
    const inView = [];
    for (let i = 0; i < this.count && inView.length <= MOST_NAMED; i++) {
      const [left, top] = this.toScreen(this.view.x[i], this.view.y[i]);
      if (left >= 0 && top >= 0 && left <= this.width && top <= this.height) inView.push({ i, left, top });
    }
    if (inView.length > MOST_NAMED) return;
    const taken = [];
    this.context.font = "11px sans-serif";
    for (const { i, left, top } of inView) {
      const text = this.nameOf(i);
      const half = this.context.measureText(text).width / 2 + 2;
      const isFree = (y) => taken.every((box) => Math.abs(box.y - y) >= 12 || Math.abs(box.left - left) >= box.half + half);
      const y = [top - 12, top + 13].find(isFree);
      if (y === undefined) continue;
      taken.push({ left, y, half });
      this.#write(text, left, y, "11px", 3);
    }
  }

  #writeAxes() {
    const [across, up] = this.view.axes;
    if (across) this.#write(`${across} →`, this.width / 2, this.height - 14, "13px");
    if (!up) return;
    this.context.save();
    this.context.rotate(-Math.PI / 2);
    this.#write(`${up} →`, -this.height / 2, 16, "13px");
    this.context.restore();
  }

  #write(text, left, top, font, lineWidth = 5) {
    const style = { font: `${font} sans-serif`, lineWidth, strokeStyle: "#fff", fillStyle: "#1c2530" };
    Object.assign(this.context, style);
    this.context.strokeText(text, left, top);
    this.context.fillText(text, left, top);
  }
}

function extent(values) {
  let [lowest, highest] = [Infinity, -Infinity];
  for (const value of values) {
    if (value < lowest) lowest = value;
    if (value > highest) highest = value;
  }
  return [lowest, highest];
}

/** Returns a shape's pixels, as offsets from its centre, and their opacities out of 256. */
function mask(shape, radius, width) {
  const reach = Math.ceil(1.25 * radius);
  const samples = [-0.375, -0.125, 0.125, 0.375];
  const [offsets, opacities] = [[], []];
  for (let y = -reach; y <= reach; y++) {
    for (let x = -reach; x <= reach; x++) {
      const inside = (dx, dy) => SHAPES[shape]((x + dx) / radius, (y + dy) / radius);
      const covered = samples.flatMap((dx) => samples.filter((dy) => inside(dx, dy))).length;
      if (covered === 0) continue;
      offsets.push(y * width + x);
      opacities.push(14 * covered);
    }
  }
  return { reach, offsets: Int32Array.from(offsets), opacities: Int32Array.from(opacities) };
}

/** Blends a colour into the pixels, which hold red in the low byte. Red and blue share a product. */
function stamp(pixels, centre, { offsets, opacities }, rgb) {
  const redBlue = (rgb >> 16) | ((rgb & 0xff) << 16);
  const green = rgb & 0xff00;
  for (let j = 0; j < offsets.length; j++) {
    const under = pixels[centre + offsets[j]];
    const opacity = opacities[j];
    const outer = Math.imul(redBlue, opacity) + Math.imul(under & 0xff00ff, 256 - opacity);
    const middle = green * opacity + (under & 0xff00) * (256 - opacity);
    pixels[centre + offsets[j]] = 0xff000000 | ((outer >>> 8) & 0xff00ff) | ((middle >>> 8) & 0xff00);
  }
}
