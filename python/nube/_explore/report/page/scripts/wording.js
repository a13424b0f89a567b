"use strict";

// Numbers and lists as they read in a sentence, the same as in nube/_base/wording.py.

const whole = new Intl.NumberFormat("en").format;
const count = (number, noun) => `${whole(number)} ${noun}${number === 1 ? "" : "s"}`;

function listing(words) {
  return words.length > 1 ? `${words.slice(0, -1).join(", ")} and ${words.at(-1)}` : words.join("");
}

function abridged(text, length = 40) {
  const [letters, end] = [[...text], Math.floor((2 * length) / 5)];
  return letters.length <= length ? text : [...letters.slice(0, length - 1 - end), "…", ...letters.slice(-end)].join("");
}

/** Rounds as Python does: a value that is exactly halfway goes to the even digit. */
function fixed(value, places) {
  const isHalfway = Math.abs(value * 2 ** (places + 1)) % 2 === 1;
  const rounded = isHalfway ? value : Number(value.toFixed(places)) + 0;
  const digits = { minimumFractionDigits: places, maximumFractionDigits: places };
  return rounded.toLocaleString("en", { ...digits, roundingMode: "halfEven", signDisplay: "negative" });
}

/** Rounds to three digits, or to more where that would hide differences of size `spread`. */
function quantity(value, spread) {
  if (!Number.isFinite(value)) return "n/a";
  if (value === 0) return "0";
  const magnitude = Math.floor(Math.log10(Math.abs(value)));
  let places = 2 - magnitude;
  if (spread && Number.isFinite(spread)) {
    const finest = 1 - Math.floor(Math.log10(spread));
    places = Math.min(Math.max(places, finest), finest + 2);
  }
  if (places <= 8 && magnitude <= 14) return fixed(value, Math.max(places, 0));
  return value.toExponential(Math.min(Math.max(places + magnitude, 2), 15)).replace(/e(.)(\d)$/, "e$10$2");
}

function percent(share) {
  if (share > 0 && share < 0.005) return "under 1%";
  return share >= 0.995 && share < 1 - 1e-6 ? "over 99%" : `${fixed(100 * share, 0)}%`;
}
