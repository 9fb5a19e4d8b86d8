"use strict";
// Text is only ever read and written through textContent, so markup in a post stays text.
const PAGE = 10;
const all = (selector, within = document) => [...within.querySelectorAll(selector)];
const counted = (count) => count.toLocaleString("en");
const fold = (text) =>
  text.replace(/[‘’ʼ`´]/g, "'").replace(/[“”]/g, '"').normalize("NFKD").replace(/[\u0300-\u036f]/g, "").toLowerCase();

// The offline page and the app each say how a ruling is stored: {has(holder, ruling), toggle(...)}.
let store = null;

function button(label, onClick) {
  const element = document.createElement("button");
  element.type = "button";
  element.textContent = label;
  element.addEventListener("click", onClick);
  return element;
}

function choicesFor({ id, word, finding }) {
  if (word) return { "Mask everywhere": { id: "*", column: "mask", value: word } };
  const action = (value) => ({ id: id ?? finding, column: "action", value });
  if (finding) return { "Mark reviewed": action("reviewed") };
  return { Keep: action("keep"), Drop: action("drop"), Reviewed: action("reviewed") };
}

function addRulingButtons(holder) {
  if (!store) return;
  const group = document.createElement("span");
  group.className = "rule";
  for (const [label, ruling] of Object.entries(choicesFor(holder.dataset))) {
    const element = button(label, () => store.toggle(holder, ruling));
    element.showState = () => element.setAttribute("aria-pressed", store.has(holder, ruling));
    element.showState();
    group.append(element);
  }
  holder.append(group);
}

const showRulings = () => all(".rule button").forEach((element) => element.showState());

// Rows take their columns' styles and their buttons when first shown, which keeps the file small.
function dress(row, headers) {
  if (row.dressed) return;
  row.dressed = true;
  [...(row.cells ?? [])].forEach((cell, index) => {
    cell.className = headers[index].className;
    cell.dataset.label = headers[index].textContent;
  });
  [row, ...row.children].filter((e) => e.dataset.id || e.dataset.word).forEach(addRulingButtons);
}

function paginate(holder) {
  const headers = all("th", holder);
  const rows = all("tbody tr, .records > li", holder);
  const texts = rows.map((row) => fold([...row.children].map((c) => c.textContent).join(" ")));
  const search = holder.querySelector("input");
  const firstPage = search || !headers.length ? PAGE : 6 * PAGE;
  const [foot, status] = ["p", "span"].map((tag) => document.createElement(tag));
  let limit = firstPage;
  const more = button("Show more", () => {
    const before = limit;
    const next = show(limit * 4)[before];
    next.tabIndex = -1;
    next.focus(); // the reader goes on from the first new row
  });

  function show(most) {
    limit = most;
    const words = search ? fold(search.value).split(/\s+/).filter(Boolean) : [];
    const matches = rows.filter((_, index) => words.every((word) => texts[index].includes(word)));
    const shown = new Set(matches.slice(0, limit));
    rows.forEach((row) => (row.hidden = !shown.has(row)));
    shown.forEach((row) => dress(row, headers));
    status.textContent = `${counted(shown.size)} of ${counted(matches.length)} ${words.length ? "matches" : "rows"} `;
    more.hidden = matches.length <= limit;
    foot.hidden = more.hidden && !words.length;
    return matches;
  }

  foot.className = "quiet";
  status.setAttribute("aria-live", "polite");
  foot.append(status, more);
  holder.append(foot);
  search?.addEventListener("input", () => show(firstPage));
  // On paper a table is whole, and a list of records is what the screen shows.
  holder.showWhole = () => headers.length && !holder.querySelector("[data-id]") && show(rows.length);
  show(firstPage);
}

// A table too wide for its place becomes a stack of cards, so that no column is out of sight.
const fitting = new ResizeObserver((entries) => {
  for (const { target, contentRect } of entries) {
    if (target.fitted === contentRect.width) continue;
    target.fitted = contentRect.width;
    requestAnimationFrame(() => {
      target.classList.remove("stacked");
      target.classList.toggle("stacked", target.scrollWidth > target.clientWidth + 1);
    });
  }
});

function goTo(hash) {
  const target = document.getElementById(hash.slice(1));
  target?.closest(".chapter")?.setAttribute("open", "");
  target?.scrollIntoView();
  (target?.querySelector(":scope > summary") ?? target)?.focus({ preventScroll: true });
}

function enhance() {
  all(".list").forEach(paginate);
  all("[data-finding]").forEach(addRulingButtons);
  all(".scroll").forEach((holder) => fitting.observe(holder));
}

document.addEventListener("click", (event) => {
  const hash = event.target.closest("a[href^='#']")?.getAttribute("href");
  if (!hash) return;
  event.preventDefault(); // in a notebook's frame, following the link would leave the page
  goTo(hash);
});

addEventListener("beforeprint", () => {
  const closed = all("main details:not([open])");
  closed.forEach((details) => (details.open = true));
  all(".list").forEach((holder) => holder.showWhole());
  addEventListener("afterprint", () => closed.forEach((d) => (d.open = false)), { once: true });
});
