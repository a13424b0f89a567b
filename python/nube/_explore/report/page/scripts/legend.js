"use strict";

// The legend. A group's entry counts its selected rows, and selects the group.

function startLegend() {
  watch(["colouring"], () => byId("legend").replaceChildren(...(state.colouring.titles ? groupEntries() : rampEntries())));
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
    const origin = state.column ? `${abridged(state.column.name)}: ${titles[i]}` : `cluster ${i + 1} of ${marks.length}`;
    const onclick = () => (state.selection?.origin === origin ? update({ selection: null }) : select((row) => markOfRow[row] === i, origin));
    const entry = element("button", { onclick }, markOf(mark), `${titles[i]} `, note("", "span"));
    Object.assign(entry.dataset, { mark: i, size: whole(sizes[i]) });
    return [entry];
  });
}

function rampEntries() {
  const [{ numbers }, [low, high]] = [state.column, state.colouring.span];
  const written = (value) => (Number.isInteger(value) && Math.abs(value) < 1e15 ? String(value) : quantity(value, high - low));
  const hasGaps = markCounts(data.everyRow).at(-1) > 0;
  return [
    element("span", {}, `${low > numbers[0] ? "≤ " : ""}${written(low)}`),
    element("span", { className: "ramp", style: `background: linear-gradient(90deg, ${data.ramp})` }),
    element("span", {}, `${high < numbers.at(-1) ? "≥ " : ""}${written(high)}`),
    ...(hasGaps ? [element("span", { style: "margin-left: 12px" }, markOf(GAP), MISSING)] : []),
  ];
}
