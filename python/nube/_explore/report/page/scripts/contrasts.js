"use strict";

// Some rows against all, a column at a time. It gives the traits that `describe_clusters` would.

/** The rows that others are compared with. What it knows of a column is found on first use. */
class Population {
  #known = new Map();
  #logFactorials;

  constructor(rows) {
    this.rows = rows;
    this.#logFactorials = new Float64Array(rows.length + 1);
    for (let n = 2; n <= rows.length; n++) this.#logFactorials[n] = this.#logFactorials[n - 1] + Math.log(n);
  }

  of(column) {
    if (!this.#known.has(column)) {
      this.#known.set(column, column.categories ? column.categoryCounts(this.rows) : moments(column, this.rows));
    }
    return this.#known.get(column);
  }

  /** The traits of some of its rows that chance would hardly give, strongest first. */
  traits(columns, rows) {
    const strength = (trait) => Math.round(1e12 * Math.abs(trait.rankEffect));
    return columns
      .flatMap((column) => {
        const found = column.categories ? this.#ofCategories(column, rows) : this.#ofNumbers(column, rows);
        return found.map((trait) => ({ column, supplementary: column.role === "supplementary", ...trait }));
      })
      .sort((a, b) => strength(b) - strength(a));
  }

  #ofNumbers(column, rows) {
    const { total, unit, mean, deviation, ranks, rankDeviation } = this.of(column);
    const [size, shift, rankShift] = sums(column.counts(rows), column.numbers, ranks, unit, mean);
    if (size === 0 || size === total || rankDeviation === 0) return [];
    const effectSize = shift / size / deviation;
    if (Math.abs(effectSize) * Math.sqrt((size * (total - 1)) / (total - size)) <= data.rules.significantDeviate) return [];
    return [{
      category: null,
      value: (mean + shift / size) * unit,
      rest: (mean - shift / (total - size)) * unit,
      overall: mean * unit,
      deviation: deviation * unit,
      effectSize,
      rankEffect: rankShift / size / rankDeviation,
    }];
  }

  #ofCategories(column, rows) {
    const [totals, counts] = [this.of(column), column.categoryCounts(rows)];
    const [all, size] = [this.rows.length, rows.length];
    return column.categories.flatMap((category, i) => {
      const [value, overall] = [counts[i] / size, totals[i] / all];
      const inside = [counts[i], size - counts[i]];
      const outside = [totals[i] - counts[i], all - size - totals[i] + counts[i]];
      const tail = value > overall ? this.#midTail(inside, outside) : this.#midTail(inside.reverse(), outside.reverse());
      if (2 * Math.min(tail, 1 - tail) >= data.rules.significant) return [];
      const deviation = Math.sqrt(overall * (1 - overall));
      const effectSize = (value - overall) / deviation;
      const rest = (totals[i] - counts[i]) / (all - size);
      return [{ category: category ?? data.rules.missing, short: column.shortCategories[i], phrase: column.phrases[i], value, rest, overall, deviation, effectSize, rankEffect: effectSize }];
    });
  }

  /** P(A > a) + P(A = a) / 2 for a two-by-two table with fixed margins. */
  #midTail([a, b], [c, d]) {
    const logs = (...counts) => counts.reduce((sum, n) => sum + this.#logFactorials[n], 0);
    let sum = 0.5;
    for (let step = 0, term = 1; term > 1e-17; step++) {
      term *= ((b - step) * (c - step)) / ((a + step + 1) * (d + step + 1));
      sum += term;
    }
    return sum * Math.exp(logs(a + b, c + d, a + c, b + d) - logs(a, b, c, d, a + b + c + d));
  }
}

/** How many numbers were counted, their offsets from the mean, and their ranks. */
function sums(counts, numbers, ranks, unit, mean) {
  let size = 0;
  let offsets = 0;
  let rankSum = 0;
  for (let code = 0; code < numbers.length; code++) {
    if (!counts[code]) continue;
    size += counts[code];
    offsets += counts[code] * (numbers[code] / unit - mean);
    rankSum += counts[code] * ranks[code];
  }
  return [size, offsets, rankSum];
}

/** Of the rows that have a number. The ranks are centred, and the unit keeps squares in range. */
function moments(column, rows) {
  const { numbers } = column;
  const counts = column.counts(rows).subarray(0, numbers.length);
  const ends = [counts.findIndex(Boolean), counts.findLastIndex(Boolean)].map((code) => Math.abs(numbers[code]));
  const unit = 2 ** Math.min(1023, Math.floor(Math.log2(Math.max(...ends) || 1)));
  let [total, sum] = [0, 0];
  for (let code = 0; code < counts.length; code++) {
    total += counts[code];
    if (counts[code]) sum += counts[code] * (numbers[code] / unit);
  }
  const [mean, ranks] = [sum / total, new Float64Array(counts.length)];
  let [below, squares, rankSquares] = [0, 0, 0];
  for (let code = 0; code < counts.length; code++) {
    if (!counts[code]) continue;
    ranks[code] = below + (counts[code] - total) / 2;
    below += counts[code];
    squares += counts[code] * (numbers[code] / unit - mean) ** 2;
    rankSquares += counts[code] * ranks[code] ** 2;
  }
  return { total, unit, mean, ranks, deviation: Math.sqrt(squares / total), rankDeviation: Math.sqrt(rankSquares / total) };
}
