
"use strict";
// Text is only ever read and written through textContent, so markup in a post stays text.
const PAGE = 10;
const tray = document.getElementById("rulings");
const rulings = new Map();

function button(label, onClick) {
  const element = document.createElement("button");
  element.type = "button";
  element.textContent = label;
  element.addEventListener("click", onClick);
  return element;
}

// The apostrophe keeps a spreadsheet from rounding an id or running it as a formula.
function csvCell(id) {
  const text = /^[A-Za-z]/.test(id) ? id : `'${id}`;
  return /[",;\t\n\r]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text;
}

function rule(id, action) {
  if (rulings.get(id) === action) rulings.delete(id);
  else rulings.set(id, action);
  const lines = [...rulings].map(([id, action]) => `${csvCell(id)},${action}`);
  tray.querySelector("textarea").value = ["id,action", ...lines].join("\n");
  tray.hidden = rulings.size === 0;
  document.querySelectorAll(".rule button").forEach(showRuling);
}

function showRuling(element) {
  element.setAttribute("aria-pressed", rulings.get(element.dataset.id) === element.textContent);
}

function addRulingButtons(cell) {
  const id = cell.textContent;
  const pair = document.createElement("span");
  pair.className = "rule";
  for (const action of ["keep", "drop"]) {
    const element = button(action, () => rule(id, action));
    element.dataset.id = id;
    showRuling(element);
    pair.append(element);
  }
  cell.append(pair);
}

// Rows take their columns' styles when first shown, which keeps the file small.
function dress(row, headers) {
  if (row.dataset.dressed) return;
  row.dataset.dressed = "yes";
  [...row.cells].forEach((cell, index) => {
    cell.className = headers[index].className;
    cell.dataset.label = headers[index].textContent;
    if (tray && cell.className === "id") addRulingButtons(cell);
  });
}

function paginate(holder) {
  const headers = holder.querySelectorAll("th");
  const rows = [...holder.querySelectorAll("tbody tr")];
  const texts = rows.map((row) => [...row.cells].map((c) => c.textContent).join(" ").toLowerCase());
  const search = holder.querySelector("input");
  const status = document.createElement("p");
  const firstPage = search ? PAGE : 6 * PAGE;
  let limit = firstPage;
  const more = button("Show more", () => show(limit * 4));

  function show(most) {
    limit = most;
    const words = search ? search.value.toLowerCase().split(/\s+/).filter(Boolean) : [];
    let matches = 0;
    rows.forEach((row, index) => {
      const match = words.every((word) => texts[index].includes(word));
      row.hidden = !match || ++matches > limit;
      if (!row.hidden) dress(row, headers);
    });
    const shown = Math.min(matches, limit).toLocaleString("en");
    const count = `${shown} of ${matches.toLocaleString("en")} ${words.length ? "matches" : "rows"} `;
    status.replaceChildren(count, ...(matches > limit ? [more] : []));
    status.hidden = matches <= limit && !words.length;
  }

  status.className = "status";
  status.setAttribute("aria-live", "polite");
  holder.append(status);
  search?.addEventListener("input", () => show(firstPage));
  show(firstPage);
}

function unfold(hash) {
  document.getElementById(hash.slice(1))?.closest(".chapter")?.setAttribute("open", "");
}

document.querySelectorAll(".table").forEach(paginate);
document.querySelectorAll("a").forEach((a) => a.addEventListener("click", () => unfold(a.hash)));
unfold(location.hash);
tray?.querySelector("textarea").addEventListener("focus", (event) => event.target.select());
