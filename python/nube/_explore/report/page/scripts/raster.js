"use strict";

// Without a graphics card, Bokeh takes half a second over 100,000 markers, and three times that
// through WebGL. So a crowd is drawn as pixels, on a canvas under the plot.

/** Paints the rows in order. Those that a selection leaves out are pale. */
function paintCrowd(canvas, frame, rows) {
  const ratio = Math.min(devicePixelRatio, 2);
  const [width, height] = [Math.round(frame.width * ratio), Math.round(frame.height * ratio)];
  if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });
  const image = new ImageData(width, height);
  const pixels = new Uint32Array(image.data.buffer);
  const { view: { x, y }, colouring: { marks, markOfRow }, selection } = state;
  const [strong, pale] = ["e6", "30"].map((alpha) => packedColours(marks, alpha));
  const sideFor = (crowd) => Math.round(ratio * (crowd > 30_000 ? 2 : 3));
  const [side, selectedSide] = [sideFor(rows.length), sideFor(selection?.rows.length ?? rows.length)];
  for (let i = 0; i < rows.length; i++) {
    const row = rows[i];
    const isStrong = !selection || selection.has[row];
    const colour = (isStrong ? strong : pale)[markOfRow[row]];
    const size = isStrong ? Math.max(side, selectedSide) : side;
    const left = Math.max(0, Math.min(width - size, Math.round(frame.left(x[row]) * ratio - size / 2)));
    const top = Math.max(0, Math.min(height - size, Math.round(frame.top(y[row]) * ratio - size / 2)));
    for (let line = top * width + left, end = line + size * width; line < end; line += width) {
      for (let at = line; at < line + size; at++) pixels[at] = colour;
    }
  }
  canvas.getContext("2d").putImageData(image, 0, 0);
}

/** As four bytes of a pixel. */
function packedColours(marks, alpha) {
  const bytes = marks.flatMap(([colour]) => `${colour}${alpha}`.match(/\w\w/g).map((pair) => parseInt(pair, 16)));
  return new Uint32Array(Uint8Array.from(bytes).buffer);
}
