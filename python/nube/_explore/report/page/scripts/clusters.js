"use strict";

// Switching between the levels, and renaming. Each level keeps its own names.

const LONGEST_NAME = 120;

const levelOf = (text) => data.clusterings.find(({ k }) => k === Number(text));

function startClusters() {
  for (const clustering of data.clusterings) {
    const source = document.querySelector(`template[data-k="${clustering.k}"]`)?.content ?? document;
    clustering.slots = [...source.querySelectorAll("[data-slot]")];
    clustering.given = [...clustering.names];
    recallNames(clustering);
    clustering.slots.flatMap((slot) => [...slot.querySelectorAll(".card")]).forEach(wireCard);
  }
  for (const button of document.querySelectorAll(".save-plan")) button.onclick = savePlan;
  const switches = [...document.querySelectorAll("button[data-k]")];
  for (const button of switches) {
    button.onclick = () => {
      // The cards above may grow or shrink, and must not push the button from under the pointer.
      const before = button.getBoundingClientRect().top;
      update({ clustering: levelOf(button.dataset.k) });
      scrollBy(0, button.getBoundingClientRect().top - before);
    };
  }
  watch(["clustering"], () => {
    const { k, slots, names } = state.clustering;
    for (const slot of slots) {
      const shown = document.querySelector(`[data-slot="${slot.dataset.slot}"]`);
      if (shown !== slot) shown.replaceWith(slot);
    }
    for (const place of document.querySelectorAll("[data-name]")) place.textContent = place.title = names[place.dataset.name];
    for (const place of document.querySelectorAll("[data-level]")) {
      place.textContent = place.title = levelOf(place.dataset.level).names[place.dataset.code];
    }
    for (const button of switches) button.ariaPressed = Number(button.dataset.k) === k;
  });
}

function wireCard(card) {
  const code = Number(card.dataset.cluster);
  card.querySelector(".rename").onclick = () => rename(card, code);
  card.querySelector(".show").onclick = () => {
    selectCluster(code);
    byId("explorer").scrollIntoView();
    byId("stage").focus({ preventScroll: true });
  };
}

/** Enter or leaving the field keeps the name, Escape drops it, and an empty one brings back nube's. */
function rename(card, code) {
  const [{ clustering }, title] = [state, card.querySelector("h3")];
  const field = element("input", {
    value: clustering.names[code],
    maxLength: Math.max(LONGEST_NAME, clustering.names[code].length),
    ariaLabel: `Name of cluster ${code + 1}`,
    onkeydown(event) {
      if (event.isComposing || !["Enter", "Escape"].includes(event.key)) return;
      if (event.key === "Escape") field.value = clustering.names[code];
      event.preventDefault();
      card.querySelector(".rename").focus();
    },
    onblur() {
      field.onblur = null;
      const name = field.value.trim() || clustering.given[code];
      const isTaken = clustering.names.some((other, j) => j !== code && other === name);
      clustering.names[code] = isTaken ? `${name} ${code + 1}` : name;
      field.replaceWith(title);
      rememberNames(clustering);
      update({ clustering: state.clustering });
    },
  });
  title.replaceWith(field);
  field.focus();
  field.select();
}

/** The same for two reports only if they put every row in the same cluster, under the same name. */
function storageKey({ codes, given }) {
  let hash = 0;
  for (const code of codes) hash = (Math.imul(hash, 31) + code) | 0;
  for (const letter of document.title + given) hash = (Math.imul(hash, 31) + letter.codePointAt(0)) | 0;
  return `nube cluster names ${hash}`;
}

// A notebook's frame has no storage, and there the names last only as long as the page.
function rememberNames(clustering) {
  try {
    localStorage.setItem(storageKey(clustering), JSON.stringify(clustering.names));
  } catch {}
}

function recallNames(clustering) {
  try {
    const names = JSON.parse(localStorage.getItem(storageKey(clustering)));
    if (names?.length === clustering.k) clustering.names = names.map(String);
  } catch {}
}
