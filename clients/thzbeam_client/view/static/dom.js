// Building elements. Text only ever goes in as text, never as markup.

export const byId = (id) => document.getElementById(id);

function build(node, attributes, children) {
  set(node, attributes).append(...children);
  return node;
}

export function set(node, attributes) {
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  return node;
}

export const html = (tag, attributes = {}, ...children) =>
  build(document.createElement(tag), attributes, children);

export const svg = (tag, attributes = {}, ...children) =>
  build(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

export const clamp = (value, low, high) => Math.min(Math.max(value, low), high);

export function fixed(value, digits = 1) {
  if (value === null || value === undefined) return "–";
  return (Number(value.toFixed(digits)) + 0).toFixed(digits).replace("-", "−");
}

export const signed = (value, digits = 1) =>
  (Number(value.toFixed(digits)) > 0 ? "+" : "") + fixed(value, digits);

export const percent = (share, digits = 0) => (share === null ? "–" : `${fixed(100 * share, digits)}%`);

/** A chance, never rounded to a certainty. */
export const chance = (share) => (share > 0.99 ? ">99%" : share !== null && share < 0.01 ? "<1%" : percent(share));

export const count = (value, noun) => `${value.toLocaleString("en")} ${noun}${value === 1 ? "" : "s"}`;

/** Offer `[value, text]` choices, with `wanted` selected if it is among them, else the first. */
export function offer(select, choices, wanted) {
  select.replaceChildren(...choices.map(([value, text]) => html("option", { value }, text)));
  if (choices.some(([value]) => String(value) === String(wanted))) select.value = wanted;
}

export function fillTable(table, header, rows, chosenRow = -1) {
  const line = (cells, row) =>
    html("tr", row === chosenRow ? { class: "chosen" } : {}, ...cells.map((cell) => html("td", {}, cell)));
  table.replaceChildren(
    html("thead", {}, html("tr", {}, ...header.map((name) => html("th", { scope: "col" }, name)))),
    html("tbody", {}, ...rows.map(line)),
  );
}

/** Headline figures, from `[name, value, note, mood]` rows. */
export function fillTiles(list, tiles) {
  list.replaceChildren(...tiles.map(([name, value, note, mood = ""]) =>
    html("div", {}, html("dt", {}, name), html("dd", { class: mood }, value, html("small", {}, note)))));
}

/** A legend, from `[name, shape]` rows whose shapes fit 18 by 14 pixels. */
export function fillLegend(list, entries) {
  list.replaceChildren(...entries.map(([name, shape]) =>
    html("li", {}, svg("svg", { width: 18, height: 14, "aria-hidden": true }, shape), name)));
}
