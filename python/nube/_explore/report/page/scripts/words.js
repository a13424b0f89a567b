"use strict";

// The words that set a selection apart, as keywords.py finds them. Python gives the terms of each row.

function keywordsOf(rows) {
  const { names, starts, terms, weights, worths } = data.words;
  const { mostKeywords, leastLift, leastScore, leastScoreIfCommon, commonShare, fairShare } = data.rules;
  function tally(rows) {
    const found = { size: 0, length: 0, weighted: new Float64Array(names.length), counts: new Uint32Array(names.length) };
    for (const row of rows) {
      found.size += weights[row];
      found.length += weights[row] * (starts[row + 1] - starts[row]);
      for (let at = starts[row]; at < starts[row + 1]; at++) {
        found.weighted[terms[at]] += weights[row];
        found.counts[terms[at]]++;
      }
    }
    return found;
  }
  const [own, all] = [tally(rows), (data.words.all ??= tally(data.everyRow))];
  const rest = all.size - own.size;
  const lift = leastLift * Math.max(((own.length / own.size) * (rest + 1)) / (all.length - own.length + 1), 1);
  const used = [...names.keys()].filter((term) => own.counts[term]).map((term) => {
    const [p, q] = [own.weighted[term] / own.size, (all.weighted[term] - own.weighted[term] + 1) / (rest + 2)];
    const score = Math.round(1e9 * p * Math.log(p / (lift * q)) * Math.sqrt(-Math.log(q)) * worths[term]);
    return { term, p, score, least: q >= commonShare && worths[term] < 1 ? leastScoreIfCommon : leastScore };
  });
  const ranked = used.filter(({ score }) => score > 0).sort((a, b) => b.score - a.score);
  const widest = ranked.reduce((most, { p, score }) => (score > ranked[0].score / 2 ? Math.max(most, p) : most), 0);
  const [chosen, fair] = [[], ranked.filter(({ p }) => p >= Math.min(fairShare, widest / 3))];
  for (const { term } of fair.filter(({ score, least }) => score > least * fair[0].score)) {
    if (!chosen.some((other) => overlap(names[term], names[other]))) chosen.push(term);
    if (chosen.length === mostKeywords) break;
  }
  return chosen.map((term) => ({ word: names[term], value: own.counts[term] / rows.length, overall: all.counts[term] / data.count }));
}

/** Whether two terms share a word, in any of its forms. */
function overlap(one, other) {
  if (RegExp(`^[${data.rules.unspaced}]`).test(one)) return [...one].some((letter) => other.includes(letter));
  const areForms = (a, b) => {
    const shared = Math.min(Math.max(3, Math.min(a.length, b.length) - 2), 6);
    return a.slice(0, shared) === b.slice(0, shared) || a === b.slice(0, -1) || b === a.slice(0, -1);
  };
  return one.split(" ").some((a) => other.split(" ").some((b) => areForms(a, b)));
}

function useOf(words) {
  const figures = ({ value, overall }, place) => (place ? percent(value) : `${percent(value)} against ${percent(overall)}`);
  return `Its texts say ${listing(words.slice(0, data.rules.wordsInASentence).map((each, place) => `“${each.word}” (${figures(each, place)})`))}.`;
}

/** A row's text, on one line. */
function textOf(row, length) {
  const column = data.columns[data.words.column];
  const letters = [...column.level(column.codes[row]).slice(0, 4 * length).replace(/\s+/g, " ")];
  return letters.length > length ? `${letters.slice(0, length - 1).join("")}…` : letters.join("");
}
