"use strict";

// The page's data, as packing.py and page_columns.py wrote it.

const ARRAYS = {
  uint8: Uint8Array, uint16: Uint16Array, uint32: Uint32Array,
  float32: Float32Array, float64: Float64Array,
};

function bytesOf(text) {
  const bytes = new Uint8Array(text.length);
  for (let i = 0; i < text.length; i++) bytes[i] = text.charCodeAt(i);
  return bytes;
}

async function unpack(json, base64) {
  const bytes = bytesOf(atob(base64));
  const source = new ReadableStream({ start: (queue) => (queue.enqueue(bytes), queue.close()) });
  const block = await new Response(source.pipeThrough(new DecompressionStream("deflate"))).arrayBuffer();
  const revive = (_, value) => (value?.dtype ? new ARRAYS[value.dtype](block, value.offset, value.length) : value);
  const data = JSON.parse(json, revive);
  return { ...data, columns: data.columns.map((packed) => Object.assign(new Column(), packed)) };
}

/** Its `codes` count through its distinct `numbers`, then its `texts`, and last a gap. */
class Column {
  get levels() {
    return this.numbers.length + this.texts.length + 1;
  }

  /** Where each of the first codes lies, if the column can be put on an axis. */
  get scale() {
    return this.places ?? this.numbers;
  }

  /** What a code stands for, with every digit. A gap is empty. */
  level(code) {
    if (code >= this.numbers.length) return this.texts[code - this.numbers.length] ?? "";
    if (this.answers) return this.answers[code];
    const value = this.numbers[code];
    for (let digits = 6; this.numbers instanceof Float32Array; digits++) {
      const short = Number(value.toPrecision(digits));
      if (Math.fround(short) === value) return String(short);
    }
    return String(value);
  }

  /** A row's cell, short enough to show. */
  cell(row, length = 40) {
    const code = this.codes[row];
    const [text, value] = [this.level(code), this.numbers[code]];
    return value !== undefined && !this.answers && text.length > 9 && Math.abs(value) < 1e7 ? String(Number(value.toPrecision(Math.max(6, Math.ceil(Math.log10(Math.abs(value))) + 2)))) : abridged(text, length);
  }

  counts(rows) {
    const [counts, codes] = [new Uint32Array(this.levels), this.codes];
    for (let i = 0; i < rows.length; i++) counts[codes[rows[i]]]++;
    return counts;
  }

  categoryCounts(rows) {
    const counts = new Uint32Array(this.categories.length + 1);
    this.counts(rows).forEach((count, code) => (counts[this.categoryOf[code]] += count));
    return counts;
  }

  /** The place on the scale that has this share of the rows below it. */
  quantile(share) {
    this.present ??= this.codes.filter((code) => code < this.scale.length).sort();
    return this.scale[this.present[Math.round(share * (this.present.length - 1))]];
  }
}
