"use strict";
const byId = (id) => document.getElementById(id);
const all = (selector, root = document) => [...root.querySelectorAll(selector)];

const changes = all(".cell").map((button) => {
  const row = button.closest("tr");
  const grid = row.closest(".grid");
  const column = row.closest("table").tHead.rows[0].cells[button.parentElement.cellIndex];
  return {
    button,
    row,
    name: `${row.cells[0].textContent} on ${column.dataset.name}`,
    path: grid.querySelector(".path").textContent,
    diff: byId(`diff${button.dataset.diff}`).content,
  };
});
let shown = changes;
let chosen = null;
let group = null;

function choose(change) {
  chosen?.button.classList.remove("chosen");
  chosen = change;
  byId("pane").hidden = !change;
  if (!change) return;
  const { button } = change;
  button.classList.add("chosen");
  byId("name").textContent = change.name;
  byId("about").textContent = `${button.title} · ${change.path}:${button.dataset.line}`;
  byId("diff").replaceChildren(change.diff.cloneNode(true));
  byId("diff").scrollTop = 0;
  button.scrollIntoView({ block: "nearest" });
}

function step(by) {
  const next = shown[shown.indexOf(chosen) + by];
  if (next) choose(next);
}

// What the filter searches: the names, and the changed lines but not their context.
function searchText(change) {
  const lines = () => all(".old, .new", change.diff).map((line) => line.textContent);
  return (change.text ??= [change.name, change.path, ...lines()].join("\n").toLowerCase());
}

function filter() {
  const words = byId("filter").value.toLowerCase().split(/\s+/).filter(Boolean);
  const inGroup = (change) => !group || change.button.dataset.group === group;
  shown = changes.filter((c) => inGroup(c) && words.every((word) => searchText(c).includes(word)));
  const buttons = new Set(shown.map((change) => change.button));
  const rows = new Set(shown.map((change) => change.row));
  for (const { button, row } of changes) {
    button.classList.toggle("filtered", !buttons.has(button));
    row.hidden = !rows.has(row);
  }
  for (const grid of all(".grid")) grid.hidden = !grid.querySelector("tbody tr:not([hidden])");
  for (const item of all(".item")) {
    item.hidden = !words.every((word) => item.textContent.toLowerCase().includes(word));
  }
  for (const button of all(".group")) button.ariaPressed = button.dataset.group === group;
  byId("shown").textContent = shown.length < changes.length ? `${shown.length} of ${changes.length} changes` : "";
  if (!shown.includes(chosen)) choose(shown[0]);
}

for (const change of changes) change.button.onclick = () => choose(change);
for (const button of all(".group")) {
  button.onclick = () => {
    group = group === button.dataset.group ? null : button.dataset.group;
    filter();
  };
}
byId("filter").oninput = filter;
byId("previous").onclick = () => step(-1);
byId("next").onclick = () => step(1);
byId("close").onclick = () => choose(null);

const keys = { j: () => step(1), k: () => step(-1), Escape: () => choose(null), "/": () => byId("filter").focus() };
document.onkeydown = (event) => {
  if (event.target === byId("filter") || event.ctrlKey || event.metaKey || !keys[event.key]) return;
  event.preventDefault();
  keys[event.key]();
};
choose(changes[0]);
