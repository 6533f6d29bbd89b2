// Pages through the table of all rows. `lines.rs` describes the data.
"use strict";

const PAGE = 25;
const byId = (id) => document.getElementById(id);

/** One array per column, from lines that give only what differs from the line above. */
function decode({ columns, lines }) {
  const cells = columns.map(() => new Array(lines.length));
  const current = columns.map(() => null);
  lines.forEach((line, row) => {
    for (let i = 0; i < line.length; i += 2) current[line[i]] = line[i + 1];
    for (let i = 0; i < current.length; i++) cells[i][row] = current[i];
  });
  return columns.map((name, i) => ({ name, cells: cells[i] }));
}

const data = JSON.parse(byId("lines").textContent);
const columns = decode(data);
const [links, older] = columns.splice(-2);
const named = (name) => columns.find((column) => column.name === name);
const [statuses, gates] = [named("status"), named("gate")];
// Times follow the metrics, and long text goes last, where it pushes no number out of view.
const lateness = ({ name }) => (/^(gate|message)$/.test(name) ? 2 : /_ms$|^peak_memory_bytes$/.test(name) ? 1 : 0);
columns.sort((a, b) => lateness(a) - lateness(b));
const isNumber = (cell) => typeof cell === "number" || Array.isArray(cell);
const spell = (cell) => (Object.is(cell, -0) ? "-0" : String(cell ?? ""));

for (const column of columns) {
  const { name, cells } = column;
  const isDetail = /^(protocol|challenger|dataset)\.|^(seed|run|commit|optimized)$/.test(name);
  const isIdle = /^(protocol|repeat)$/.test(name) && cells.every((cell) => cell === cells[0]);
  column.isEmpty = cells.every((cell) => cell === null);
  column.isMinor = isDetail || isIdle;
  column.isNumeric = cells.some(isNumber);
}
if (named("optimized")?.cells.includes("false")) {
  byId("bound").append("Some or all timings are from an unoptimised build. ");
}
if (data.total > data.lines.length) {
  byId("bound").append(`This page holds only ${data.lines.length} of the ${data.total} rows. `);
}

const urgency = (row) =>
  /^(passed|skipped|not_run)$/.test(statuses.cells[row]) ? (gates.cells[row] ? 1 : 2) : 0;
const view = { order: sorted(data.lines.map((_, row) => urgency(row)), 1), rows: [], start: 0 };

/** All rows by their keys. Those without a key come last, whichever way the order runs. */
function sorted(keys, sign) {
  const rows = Array.from(keys.keys());
  const hasKey = (row) => keys[row] !== null && !Number.isNaN(keys[row]);
  const compare = (a, b) => sign * ((keys[a] > keys[b]) - (keys[a] < keys[b]));
  return rows.filter(hasKey).sort(compare).concat(rows.filter((row) => !hasKey(row)));
}

function sortKeys({ cells, isNumeric }) {
  if (isNumeric) {
    const special = ([text]) => Number(text.replace("inf", "Infinity"));
    return cells.map((cell) => (Array.isArray(cell) ? special(cell) : isNumber(cell) ? cell : null));
  }
  const texts = [...new Set(cells)].filter((cell) => cell !== null);
  texts.sort(new Intl.Collator("en", { numeric: true }).compare);
  const places = new Map(texts.map((text, place) => [text, place]));
  return cells.map((cell) => places.get(cell) ?? null);
}

function sortBy(column) {
  view.sign = view.column === column ? -view.sign : 1;
  view.column = column;
  view.order = sorted(sortKeys(column), view.sign);
  filter();
  byId("table").querySelector("[aria-sort] button").focus();
}

/** Keeps the rows that hold every word. A test name counts as the words between its `::`. */
function filter() {
  const words = byId("filter").value.toLowerCase().split(/\s+|::/).filter(Boolean);
  const status = byId("status").value;
  if (words.length > 0) {
    const searched = columns.filter((column) => !column.isEmpty && !column.isNumeric);
    const repeat = (row) => ` repeat=${named("repeat")?.cells[row]}`;
    const text = (row) => searched.map(({ cells }) => cells[row]).join(" ") + repeat(row);
    view.texts ??= data.lines.map((_, row) => text(row).toLowerCase());
  }
  const holdsWords = (row) => words.every((word) => view.texts[row].includes(word));
  view.rows = view.order.filter((row) => (!status || statuses.cells[row] === status) && holdsWords(row));
  turnTo(0);
}

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

function brief(number) {
  const size = Math.abs(number);
  if (Number.isInteger(number) && size < 2 ** 53) return spell(number);
  if (size < 1e-3 || size >= 1e7) return number.toExponential(3);
  return size >= 1000 ? number.toFixed(0) : number.toPrecision(4);
}

function heading(column) {
  const button = element("button", { type: "button", onclick: () => sortBy(column) }, column.name);
  const made = element("th", { className: column.isNumeric ? "number" : "" }, button);
  if (view.column === column) made.ariaSort = view.sign > 0 ? "ascending" : "descending";
  return made;
}

function cell(column, row) {
  const value = column.cells[row];
  if (column === statuses) {
    const mark = (kind, text) => element("span", { className: `status ${kind}` }, text);
    const age = older.cells[row] ? [" ", mark("older", "older build")] : [];
    return element("td", {}, mark(value, value), ...age);
  }
  const text = typeof value === "number" ? brief(value) : spell(value);
  return element("td", { className: column.isNumeric ? "number" : "", title: spell(value) }, text);
}

function linksCell(row) {
  const made = element("td", {});
  const pairs = links.cells[row] ?? [];
  for (let i = 0; i < pairs.length; i += 2) made.append(element("a", { href: pairs[i + 1] }, pairs[i]));
  return made;
}

function turnTo(start) {
  view.start = start;
  const rows = view.rows.slice(start, start + PAGE);
  const isShown = (column) => !column.isEmpty && (byId("every-column").checked || !column.isMinor);
  const shown = columns.filter(isShown);
  const hasLinks = links.cells.some(Boolean);
  // The links follow the status, where they stay in view however wide the table is.
  const line = (make, makeLinks) =>
    element("tr", {}, ...shown.flatMap((c) => (c === statuses && hasLinks ? [make(c), makeLinks()] : make(c))));
  const table = byId("table");
  table.tHead.replaceChildren(line(heading, () => element("th", {}, "files")));
  table.tBodies[0].replaceChildren(...rows.map((row) => line((c) => cell(c, row), () => linksCell(row))));
  const [first, last, all] = [start + 1, start + rows.length, view.rows.length].map((n) => n.toLocaleString("en"));
  byId("shown").textContent = rows.length > 0 ? `${first} to ${last} of ${all}` : "no rows";
  byId("previous").disabled = start === 0;
  byId("next").disabled = start + PAGE >= view.rows.length;
}

byId("filter").oninput = byId("status").onchange = filter;
byId("every-column").onchange = () => turnTo(view.start);
byId("previous").onclick = () => turnTo(view.start - PAGE);
byId("next").onclick = () => turnTo(view.start + PAGE);
byId("theme").onclick = () => {
  const { style } = document.documentElement;
  const preferred = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  style.colorScheme = (style.colorScheme || preferred) === "dark" ? "light" : "dark";
};
filter();
