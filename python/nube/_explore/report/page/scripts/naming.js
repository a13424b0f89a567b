"use strict";

// A selection's traits in words. Python gives the thresholds, and the words for columns and categories.

/** Returns a name, a sentence and the traits of some of a population's rows. */
function describe(population, columns, rows) {
  const { notable, notableSupplementary, nearlyAll, inAName, inASentence, supplementaryInASentence } = data.rules;
  const traits = population.traits(columns, rows);
  // A large selection draws the overall mean to itself, so it may be judged against the rest.
  const main = [notable, notable * (1 - rows.length / population.rows.length)].map((least) => leading(traits, least)).find((some) => some.length);
  const news = traits.filter((trait) => trait.category === null || trait.overall < nearlyAll);
  const others = withFigures(leading(news, notableSupplementary, true).slice(0, supplementaryInASentence));
  const slight = withFigures(leading(traits, 0).slice(0, inAName));
  const words = data.words ? keywordsOf(rows) : [];
  const parts = [words.length && useOf(words), main && `Has ${withFigures(main.slice(0, inASentence))}.`];
  const text = parts.filter(Boolean).join(" ") || `Nothing sets it far apart.${slight && ` It leans to ${slight}.`}`;
  const byTraits = main?.slice(0, inAName).map(phrase).join(", ") ?? "no distinct traits";
  const byWords = words.slice(0, data.rules.wordsInAName).map(({ word }) => word).join(", ");
  return { traits, name: byWords || byTraits[0].toUpperCase() + byTraits.slice(1), sentence: others ? `${text} Among the columns left out: ${others}.` : text };
}

/** The traits worth a word, with one at most for each column, and for categories with the same shares. */
function leading(traits, least, supplementary = false) {
  const [chosen, facts] = [new Map(), new Set()];
  for (const trait of traits) {
    const agrees = trait.rankEffect * (trait.category === null ? trait.effectSize : 1) > 0;
    const counts = agrees && trait.supplementary === supplementary && Math.abs(trait.rankEffect) >= least;
    const fact = trait.category === null ? trait.column : `${trait.value} ${trait.overall}`;
    if (counts && !chosen.has(trait.column) && !facts.has(fact)) {
      chosen.set(trait.column, trait);
      facts.add(fact);
    }
  }
  return [...chosen.values()];
}

function phrase(trait) {
  return trait.phrase ?? `${trait.rankEffect > 0 ? "high" : "low"} ${trait.column.title}`;
}

function withFigures(traits) {
  return listing(traits.map((trait) => `${phrase(trait)} (${figure(trait, "value")} against ${figure(trait, "overall")})`));
}

/** Writes a trait's "value", "rest" or "overall". */
function figure(trait, which) {
  if (trait.category !== null) return percent(trait[which]);
  const areYears = trait.overall > 1800 && trait.overall < 2100 && trait.deviation < 100;
  const text = quantity(trait[which], trait.deviation);
  return areYears ? text.replaceAll(",", "") : text;
}
