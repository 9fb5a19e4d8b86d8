
// Every view is a page of its own address. Here it is fetched again and swapped in, without a flash.
const byId = (id) => document.getElementById(id);
const undoKey = `mavuno undo ${location.pathname.split("/")[1]}`;
const undoStack = () => JSON.parse(sessionStorage.getItem(undoKey)) ?? [];
let latest = 0;

function toast(message, tone = "") {
  const element = byId("toast");
  element.textContent = message;
  element.className = tone;
  clearTimeout(toast.timer);
  toast.timer = setTimeout(() => (element.textContent = ""), tone ? 15000 : 3000);
}

async function ask(address, options) {
  const response = await fetch(address, options).catch(() => {
    throw new Error("The app has stopped. Start it again with mavuno review --serve.");
  });
  if (response.ok) return response;
  const problem = await response.json().catch(() => ({}));
  throw new Error(problem.error ?? `The app answered ${response.status}.`);
}

async function post(address, content = {}) {
  const headers = { "Content-Type": "application/json" };
  return (await ask(address, { method: "POST", headers, body: JSON.stringify(content) })).json();
}

async function load(address = location.href, parts = ["bar", "main"]) {
  const mine = ++latest;
  const html = await (await ask(address)).text();
  if (mine !== latest) return;
  const page = new DOMParser().parseFromString(html, "text/html");
  const [focused, scrolled] = [document.activeElement.id, byId("results")?.scrollTop];
  const open = all("main details[open][id]:not([id^=edit])").map((details) => details.id);
  parts.forEach((id) => byId(id).replaceWith(page.getElementById(id)));
  history.replaceState(null, "", address);
  if (parts.includes("main")) {
    open.forEach((id) => byId(id)?.setAttribute("open", ""));
    enhance();
    showSelected(scrolled);
  }
  byId(focused)?.focus({ preventScroll: true });
  if (document.activeElement === document.body) byId("row")?.focus({ preventScroll: true });
  byId("undo").disabled = !undoStack().length;
}

function showSelected(scrolled) {
  const [list, row] = [byId("results"), document.querySelector(".results [aria-current]")];
  if (!list) return;
  const lowest = row.offsetTop + row.offsetHeight - list.clientHeight;
  list.scrollTop = Math.min(Math.max(scrolled ?? 0, lowest), row.offsetTop);
}

// One thing at a time, so that a quick second key never rules on a row that has not been seen.
function act(work) {
  if (document.body.ariaBusy) return;
  document.body.ariaBusy = "true";
  work()
    .catch((error) => toast(error.message, "stop"))
    .finally(() => (document.body.ariaBusy = null));
}

async function rule(ruling) {
  const { undo } = await post("rule", ruling);
  if (undo) sessionStorage.setItem(undoKey, JSON.stringify([...undoStack(), undo]));
  toast(undo ? "Saved to the overrides file" : "That ruling was there already");
}

async function undo() {
  const stack = undoStack();
  const { undone } = await post("undo", { undo: stack.pop() });
  sessionStorage.setItem(undoKey, JSON.stringify(stack));
  toast(undone ? "Undone" : "That ruling has been changed since, so it stays");
  await load();
}

async function rerun() {
  byId("rerun").textContent = "Running…";
  try {
    await post("rerun");
    location.assign("./");
  } finally {
    byId("rerun").textContent = "Rerun";
  }
}

store = {
  has: ({ dataset }, { column, value }) => (column === "mask" ? "masked" in dataset : dataset.action === value),
  toggle: (holder, ruling) =>
    act(async () => {
      const had = store.has(holder, ruling);
      await rule({ ...ruling, withdrawn: had });
      if (holder.dataset.finding) return load();
      if (ruling.column === "mask") holder.toggleAttribute("data-masked", !had);
      else holder.dataset.action = had ? "" : ruling.value;
      showRulings();
      await load(location.href, ["bar"]);
    }),
};

function filter() {
  const query = new URLSearchParams(location.search);
  query.delete("at");
  for (const [name, value] of new FormData(byId("filters"))) value ? query.set(name, value) : query.delete(name);
  load(`rows?${query}`).catch((error) => toast(error.message, "stop"));
}

document.addEventListener("submit", (event) => {
  const form = event.target;
  if (form.method === "dialog") return;
  event.preventDefault();
  if (form.id === "filters") return byId("row")?.focus({ preventScroll: true });
  const bulk = form.closest("#bulk");
  const target = bulk
    ? { query: Object.fromEntries(new URLSearchParams(location.search)), count: +bulk.dataset.count }
    : { id: byId("row").dataset.row };
  const typed = Object.fromEntries(new FormData(form, event.submitter));
  bulk?.close();
  act(async () => {
    await rule({ column: form.dataset.rule, ...target, ...typed });
    await load();
  });
});

document.addEventListener("input", ({ target }) => {
  if (target.form?.id === "filters") {
    clearTimeout(filter.timer);
    filter.timer = setTimeout(filter, target.id === "q" ? 200 : 0);
  } else if (target.name === "column") target.form.elements.value.setAttribute("list", `choices-${target.value}`);
});

document.addEventListener("click", (event) => {
  const link = event.target.closest("a[data-swap]");
  if (link && !event.metaKey && !event.ctrlKey) {
    event.preventDefault();
    act(async () => {
      await load(link.href);
      if (link.closest(".results")) byId("row").scrollIntoView({ block: "nearest" });
    });
  }
  const actions = { undo: () => act(undo), rerun: () => act(rerun), "rule-all": () => byId("bulk").showModal() };
  actions[event.target.id]?.();
});

document.addEventListener("keydown", (event) => {
  const typing = event.target.closest("input, textarea, select, dialog");
  if (typing && event.key === "Escape") return byId("row")?.focus({ preventScroll: true });
  if (typing || event.metaKey || event.ctrlKey || event.altKey) return;
  const target = all("[data-key]").find((e) => e.dataset.key.toLowerCase() === event.key.toLowerCase());
  if (!target || (event.repeat && target.matches("button"))) return;
  event.preventDefault();
  if (target.matches("input")) return target.focus();
  target.click();
  if (target.matches("summary")) target.parentElement.querySelector("input, textarea").focus();
});

// Selecting a word in either text offers it for masking.
document.addEventListener("pointerup", ({ target }) => {
  const word = getSelection().toString().trim();
  if (!word || word.length > 60 || !target.closest(".texts")) return;
  byId("edit-word").open = true;
  byId("word").value = word;
});

byId("undo").disabled = !undoStack().length;
enhance();
showSelected();
goTo(location.hash);
