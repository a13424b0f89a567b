"use strict";

// Traits in words, the same as in nube/_describe/naming.py, which explains the thresholds.

const NOTABLE = 0.3;
const NOTABLE_SUPPLEMENTARY = 0.15;
const IN_A_NAME = 2;
const IN_A_SENTENCE = 4;
const SUPPLEMENTARY_IN_A_SENTENCE = 3;
const SWEEPING_SHARE = 0.4;
const SWEEPING_ALIKE = 0.8;
const NEARLY_ALL = 0.8;
const FEWEST_FOR_SWEEPING = 5;
const YES = ["y", "yes", "true", "oui", "ja", "si", "sí"];
const NO = ["n", "no", "false", "non", "nein"];

/** Returns a name, a sentence and the traits of some of a population's rows. */
function describe(population, columns, rows) {
  const traits = population.traits(columns, rows);
  const switches = new Set(columns.filter((column) => isYesOrNo(column, population)));
  const active = columns.filter(({ role }) => role === "active").length;
  return {
    traits,
    name: nameOf(defining(leading(traits)), active, switches),
    sentence: sentenceOf(traits, switches),
  };
}

function isYesOrNo(column, population) {
  const isAnswer = (category) => [...YES, ...NO, MISSING].includes((category ?? MISSING).toLowerCase());
  return column.categories?.every((category, i) => isAnswer(category) || !population.of(column)[i]);
}

/** The traits worth a word, with one for each column at most. */
function leading(traits, supplementary = false, least = NOTABLE) {
  const chosen = new Map();
  for (const trait of traits) {
    const agrees = trait.rankEffect * (trait.category === null ? trait.effectSize : 1) > 0;
    const counts = agrees && trait.supplementary === supplementary && Math.abs(trait.rankEffect) >= least;
    if (counts && !chosen.has(trait.column)) chosen.set(trait.column, trait);
  }
  return [...chosen.values()];
}

function defining(traits) {
  const held = traits.filter((trait) => trait.category === null || trait.value >= 0.5);
  return held.length ? held : traits;
}

function nameOf(traits, columns, switches) {
  if (!traits.length) return "Near the average";
  const capital = (text) => text[0].toUpperCase() + text.slice(1);
  const named = (some) => listing(some.slice(0, IN_A_NAME).map((trait) => trait.column.short));
  const [first, way] = [traits.slice(0, IN_A_NAME), direction(traits[0])];
  const alike = traits.filter((trait) => direction(trait) === way);
  const least = Math.max(FEWEST_FOR_SWEEPING, SWEEPING_SHARE * columns, SWEEPING_ALIKE * traits.length);
  if (way && alike.length >= least) return `${capital(way)} overall, most of all ${named(alike)}`;
  if (way && first.every((trait) => direction(trait) === way)) return `${capital(way)} ${named(first)}`;
  const text = first.map((trait) => phrase(trait, switches)).join(", ");
  return way ? capital(text) : text;
}

function sentenceOf(traits, switches) {
  const withFigures = (trait) => `${phrase(trait, switches)} (${figure(trait, "value")} against ${figure(trait, "overall")})`;
  const listed = (some, most) => listing(some.slice(0, most).map(withFigures));
  const [main, slight] = [listed(leading(traits), IN_A_SENTENCE), listed(leading(traits, false, 0), IN_A_NAME)];
  const news = traits.filter((trait) => trait.category === null || trait.overall < NEARLY_ALL);
  const others = listed(leading(news, true, NOTABLE_SUPPLEMENTARY), SUPPLEMENTARY_IN_A_SENTENCE);
  const text = main ? `Has ${main}.` : `Nothing sets it far apart.${slight && ` It leans to ${slight}.`}`;
  return others ? `${text} Among the columns left out: ${others}.` : text;
}

function direction(trait) {
  return trait.category !== null ? null : trait.rankEffect > 0 ? "high" : "low";
}

function phrase(trait, switches) {
  const column = trait.column.short;
  if (trait.category === null) return `${direction(trait)} ${column}`;
  const category = trait.short;
  if (switches.has(trait.column) && category !== MISSING) return NO.includes(category.toLowerCase()) ? `no ${column}` : column;
  const letters = (text) => text.toUpperCase().toLowerCase().replace(/[^\p{L}\p{N}]/gu, "");
  return [...column].length > 2 && letters(category).includes(letters(column)) ? category : `${column}: ${category}`;
}

/** Writes a trait's "value", "rest" or "overall". */
function figure(trait, which) {
  if (trait.category !== null) return percent(trait[which]);
  const areYears = trait.overall > 1800 && trait.overall < 2100 && trait.deviation < 100;
  const text = quantity(trait[which], trait.deviation);
  return areYears ? text.replaceAll(",", "") : text;
}
