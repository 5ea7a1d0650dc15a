// What the labelling pages share: labels that outlast a reload, keys and clicks that act once, and saving.

const element = (id) => document.getElementById(id);

// The labels of one task, by item. Where the browser keeps nothing, `stored` is false and leaving asks first.
class Labels {
  constructor(task, onChangeElsewhere) {
    this.key = `nlikit-${task}`;
    this.byItem = {};
    this.stored = true;
    this.unsaved = false;
    this.read();
    addEventListener("storage", () => { this.read(); onChangeElsewhere(); });
    addEventListener("beforeunload", (event) => { if (this.unsaved && !this.stored) event.preventDefault(); });
  }

  read() {
    try {
      if (this.stored) this.byItem = JSON.parse(localStorage.getItem(this.key)) ?? {};
    } catch { this.stored = false; }
  }

  write(byItem) {
    this.byItem = byItem;
    try {
      if (this.stored) localStorage.setItem(this.key, JSON.stringify(byItem));
    } catch { this.stored = false; }
  }

  set(item, label) {
    this.read();  // Another tab may have written since.
    this.write({ ...this.byItem, [item]: label });
    this.unsaved = true;
  }

  erase() {
    this.write({});
    this.unsaved = false;
  }

  download(name, lines, type) {
    const href = URL.createObjectURL(new Blob(lines.map((line) => `${line}\n`), { type }));
    this.unsaved = false;
    Object.assign(document.createElement("a"), { href, download: name }).click();
  }
}

// The second click of a double click would fall on an item that has only just appeared.
function onSingleClick(button, act) {
  button.onclick = (event) => { if (event.detail < 2) act(); };
}

// Each key presses its button once, however long it is held, and never while the reader types in a field.
function pressWithKeys(buttons) {
  document.onkeydown = (event) => {
    if (event.target.matches("input, select")) return;
    if (event.repeat && event.key === "Enter") event.preventDefault();
    if (event.repeat || event.ctrlKey || event.metaKey || event.altKey) return;
    buttons[event.key]?.click();
  };
}
