"use strict";

// The legend. A group's entry counts its selected rows, and selects the group.

function startLegend() {
  watch(["colouring"], () => {
    const heading = state.column ? element("b", {}, state.column.short) : "";
    byId("legend").replaceChildren(heading, ...(state.colouring.titles ? groupEntries() : rampEntries()));
  });
  watch(["colouring", "selection"], () => {
    const selected = state.selection && markCounts(state.selection.rows);
    for (const entry of byId("legend").querySelectorAll("button")) {
      const { mark, size } = entry.dataset;
      entry.lastChild.textContent = `(${selected ? `${whole(selected[mark])} of ` : ""}${size})`;
    }
  });
}

function markCounts(rows) {
  const { marks, markOfRow } = state.colouring;
  const counts = new Uint32Array(marks.length);
  for (const row of rows) counts[markOfRow[row]]++;
  return counts;
}

function groupEntries() {
  const [{ marks, markOfRow, titles }, sizes] = [state.colouring, markCounts(data.everyRow)];
  return marks.flatMap((mark, i) => {
    if (!sizes[i]) return [];
    const { column, clustering } = state;
    function onclick() {
      const { groups, group } = state.selection?.source ?? {};
      if (groups === (column ?? clustering) && group === i) update({ selection: null });
      else if (column) select((row) => markOfRow[row] === i, `${column.short}: ${titles[i]}`, { groups: column, group: i });
      else selectCluster(i);
    }
    const title = element("span", { className: "cut" }, `${titles[i]} `);
    const entry = element("button", { onclick, title: titles[i] }, markOf(mark), title, note("", "span"));
    Object.assign(entry.dataset, { mark: i, size: whole(sizes[i]) });
    return [entry];
  });
}

function rampEntries() {
  const [{ scale, places, texts, answers }, [low, high]] = [state.column, state.colouring.span];
  const amount = (value) => (Number.isInteger(value) && Math.abs(value) < 1e15 ? String(value) : quantity(value, high - low));
  const written = (value) => (places ? texts[places.indexOf(value)] : (answers?.[scale.indexOf(value)] ?? amount(value)));
  const hasGaps = markCounts(data.everyRow).at(-1) > 0;
  return [
    element("span", {}, `${low > scale[0] ? "≤ " : ""}${written(low)}`),
    element("span", { className: "ramp", style: `background: linear-gradient(90deg, ${data.ramp})` }),
    element("span", {}, `${high < scale.at(-1) ? "≥ " : ""}${written(high)}`),
    ...(hasGaps ? [element("span", { style: "margin-left: 12px" }, markOf(GAP), data.rules.missing)] : []),
  ];
}
