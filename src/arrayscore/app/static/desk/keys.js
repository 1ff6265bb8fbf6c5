// What each key does. A key is given its meaning only when its turn comes, since that depends on
// the spot: a digit may begin a percent, or be a whole score.
import { byId } from "shared/dom.js";
import { inTurn, isIdle } from "../turns.js";
import { accept, acceptNewer, decide, give, onSpotInView, redo, undo } from "./decisions.js";
import { endNumber, pressNumberKey } from "./digits.js";
import { followAdvice } from "./ending.js";
import {
  beginScore,
  beginTyping,
  fieldInUse,
  giveLevel,
  leaveField,
  scoreOfKey,
  typeInto,
} from "./fields.js";
import { goBack, step } from "./navigation.js";
import { showSlide, stage, toggleCells, togglePixels } from "./picture.js";
import { togglePen } from "./regions.js";
import { openSections } from "./sections.js";
import { followClosing, openSlide, pressKeyOnSlide } from "./slide.js";
import { isBlind, isManager, state, update } from "./state.js";
import { chooseBrush, toggleBrush, toggleCorrecting } from "./teaching.js";
import { closeThresholds, toggleThresholds } from "./thresholds.js";

const PAN_PX = 120;

const KEYS = {
  arrowright: () => step(1),
  enter: () => (state.spot ? step(1) : followAdvice()),
  " ": () => step(1),
  arrowleft: () => step(-1),
  backspace: goBack,
  delete: clearMainScore,
  c: () => beginTyping("note"),
  u: undo,
  "shift+u": redo,
  m: () => openSlide(state.spot?.slide_id),
  z: () => stage.fit(),
  "shift+z": showSlide,
  "+": () => stage.zoomIn(),
  "=": () => stage.zoomIn(),
  "-": () => stage.zoomOut(),
  "shift+arrowleft": () => stage.moveBy(PAN_PX, 0),
  "shift+arrowright": () => stage.moveBy(-PAN_PX, 0),
  "shift+arrowup": () => stage.moveBy(0, PAN_PX),
  "shift+arrowdown": () => stage.moveBy(0, -PAN_PX),
  escape: putToolsDown,
};

// These need the machine's answer, so a blind sitting has none of them.
const OPEN_KEYS = {
  a: accept,
  "shift+a": acceptNewer,
  b: toggleBrush,
  v: toggleCorrecting,
  j: openSections,
  o: toggleCells,
  p: togglePixels,
  e: () => togglePen("skip"),
  r: () => togglePen("score"),
  w: () => decide("regions", { kind: "clear" }),
};

export function startKeys() {
  if (!isBlind) {
    Object.assign(KEYS, OPEN_KEYS);
  }
  if (isManager) {
    KEYS.g = toggleThresholds;
  }
  for (const choice of byId("classes").children) {
    KEYS[choice.dataset.key] = () => give("tissue_class", choice.dataset.value);
  }
  for (const button of document.querySelectorAll("[data-key]")) {
    const takeTurn = "decides" in button.dataset ? onSpotInView : inTurn;
    button.onclick = () => takeTurn(KEYS[button.dataset.key]);
  }
  document.onkeydown = onKeyDown;
  document.addEventListener("click", onClick);
}

/** A button that was clicked gives up the focus, or Enter would press it again. */
function onClick(event) {
  endNumber();
  if (event.detail > 0 && !event.target.closest("dialog")) {
    event.target.closest("button, summary")?.blur();
  }
}

async function clearMainScore() {
  const score = scoreOfKey("digits");
  if (score) {
    await give(score.name, "");
  }
}

/** The trial of thresholds goes last, since it cannot be taken up again. */
function putToolsDown() {
  if (state.pen || state.brush) {
    update({ pen: null, brush: null });
  } else {
    closeThresholds();
  }
}

function onKeyDown(event) {
  // For a moment after a dialog has closed, it still has the focus, and has not said so.
  document.activeElement.closest("dialog:not([open]) *")?.blur();
  followClosing();
  if (isForTheBrowser(event)) {
    return;
  }
  event.preventDefault();
  const isHeldLetter = event.repeat && /^[a-z]$/i.test(event.key);
  if (isHeldLetter && !fieldInUse()) {
    return; // a held key must not accept a whole queue
  }
  inTurn(() => pressKey(event));
}

function isForTheBrowser(event) {
  const isShortcut = event.ctrlKey || event.metaKey || event.altKey;
  if (isShortcut || event.isComposing || isUnderADialog()) {
    return true;
  }
  const field = fieldInUse();
  if (field) {
    // The browser does the typing, unless keys before this one still wait for their turn.
    const isText = event.key.length === 1 || event.key === "Backspace";
    return !endsTyping(field, event) && (isIdle() || !isText);
  }
  if (document.activeElement.matches("input[type=range]")) {
    return event.key.length > 1 && event.key !== "Escape"; // a slider needs only the arrows
  }
  if (document.activeElement.matches("input, select")) {
    return true;
  }
  if (state.slideView) {
    return !/^[m+-]$/i.test(event.key);
  }
  if (/^(Enter| )$/.test(event.key) && document.activeElement.matches("button, a, summary")) {
    return true; // reached by Tab
  }
  return !(event.key.length === 1 || keyName(event) in KEYS);
}

/** The slide's dialog has keys of its own. Any other leaves them all to the browser. */
function isUnderADialog() {
  return document.querySelector("dialog[open]:not(#map)") !== null;
}

/** A number holds no letters, so a letter or → ends it, and then does its own work. */
function endsTyping(field, event) {
  if (event.key === "Enter" || event.key === "Escape") {
    return true;
  }
  return field.dataset.field !== "note" && /^([a-z]|ArrowRight)$/i.test(event.key);
}

function keyName(event) {
  const name = event.key.toLowerCase();
  return event.shiftKey && `shift+${name}` in KEYS ? `shift+${name}` : name;
}

async function pressKey(event) {
  if (isUnderADialog()) {
    return; // it opened while this key waited
  }
  const key = keyName(event);
  const field = fieldInUse();
  if (field && !endsTyping(field, event)) {
    typeInto(field, event.key);
    return;
  }
  if (field) {
    await leaveField(field, { save: key !== "escape" });
    if (key === "enter" || key === "escape") {
      return;
    }
  }
  if (state.slideView) {
    await pressKeyOnSlide(key);
  } else {
    await pressKeyOnSpot(key, event.timeStamp);
  }
}

async function pressKeyOnSpot(key, time) {
  const isDigit = /^\d$/.test(key);
  const { awaitedScore } = state;
  const ofDigits = scoreOfKey("digits");
  update({ awaitedScore: null });

  const takesALevel = ofDigits?.levels.length > 0 && !awaitedScore && !state.brush;
  if (!takesALevel) {
    endNumber();
  } else if (await pressNumberKey(ofDigits, key, time)) {
    return;
  }
  if (isDigit && awaitedScore) {
    await giveLevel(awaitedScore, key);
  } else if (awaitedScore && (key === "delete" || key === "backspace")) {
    await give(awaitedScore.name, "");
  } else if (isDigit && state.brush) {
    chooseBrush(key);
  } else if (/^[\d.,<>]$/.test(key) && ofDigits?.levels.length === 0) {
    typeInto(beginTyping(ofDigits.name), key);
  } else if (key in KEYS) {
    await KEYS[key]();
  } else if (scoreOfKey(key)) {
    beginScore(scoreOfKey(key));
  }
}
