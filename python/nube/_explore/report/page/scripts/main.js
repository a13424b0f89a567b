"use strict";

const PAPER_WIDTH = 680;

let map;

/** Opens what is folded away, and notes how far each wide table must shrink. */
function startPrinting() {
  let opened = [];
  addEventListener("beforeprint", () => {
    opened = [...document.querySelectorAll("[data-slot] > details:not([open]), #explanation details:not([open])")];
    for (const details of opened) details.open = true;
    for (const table of document.querySelectorAll("section > .scroll > table, [data-slot] table, .pair table")) {
      table.style.width = "min-content";
      const room = table.closest(".pair") ? 0.45 * PAPER_WIDTH : PAPER_WIDTH;
      table.parentElement.style.setProperty("--fit", Math.min(1, room / table.offsetWidth));
      table.style.width = "";
    }
  });
  addEventListener("afterprint", () => opened.forEach((details) => (details.open = false)));
}

(async () => {
  Bokeh.logger.set_level("warn");
  data = await unpack(byId("page-data").textContent, byId("page-arrays").dataset.block);
  data.everyRow = rowsWhere(() => true);
  Object.assign(state, { clustering: data.clusterings[0], view: data.views[0] });
  startClusters();
  startColouring();
  startLegend();
  startExplanation();
  startSearch();
  startRows();
  startPrinting();
  [map] = await Promise.all([startMap(), startHistogram()]);
  byId("explorer").ariaBusy = false;
})();
