// The page of a map: reading it from its sheet, laying it on a slide, and confirming that.
import { byId, element } from "shared/dom.js";
import { say, warn } from "../message.js";
import { propose } from "../preview.js";
import { get, post } from "../server.js";
import { dropWaiting, inTurn } from "../turns.js";
import { fetchSlide } from "../viewer/viewer.js";
import { lightFile, showFiles } from "./files.js";
import { mirrored, orientationOf, turned } from "./orientations.js";
import { firstOddPart, mayHaveRole, showCell, showLegend, withRole } from "./roles.js";
import { Section } from "./section.js";
import { keyOf, Sheet } from "./sheet.js";
import { change, showSource, startSource } from "./source.js";
import { counted, state } from "./state.js";
import { offeredWays, verdictLines, wayCards } from "./ways.js";

const STATES = {
  settled: ["good", "Settled"],
  unsettled: ["warn", "Needs your word"],
  unmapped: ["", "No map"],
  files: ["", "No map"],
};

const sheet = new Sheet(byId("sheet"));
const section = new Section(byId("slide"));
const reference = new Section(byId("reference"));

// Asking the server

/** Open a slide. Without an id it is the first that needs a word, or else the first of all. */
async function openSlide(id) {
  const { slides } = await get("map/slides");
  state.slides = slides;
  byId("nothing").hidden = slides.length > 0;
  if (slides.length === 0) {
    return;
  }
  const { id: slideId } = slides.find((slide) => slide.id === id) ?? nextSlide() ?? slides[0];
  const slide = await get(`map/slides/${slideId}`);
  const [image, trial] = await Promise.all([
    slide.is_whole && fetchSlide(slideId),
    post("map/try", { slide: slideId, choice: slide.choice }),
  ]);
  history.replaceState(null, "", `map?slide=${slideId}`);
  byId("mapping").hidden = false;
  Object.assign(state, { slide, way: null, isPicked: false });
  state.showsReference = Boolean(trial.reference) && slideState() !== "settled";
  if (image) {
    section.show(image, slide.spots);
  }
  takeTrial(slide.choice, trial, true);
  if (id && id !== slideId) {
    warn("The study no longer has that slide, so this is another.");
  }
}

async function tryChoice(choice) {
  const trial = await post("map/try", { slide: state.slide.id, choice });
  const isNew = choice?.path !== state.choice?.path || trial.sheet?.name !== state.trial.sheet?.name;
  state.showsReference = false;
  takeTrial(choice, trial, isNew);
}

/** A way that was picked stays only if it still puts every spot on the same cell. */
function takeTrial(choice, trial, isNew) {
  const picked = !isNew && state.isPicked && state.way && trial.ways.find((way) => isSameLie(way, state.way));
  Object.assign(state, { choice, trial, way: picked || (trial.ways[0] ?? null) });
  state.isPicked = Boolean(picked) || isSafeToOffer(state.way);
  showSource();
  if (trial.sheet) {
    sheet.show(trial.sheet, (first) => fetchRows(choice, trial.sheet, first), isNew);
    showLegend();
    goToOddCell();
    showCell(sheet);
  }
  showTarget();
  showWay();
}

/** Where there is cause for doubt, Enter alone must not be enough. */
function isSafeToOffer(way) {
  const { grounds, is_stored: isStored } = state.trial;
  if (isStored && slideState() === "settled") {
    return true;
  }
  return Boolean(way) && grounds !== "none" && !way.is_denied && !way.is_unlike;
}

function isSameLie(way, before) {
  const names = Object.keys(way.cores).filter((name) => name in before.cores);
  return names.length > 0 && names.every((name) => keyOf(way.cores[name]) === keyOf(before.cores[name]));
}

async function fetchRows(choice, { name }, first) {
  try {
    return (await get("map/rows", { path: choice.path, sheet: name, first })).rows;
  } catch (refusal) {
    warn(refusal.message);
    return [];
  }
}

function goToOddCell() {
  const part = firstOddPart();
  if (part) {
    sheet.moveCursor([part.row, part.column ?? 0]);
  }
}

function slideState() {
  return state.slides.find((slide) => slide.id === state.slide.id).state;
}

function nextSlide() {
  const withState = (name) => state.slides.find((slide) => slide.state === name);
  return withState("unsettled") ?? withState("unmapped");
}

// What a person can do

async function giveRole(role) {
  const part = !byId("sheet-side").hidden && sheet.cursor && sheet.partAt(sheet.cursor);
  if (mayHaveRole(part, role)) {
    await tryChoice(withRole(state.choice, part.text, role));
    byId("sheet").focus();
  }
}

function pick(way) {
  if (way) {
    Object.assign(state, { way, isPicked: true });
    say("");
    showWay();
  }
}

function waysWith(orientation) {
  return state.trial.ways.filter((way) => orientationOf(way.label) === orientation);
}

/** An oblong map cannot lie across its slide, so that turn is passed over. */
function turn() {
  if (state.way) {
    const once = turned(state.way.label);
    pick(waysWith(once)[0] ?? waysWith(turned(once))[0]);
  }
}

function mirror() {
  pick(state.way && waysWith(mirrored(state.way.label))[0]);
}

function shift() {
  if (state.way) {
    const ways = waysWith(orientationOf(state.way.label));
    pick(ways[(ways.indexOf(state.way) + 1) % ways.length]);
  }
}

function showReference(isWanted) {
  state.showsReference = isWanted && Boolean(state.trial.reference);
  showSource();
  showWay();
}

function canConfirm() {
  return state.slide.is_whole ? Boolean(state.way) && state.isPicked : Boolean(state.trial.seen);
}

/** Whether the study has it all as it is shown, and no slide needs a word. */
function isDone() {
  const liesAsStored = !state.way || (state.way === state.trial.ways[0] && state.trial.grounds === "stored");
  return Boolean(state.trial.is_stored) && liesAsStored && slideState() === "settled" && !nextSlide();
}

async function confirmMap() {
  if (!canConfirm()) {
    return state.way && warn("First pick how the map lies: click one of the ways, or press its number.");
  }
  const { slide, choice, way, trial } = state;
  try {
    await propose("map/confirm", { slide: slide.id, choice, label: way?.label ?? null, seen: (way ?? trial).seen }, goOn);
  } catch (refusal) {
    if (refusal.code === "NOT_AS_SHOWN") {
      await openAgain();
    }
    throw refusal;
  }
}

async function openAgain() {
  const { choice } = state;
  await openSlide(state.slide.id);
  await tryChoice(choice);
}

async function goOn() {
  state.slides = (await get("map/slides")).slides;
  await openSlide((nextSlide() ?? state.slide).id);
  dropWaiting(); // no key confirms a slide that has not been seen
  byId(isDone() ? "back" : "confirm").focus();
}

// Showing

function showTarget() {
  const { slide, trial } = state;
  const options = state.slides.map(({ id, name, state: its }) => new Option(its === "unsettled" && id !== slide.id ? `${name} (needs your word)` : name, id));
  byId("slides").replaceChildren(...options);
  byId("slides").value = slide.id;
  const [tone, words] = STATES[slideState()];
  byId("state").className = `chip ${tone}`;
  byId("state").textContent = slide.block ? `Block ${slide.block} · ${words}` : words;
  byId("slide").hidden = !slide.is_whole;
  byId("files").hidden = slide.is_whole;
  byId("grid-link").hidden = !slide.is_whole;
  byId("grid-link").href = `grid?slide=${slide.id}`;
  showFiles(trial.files ?? [], (file) => light(partOfFile(file), { reveal: true }));
}

function partOfFile(file) {
  return file?.name && state.trial.sheet.parts.find((part) => part.name === file.name);
}

function showWay() {
  const { way, trial } = state;
  const hadFocus = byId("ways").contains(document.activeElement);
  byId("ways").replaceChildren(...wayCards((picked) => inTurn(() => pick(trial === state.trial && picked))));
  byId("verdict").replaceChildren(...verdictLines());
  byId("turning").hidden = !way;
  byId("shift").hidden = !way || waysWith(orientationOf(way.label)).length < 2;
  byId("confirm").disabled = !canConfirm();
  byId("confirm").className = isDone() || !trial.seen ? "" : "primary";
  byId("back").className = isDone() ? "button primary" : "button quiet";
  if (hadFocus) {
    byId("confirm").focus();
  }
  section.lay(way?.cores ?? null);
  if (state.showsReference && way) {
    reference.showTurned(trial.reference, way.label);
    const standing = trial.reference.is_doubted ? "is in doubt too" : "is settled";
    byId("reference-words").textContent = `“${trial.reference.name}” ${standing}. It is turned to lie as this slide would, so the two should look alike.`;
  }
  showMismatches();
}

function showMismatches() {
  const { way, trial, slide } = state;
  const remarks = [];
  let withTissue = null;
  if (way) {
    withTissue = slide.spots.filter((spot) => spot.present).map((spot) => way.cores[spot.name]);
    remarks.push(["strays", way.strays.length, "spot", "where the map has none"], ["", way.lost, "core", "without tissue"]);
  } else if (trial.files && trial.seen) {
    withTissue = trial.files.map(partOfFile);
    remarks.push(["strays", trial.files.filter((file) => file.name === null).length, "file", "not in the map"]);
  }
  sheet.showTissue(withTissue && new Set(withTissue.map(keyOf)));
  const shown = remarks.filter(([, count]) => count > 0);
  byId("mismatches").replaceChildren(...shown.map(([kind, count, noun, words]) => element("span", kind, element("i", ""), `${counted(count, noun)} ${words}`)));
}

/** Light one core wherever it is shown. It is a part of the sheet, or a spot's core. */
function light(core, options) {
  const key = keyOf(core || null);
  sheet.light(key, options);
  section.light(key);
  reference.light(key);
  lightFile(core?.name);
}

function pointAtSpot(spot, core) {
  light(core, { reveal: true });
  const whose = core ? (core.patient ?? (core.core || "no patient")) : "no core";
  byId("pointed").textContent = spot ? [spot.name, state.way && whose, spot.doubt && "doubtful place"].filter(Boolean).join(" · ") : "";
}

// Keys and buttons

const KEYS = {
  r: turn,
  m: mirror,
  n: shift,
  s: () => showReference(!state.showsReference),
  p: () => giveRole("patient"),
  c: () => giveRole("control"),
  g: () => giveRole("gap"),
  enter: confirmMap,
};

function onKey(event) {
  const key = event.key.toLowerCase();
  const isForAControl = event.target.matches(key === "enter" ? "button:not(#confirm), a, select" : "select");
  if (!state.slide || isForAControl || event.ctrlKey || event.metaKey || event.altKey || document.querySelector("dialog[open]")) {
    return;
  }
  const action = /^[1-4]$/.test(key) ? () => pick(offeredWays()[key - 1]) : KEYS[key];
  if (action) {
    event.preventDefault();
    if (!event.repeat) {
      inTurn(action);
    }
  } else if (section.viewer.pressKey(event)) {
    event.preventDefault();
  }
}

/** Afterwards Enter confirms, and does not press the same button again. */
function onClickOf(id, action) {
  byId(id).onclick = (event) => {
    inTurn(action);
    if (event.detail > 0) {
      byId(id).blur();
    }
  };
}

startSource(tryChoice);
document.addEventListener("keydown", onKey);
onClickOf("turn", turn);
onClickOf("mirror", mirror);
onClickOf("shift", shift);
onClickOf("confirm", confirmMap);
onClickOf("show-sheet", () => showReference(false));
onClickOf("show-reference", () => showReference(true));
onClickOf("remove", () => propose("map/remove", { slide: state.slide.id }, () => openSlide(state.slide.id)));
byId("slides").onchange = (event) => {
  const id = Number(event.target.value);
  event.target.blur();
  inTurn(() => openSlide(id));
};
for (const node of byId("roles").children) {
  node.onclick = () => inTurn(() => giveRole(node.dataset.role));
}

sheet.onRange = (range) => change({ range, sheet: state.trial.sheet.name || null });
sheet.onCursor = () => showCell(sheet);
sheet.onPoint = (part) => light(part);
section.onPoint = pointAtSpot;
reference.onPoint = (_, core) => light(core);
section.onClick = (core) => {
  const part = core && state.trial.sheet.parts.find((candidate) => keyOf(candidate) === keyOf(core));
  if (part) {
    sheet.moveCursor([part.row, part.column ?? 0]);
  }
};

inTurn(() => openSlide(Number(new URLSearchParams(location.search).get("slide"))));
