
// The page hands back the overrides file, as its run found it, with the new rulings.
const tray = document.getElementById("rulings");

function offlineStore({ separator, columns, lines }) {
  const storeKey = `mavuno rulings ${location.pathname} ${tray.dataset.store}`;
  const linesOf = Map.groupBy(lines, (line) => line.id);
  const wordsIn = (cell) => cell.split(";").map((word) => word.trim()).filter(Boolean);
  const keyOf = ({ id, column, value }) => JSON.stringify([id, column === "mask" ? value : null]);

  function onFile({ id, column, value }) {
    const cells = (linesOf.get(id) ?? []).map((line) => line.cells[columns[column]].trim());
    if (column === "mask") return cells.flatMap(wordsIn).includes(value) ? value : "";
    return cells.find(Boolean)?.toLowerCase() ?? "";
  }

  // Once the file has changed on a point, the file is right and the remembered choice goes.
  const pending = new Map(remembered().filter(([, choice]) => choice.before === onFile(choice)));

  function remembered() {
    try {
      return JSON.parse(localStorage.getItem(storeKey)) ?? [];
    } catch {
      return []; // a notebook's frame has no storage
    }
  }

  function update() {
    try {
      localStorage.setItem(storeKey, JSON.stringify([...pending]));
    } catch {}
    const count = `${counted(pending.size)} new ${pending.size === 1 ? "ruling" : "rulings"}`;
    tray.querySelector("p").textContent = `${count}. Save the download as ${tray.dataset.place}, and run again.`;
    tray.hidden = !pending.size;
    showRulings();
  }

  const guarded = (text) => (/^'*[=+\-@]/.test(text) ? `'${text}` : text);
  const quoted = (cell) => (/[",;|\t\n\r]/.test(cell) ? `"${cell.replaceAll('"', '""')}"` : cell);

  function file() {
    const draft = structuredClone(lines);
    for (const { id, column, value } of pending.values()) {
      const at = columns[column];
      const own = column === "mask" ? [] : draft.filter((line) => line.id === id);
      if (!own.length) {
        const cells = Array(columns.width).fill("");
        // The apostrophe keeps a spreadsheet from rounding an id.
        cells[columns.id] = /^\d/.test(id) ? `'${id}` : guarded(id);
        own.push({ id, cells });
        draft.push(own[0]);
      }
      own.forEach((line, index) => (line.cells[at] = !index || line.cells[at].trim() ? guarded(value) : ""));
    }
    return "\ufeff" + draft.map((line) => line.cells.map(quoted).join(separator) + "\n").join("");
  }

  document.getElementById("download").addEventListener("click", () => {
    const link = document.createElement("a");
    link.href = URL.createObjectURL(new Blob([file()], { type: "text/csv" }));
    link.download = tray.dataset.file;
    link.click();
  });
  document.getElementById("discard").addEventListener("click", () => {
    pending.clear();
    update();
  });
  addEventListener("storage", () => {
    pending.clear();
    remembered().forEach(([key, choice]) => pending.set(key, choice)); // another tab has ruled
    update();
  });

  const has = (_, ruling) => (pending.get(keyOf(ruling))?.value ?? onFile(ruling)) === ruling.value;

  function toggle(holder, ruling) {
    const before = onFile(ruling);
    if (has(holder, ruling) || before === ruling.value) pending.delete(keyOf(ruling));
    else pending.set(keyOf(ruling), { ...ruling, before });
    update();
  }

  update();
  return { has, toggle };
}

const draft = tray && (JSON.parse(tray.dataset.draft) ?? window.privateDraft);
if (draft) store = offlineStore(draft);
if (location.protocol === "about:") all("a.csv").forEach((link) => link.remove()); // in a notebook
enhance();
goTo(location.hash);
