"use strict";
// Draws the grids and the chosen diff from the data that page_data.rs writes. All that the reader has
// chosen is in `state`, which the address mirrors, and `render` makes the page match it.

/** Functions that a section draws at a time. */
const PAGE_ROWS = 200;
/** Rows that stay in view on each side of a change. */
const CONTEXT = 3;

const byId = (id) => document.getElementById(id);
const all = (selector) => [...document.querySelectorAll(selector)];

/** Children that are strings become text, never markup. */
function element(name, properties, ...children) {
  const made = Object.assign(document.createElement(name), properties);
  made.append(...children);
  return made;
}

const data = JSON.parse(byId("data").textContent);
const sections = all(".grids").map((root) => ({ root, rows: [], page: 0 }));
const changes = data.tests.flatMap((test) =>
  test.rows.flatMap(([name, cells]) => {
    const row = { test, name };
    row.changes = cells.map(([column, diff, line, mark, colour, about, tags]) => {
      return { row, column, diff, line, mark, colour, about, tags };
    });
    return row.changes;
  }),
);
const idOf = ({ row, column }) => [row.test.section, row.test.path, row.test.columns[column][2], row.name].join(":");
const nameOf = ({ row, column }) => `${row.name} on ${row.test.columns[column][0]} (${row.test.columns[column][1]})`;

let state = {};
let shown = [];
let chosen;

// The filter

/** Whether a change has `word` in a name or in a changed line. */
function matcher(word) {
  const has = (text) => text.toLowerCase().includes(word);
  const lines = data.lines.map(has);
  const diffs = [];
  const isInDiff = (diff) => (diffs[diff] ??= changedLines(diff).some((line) => lines[line]));
  return (change) => has(change.row.test.path) || has(nameOf(change)) || isInDiff(change.diff);
}

const changedLinesOf = [];
const changedLines = (diff) => (changedLinesOf[diff] ??= data.diffs[diff].match(/(?<=>)\d+|\d+(?=>)/g)?.map(Number) ?? []);

function filter() {
  const words = state.filter.toLowerCase().split(/\s+/).filter(Boolean);
  const tag = data.tags.indexOf(state.tag);
  shown = tag < 0 ? changes : changes.filter((change) => change.tags.includes(tag));
  for (const word of words) shown = shown.filter(matcher(word));
  for (const change of changes) change.isShown = false;
  for (const section of sections) Object.assign(section, { rows: [], page: 0 });
  for (const change of shown) {
    change.isShown = true;
    const { rows } = sections[change.row.test.section];
    if (rows.at(-1) !== change.row) rows.push(change.row);
  }
  sections.forEach(drawSection);
  for (const item of all(".item")) item.hidden = !words.every((word) => item.textContent.toLowerCase().includes(word));
  for (const table of all(".ranking")) table.hidden = shown !== changes;
  for (const button of all(".tag")) button.ariaPressed = Number(button.dataset.tag) === tag;
  byId("shown").textContent = shown === changes ? "" : `${shown.length} of ${changes.length} changes`;
}

// The grids

function drawSection(section) {
  const start = section.page * PAGE_ROWS;
  const rows = section.rows.slice(start, start + PAGE_ROWS);
  const grids = [...Map.groupBy(rows, (row) => row.test)].map(([test, rows]) => drawGrid(test, rows));
  const turn = (label, by, disabled) => {
    const onclick = () => {
      section.page += by;
      drawSection(section);
      section.root.scrollIntoView();
    };
    return element("button", { onclick, disabled }, label);
  };
  const end = start + rows.length;
  const pager = () =>
    element("p", { className: "pager", hidden: section.rows.length <= PAGE_ROWS },
      turn("Earlier", -1, start === 0), `Functions ${start + 1} to ${end} of ${section.rows.length}`,
      turn("Later", 1, end === section.rows.length));
  section.root.replaceChildren(pager(), ...grids, pager());
}

function drawGrid(test, rows) {
  const headings = test.columns.map(([target, prefix, line]) =>
    element("th", { scope: "col", title: `The RUN line at line ${line}` }, target, element("small", {}, prefix)));
  const drawRow = (row) => {
    const cells = test.columns.map(([, , , blank, isBroken]) => element("td", { className: isBroken ? "broken" : "" }, blank));
    for (const change of row.changes) cells[change.column].replaceChildren(drawCell(change));
    return element("tr", {}, element("th", { scope: "row" }, row.name), ...cells);
  };
  return element("article", { className: "grid" },
    element("h3", {}, element("span", { className: "path" }, test.path), " ", element("small", {}, test.about)),
    element("table", {},
      element("thead", {}, element("tr", {}, element("th"), ...headings)),
      element("tbody", {}, ...rows.map(drawRow))));
}

function drawCell(change) {
  const className = `cell ${change.colour} ${change === chosen ? "chosen" : ""}`;
  const onclick = () => go({ change: idOf(change) });
  change.button = element("button", { className, onclick, title: change.about, disabled: !change.isShown }, change.mark);
  return change.button;
}

// The diff

function rowsOf(diff) {
  return data.diffs[diff].split(" ").filter(Boolean).map((text) => {
    const numbers = text.replace("!", "").split(">");
    const [old, now] = [numbers[0], numbers.at(-1)].map((number) => data.lines[number]);
    return { old, now, isChanged: numbers.length > 1, isEdited: text.endsWith("!") };
  });
}

/** The pieces of `line`, with the words marked that `other` lacks in that place. */
function marked(line, other) {
  const [own, others] = [line, other].map((text) => text.split(/([ ,()]+)/));
  const isKept = own.length === others.length ? (word, at) => others[at] === word : (word) => others.includes(word);
  return own.map((word, at) => (at % 2 || isKept(word, at) ? word : element("mark", {}, word)));
}

function drawDiffRow(row, hasEdits) {
  const side = (className, line, other) => {
    if (line === undefined) return element("td", { className: "absent" });
    return element("td", { className }, ...(other === undefined ? [line] : marked(line, other)));
  };
  const classes = { changed: row.isChanged, edited: row.isEdited, noise: hasEdits && row.isChanged && !row.isEdited };
  const className = Object.keys(classes).filter((name) => classes[name]).join(" ");
  return element("tr", { className }, side("old", row.old, row.now), side("new", row.now, row.old));
}

/** Where there are edits, rows that are only renamed or moved fold away with the unchanged ones. */
function drawDiff(change) {
  const rows = rowsOf(change.diff);
  const hasEdits = rows.some((row) => row.isEdited);
  const matters = (row) => (hasEdits ? row.isEdited : row.isChanged);
  const isInView = (at) => state.expanded || rows.slice(Math.max(0, at - CONTEXT), at + CONTEXT + 1).some(matters);
  const body = element("tbody");
  for (let at = 0; at < rows.length; ) {
    let end = at;
    while (end < rows.length && !isInView(end)) end += 1;
    const run = rows.slice(at, Math.max(end, at + 1));
    const draw = () => run.map((row) => drawDiffRow(row, hasEdits));
    const label = `${run.length} lines ${run.some((row) => row.isChanged) ? "unchanged, renamed or moved" : "unchanged"}`;
    const onclick = (event) => {
      event.target.closest("tr").replaceWith(...draw());
      byId("diff").focus({ preventScroll: true });
    };
    const fold = () => element("tr", { className: "folded" }, element("td", { colSpan: 2 }, element("button", { onclick }, label)));
    body.append(run.length > 1 ? fold() : draw()[0]);
    at += run.length;
  }
  const table = element("table", { className: "diff" }, body);
  // A selection stays on the side where it starts.
  table.onmousedown = (event) => (table.dataset.side = event.target.closest("td")?.className ?? "");
  const tags = element("p", { className: "faint" }, change.tags.map((tag) => data.tags[tag]).join(" · "));
  byId("diff").replaceChildren(tags, table);
  byId("diff").scrollTop = 0;
}

function choose(change) {
  chosen?.button?.classList.remove("chosen");
  chosen = change;
  byId("pane").hidden = !change;
  document.body.classList.toggle("full", Boolean(change && state.full));
  byId("full").ariaPressed = Boolean(state.full);
  byId("expand").ariaPressed = Boolean(state.expanded);
  if (!change) return;
  const section = sections[change.row.test.section];
  const page = Math.floor(section.rows.indexOf(change.row) / PAGE_ROWS);
  if (page !== section.page) drawSection(Object.assign(section, { page }));
  change.button.classList.add("chosen");
  if (!state.full) change.button.scrollIntoView({ block: "nearest" });
  byId("name").textContent = nameOf(change);
  byId("about").textContent = `${change.about} · ${change.row.test.path}:${change.line}`;
  byId("position").textContent = `${shown.indexOf(change) + 1} of ${shown.length}`;
  drawDiff(change);
  if (document.activeElement !== byId("filter")) byId("diff").focus({ preventScroll: true });
}

// The state and the address

function render(next) {
  const isFiltered = next.filter !== state.filter || next.tag !== state.tag;
  state = next;
  byId("filter").value = state.filter;
  if (isFiltered) filter();
  choose(shown.find((change) => state.change.endsWith(change.row.name) && idOf(change) === state.change));
}

function readAddress() {
  const given = Object.fromEntries(new URLSearchParams(location.hash.slice(1)));
  render({ change: "", filter: "", tag: "", full: "", expanded: "", ...given });
}

/** Typing in the filter and changing the view leave no trail for the Back button. */
function go(changed) {
  render({ ...state, ...changed });
  const address = `#${new URLSearchParams(Object.entries(state).filter(([, value]) => value))}`;
  const isStep = "change" in changed || "tag" in changed;
  history[isStep ? "pushState" : "replaceState"](null, "", address);
}

function step(by) {
  const next = shown[shown.indexOf(chosen) + by];
  if (next) go({ change: idOf(next) });
}

const toggle = (name) => go({ [name]: state[name] ? "" : "1" });
const actions = {
  previous: () => step(-1),
  next: () => step(1),
  expand: () => toggle("expanded"),
  full: () => toggle("full"),
  close: () => go({ change: "", full: "" }),
};
const keys = { k: actions.previous, j: actions.next, x: actions.expand, f: actions.full, Escape: actions.close };
keys["/"] = () => byId("filter").focus();

function leaveFilter() {
  byId("filter").blur();
  if (chosen) byId("diff").focus();
  else step(1);
}

for (const [id, action] of Object.entries(actions)) byId(id).onclick = action;
for (const button of all(".link")) button.onclick = () => go({ change: button.dataset.change });
for (const button of all(".tag")) {
  const tag = data.tags[button.dataset.tag];
  button.onclick = () => go({ tag: state.tag === tag ? "" : tag });
}
byId("filter").oninput = (event) => go({ filter: event.target.value });
byId("keys").hidden = changes.length === 0;
document.onkeydown = (event) => {
  const action = event.target === byId("filter") ? { Enter: leaveFilter }[event.key] : keys[event.key];
  if (!action || event.ctrlKey || event.metaKey || event.altKey) return;
  event.preventDefault();
  action();
};
window.onpopstate = readAddress;
readAddress();
