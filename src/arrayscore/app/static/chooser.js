// Choosing files or folders by browsing the disk. Only their paths are passed on.
import { byId, element } from "shared/dom.js";
import { say, warn } from "./message.js";
import { get } from "./server.js";

const LAST_FOLDER = "arrayscore.folder";
export const SHEETS = [".xlsx", ".xlsm", ".xls", ".ods", ".csv", ".tsv", ".txt"];

let request = null; // what is being asked for, and how to answer
let folder = null; // the listing on screen
let selected = new Set();
let latestListing = 0;

/**
 * Ask for paths, and resolve to them: to none if the dialog is cancelled.
 *
 * `wants` is "file", "files" (several, or a whole folder), "folder" or "study". Only files with
 * one of the `endings` are listed, if those are given. `start` is the folder to begin in.
 */
export function choose({ title, wants, endings = null, start = null }) {
  const dialog = byId("chooser");
  byId("chooser-title").textContent = title;
  byId("chooser-entries").replaceChildren();
  byId("chooser-choose").disabled = true;
  dialog.showModal();
  return new Promise((resolve) => {
    request = { wants, endings, chosen: [] };
    dialog.onclose = () => resolve(request.chosen);
    listen();
    show(start ?? sessionStorage.getItem(LAST_FOLDER) ?? "").then((isShown) => isShown || show(""));
  });
}

function listen() {
  byId("chooser-cancel").onclick = () => finish([]);
  byId("chooser-choose").onclick = () => finish(selected.size > 0 ? [...selected] : [folder.path]);
  byId("chooser-up").onclick = () => show(folder.trail.at(-2).path);
  byId("chooser-go").onsubmit = (event) => {
    event.preventDefault();
    show(byId("chooser-path").value);
  };
  byId("chooser-entries").onkeydown = (event) => {
    const step = { ArrowDown: "nextElementSibling", ArrowUp: "previousElementSibling" }[event.key];
    if (step) {
      event.preventDefault();
      event.target[step]?.focus();
    }
  };
}

function finish(paths) {
  request.chosen = paths;
  byId("chooser").close();
}

/** List a folder. A file's path lists its folder, with that file selected. */
async function show(path) {
  const listing = ++latestListing;
  let answer;
  try {
    answer = await get("disk", { path });
  } catch (refusal) {
    warn(refusal.message);
    return false;
  }
  if (listing !== latestListing) {
    return true; // another folder was asked for meanwhile
  }
  folder = answer;
  sessionStorage.setItem(LAST_FOLDER, folder.path);
  const entries = folder.entries.filter(isListed);
  const named = entries.filter((entry) => entry.path === path.trim().replaceAll('"', ""));
  selected = new Set(named.map((entry) => entry.path));
  byId("chooser-path").value = folder.path;
  byId("chooser-up").disabled = folder.trail.length < 2;
  byId("chooser-places").replaceChildren(...folder.places.map(placeButton));
  const rows = entries.length > 0 ? entries.map(entryButton) : [element("p", "empty", emptyWords())];
  byId("chooser-entries").replaceChildren(...rows);
  say(folder.unlisted ? `${folder.unlisted} more cannot be listed` : "");
  showSelection();
  (byId("chooser-entries").querySelector("button") ?? byId("chooser-path")).focus();
  return true;
}

function isListed(entry) {
  if (entry.kind !== "file") {
    return true;
  }
  const name = entry.name.toLowerCase();
  const hasEnding = request.endings?.some((ending) => name.endsWith(ending)) ?? true;
  return request.wants.startsWith("file") && hasEnding;
}

function emptyWords() {
  return request.wants.startsWith("file") ? "No such files here" : "No folders here";
}

function placeButton(place) {
  const button = element("button", "", place.name);
  button.title = place.path;
  button.onclick = () => show(place.path);
  return button;
}

function entryButton(entry) {
  const button = element("button", entry.kind);
  button.dataset.path = entry.path;
  button.append(element("span", "name", entry.name), element("span", "soft", about(entry)));
  if (entry.kind === "file") {
    button.onclick = () => select(entry.path);
    button.ondblclick = () => finish([entry.path]);
  } else if (entry.kind === "study" && request.wants === "study") {
    button.onclick = () => finish([entry.path]);
  } else {
    button.onclick = (event) => event.detail < 2 && show(entry.path); // a double click goes in once
  }
  return button;
}

function about(entry) {
  if (entry.kind !== "file") {
    return entry.kind === "study" ? "study" : "";
  }
  const megabytes = entry.size / 1e6;
  return megabytes < 1 ? `${Math.ceil(entry.size / 1000)} KB` : `${Math.round(megabytes)} MB`;
}

function select(path) {
  if (request.wants === "file") {
    selected = new Set([path]);
  } else if (!selected.delete(path)) {
    selected.add(path);
  }
  showSelection();
}

function showSelection() {
  for (const button of byId("chooser-entries").querySelectorAll(".file")) {
    button.ariaPressed = String(selected.has(button.dataset.path));
  }
  const button = byId("chooser-choose");
  if (request.wants === "file") {
    button.textContent = "Choose";
    button.disabled = selected.size === 0;
  } else if (request.wants === "study") {
    button.textContent = "Open";
    button.disabled = !folder.is_study;
  } else {
    button.textContent = selected.size > 0 ? `Choose ${selected.size}` : "Choose this folder";
    button.disabled = false;
  }
}
