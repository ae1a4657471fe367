"use strict";
const $ = (id) => document.getElementById(id);
const sheet = JSON.parse($("sheet").textContent);
const KEYS = "1234567890abcdefghijklmnopqrstuvwxyz";
const SKIPPED = "";
const fragile = new RegExp(sheet.fragile, "i");

// `answers` has a class, SKIPPED or null for each row; `history` has [row, the answer before].
let state = { answers: sheet.items.map(() => null), history: [], at: 0, added: [] };
let aimed = 0; // Which match of the search Enter takes.

function withStorage(use) {
  try {
    use(localStorage);
  } catch {
    $("unsaved").hidden = false;
    onbeforeunload = () => state.history.length > 0 || null;
  }
}

function load() {
  withStorage((storage) => (state = JSON.parse(storage.getItem(sheet.key)) ?? state));
  draw();
}

function change(edit) {
  edit();
  withStorage((storage) => storage.setItem(sheet.key, JSON.stringify(state)));
  $("search").value = "";
  aimed = 0;
  if (classes().length) document.activeElement.blur(); // Or Space would press it again.
  draw();
}

const classes = () => [...sheet.classes, ...state.added];
const hasOwnKeys = () => classes().length <= KEYS.length;
const likeliest = () => (sheet.items[state.at]?.likeliest ?? []).map((code) => sheet.classes[code]);
// As pairlens compares labels, so that no class is made twice.
const folded = (name) => name.normalize("NFKC").toLowerCase().replace(/\s|\.+$/g, "");
const words = (name) => name.normalize("NFKD").toLowerCase().replace(/\p{M}/gu, "").split(/[\s_-]+/);

// The class of each key. With more classes than keys, digits take the likeliest, and letters search.
function keyed() {
  const names = hasOwnKeys() ? classes() : likeliest();
  const isKey = (name) => hasOwnKeys() && name.length === 1 && KEYS.includes(name);
  const keys = new Map(sheet.classes.filter(isKey).map((name) => [name, name])); // Class 7 is on 7.
  for (const name of names.filter((name) => keys.get(name) !== name)) {
    keys.set([...(isKey(name) ? name : ""), ...KEYS].find((key) => !keys.has(key)), name);
  }
  return keys;
}

function answer(label) {
  if (state.at >= sheet.items.length) return;
  change(() => {
    if (label !== SKIPPED && !classes().includes(label)) state.added.push(label);
    state.history.push([state.at, state.answers[state.at]]);
    state.answers[state.at] = label;
    const open = [state.answers.indexOf(null, state.at), state.answers.indexOf(null)];
    state.at = open.find((row) => row >= 0) ?? sheet.items.length;
  });
}

function undo() {
  if (!state.history.length) return;
  change(() => {
    const [row, before] = state.history.pop();
    state.answers[(state.at = row)] = before;
    state.added = state.added.filter(
      (name) => state.answers.includes(name) || state.history.some((step) => step[1] === name),
    );
  });
}

function move(step) {
  const last = sheet.items.length - state.answers.includes(null);
  change(() => (state.at = Math.max(0, Math.min(last, state.at + step))));
}

// The classes that hold every word typed, the closest first; and then what was typed, as a new one.
function matches() {
  const typed = $("search").value.trim();
  if (!typed) return classes();
  const isTyped = (name) => folded(name) === folded(typed);
  const starts = (name) => words(typed).every((part) => words(name).some((w) => w.startsWith(part)));
  const holds = (name) => words(typed).every((part) => words(name).join(" ").includes(part));
  const found = [isTyped, starts, holds].flatMap((test) => classes().filter(test));
  return [...new Set(found), ...(sheet.isClosed || found.some(isTyped) ? [] : [typed])];
}

function button(name, isAimed) {
  const element = document.createElement("button");
  const [key] = [...keyed()].find(([, own]) => own === name) ?? [];
  if (key) element.appendChild(document.createElement("kbd")).textContent = key;
  const shown = classes().includes(name) ? name : `New class: ${name}`;
  // A long name breaks after an underscore sooner than within a word.
  element.appendChild(document.createElement("bdi")).textContent = shown.replaceAll("_", "_\u200b");
  element.classList.toggle("aimed", isAimed);
  element.setAttribute("aria-pressed", state.answers[state.at] === name);
  element.onclick = () => answer(name);
  return element;
}

function draw() {
  const item = sheet.items[state.at];
  const total = sheet.items.length;
  const answered = state.answers.filter((label) => label !== null).length;
  const skipped = state.answers.filter((label) => label === SKIPPED).length;
  $("count").textContent = `${answered} of ${total}` + (skipped ? `, ${skipped} skipped` : "");
  Object.assign($("progress"), { max: total, value: answered });
  $("item").hidden = $("choices").hidden = $("skip").disabled = !item;
  $("done").hidden = Boolean(item);
  $("undo").disabled = !state.history.length;
  $("back").disabled = !state.at;
  $("forward").disabled = state.at >= total - (answered < total);
  $("skip").setAttribute("aria-pressed", state.answers[state.at] === SKIPPED);
  const [row] = state.history.at(-1) ?? [];
  $("last").textContent = row === undefined ? "" : `Last: ${state.answers[row] || "skipped"}`;
  if (!item) return;

  $("name").textContent = `${state.at + 1}. ${item.name}`;
  $("picture").hidden = !item.picture;
  if (item.picture) Object.assign($("picture"), { src: item.picture, alt: item.name });
  $("text").hidden = Boolean(item.picture);
  $("text").textContent = item.text ?? item.name;
  $("content").scrollTop = 0;

  const isSearching = Boolean($("search").value.trim());
  const likely = isSearching || classes().length <= 10 ? [] : likeliest();
  const found = matches();
  aimed = Math.max(0, Math.min(aimed, found.length - 1));
  $("likely").replaceChildren(...likely.map((name) => button(name, false)));
  $("all").replaceChildren(...found.map((name, k) => button(name, isSearching && k === aimed)));
  $("likely").hidden = $("likely-title").hidden = $("all-title").hidden = !likely.length;
  const task = sheet.isClosed ? "find a class" : classes().length ? "find or add a class" : "add a class";
  $("search").placeholder = `${classes().length && hasOwnKeys() ? "Press /" : "Type"} to ${task}`;
}

// The table that the command would have written, with the answers in it.
function download() {
  const guarded = (label) => (fragile.test(label.replace(/^'+/, "")) ? `'${label}` : label);
  const quoted = (cell) => (/[",\r\n]/.test(cell) ? `"${cell.replaceAll('"', '""')}"` : cell);
  const [header, ...lines] = sheet.table.map((line) => [...line]);
  lines.forEach((line, row) => (line[header.indexOf("label")] = guarded(state.answers[row] ?? "")));
  const text = [header, ...lines].map((line) => line.map(quoted).join(",") + "\r\n").join("");
  const blob = new Blob([/[^\0-\x7f]/.test(text) ? "\ufeff" : "", text], { type: "text/csv" });
  Object.assign(document.createElement("a"), { href: URL.createObjectURL(blob), download: sheet.file }).click();
}

function onSearchKey(event) {
  const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  const choice = matches()[aimed];
  if (event.key === "Enter" && $("search").value.trim() && choice !== undefined) answer(choice);
  else if (event.key === "Escape") change(() => {});
  else if (step) {
    aimed += step;
    draw();
  } else return;
  event.preventDefault();
}

function onKey(event) {
  if (event.isComposing) return;
  if (event.target === $("search")) return onSearchKey(event);
  const key = event.key.toLowerCase();
  const isShortcut = event.ctrlKey || event.metaKey || event.altKey;
  const label = keyed().get(key);
  if (event.repeat && !key.startsWith("arrow")) return; // A held key must not label unseen rows.
  if (isShortcut ? key === "z" : key === "backspace") undo();
  else if (isShortcut || (key === " " && event.target.tagName === "BUTTON")) return;
  else if (key === " ") answer(SKIPPED);
  else if (key === "arrowleft" || key === "arrowright") move(key === "arrowleft" ? -1 : 1);
  else if (label !== undefined) answer(label);
  else if (key === "/") $("search").focus();
  else if (key.length === 1) return $("search").focus(); // Which then takes the letter.
  else return;
  event.preventDefault();
}

document.title = `${sheet.file} · pairlens`;
$("audit").hidden = !sheet.isAudit;
$("next").textContent = `pairlens predict ${sheet.isAudit ? "--audit" : "--labels"} ${sheet.file}`;
$("finish").textContent = `Download ${sheet.file}`;
$("download").onclick = $("finish").onclick = download;
$("undo").onclick = undo;
$("skip").onclick = () => answer(SKIPPED);
$("back").onclick = () => move(-1);
$("forward").onclick = () => move(1);
$("search").oninput = () => {
  aimed = 0;
  draw();
};
addEventListener("keydown", onKey);
addEventListener("storage", load); // The page is open in another tab too.
load();
