// What each key does. A key is given its meaning only when its turn comes, since that depends on
// the spot: a digit may begin a percent, or be a whole score.
import { byId } from "shared/dom.js";
import { inTurn, isIdle } from "../turns.js";
import { accept, decide, give, onSpotInView, redo, undo } from "./decisions.js";
import {
  beginScore,
  beginTyping,
  fieldInUse,
  giveLevel,
  leaveField,
  scoreOfKey,
  typeInto,
} from "./fields.js";
import { step } from "./navigation.js";
import { showSlide, stage, toggleCells, togglePixels } from "./picture.js";
import { togglePen } from "./regions.js";
import { openSlide, pressKeyOnSlide } from "./slide.js";
import { isBlind, state, update } from "./state.js";
import { chooseBrush, toggleBrush, toggleCorrecting } from "./teaching.js";
import { toggleThresholds } from "./thresholds.js";

const PAN_PX = 120;

const KEYS = {
  arrowright: () => step(1),
  enter: () => step(1),
  " ": () => step(1),
  arrowleft: () => step(-1),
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
  escape: () => update({ pen: null, brush: null, trial: null }),
};

// These need the machine's answer, so a blind sitting has none of them.
const OPEN_KEYS = {
  a: accept,
  b: toggleBrush,
  v: toggleCorrecting,
  g: toggleThresholds,
  o: toggleCells,
  p: togglePixels,
  e: () => togglePen("skip"),
  r: () => togglePen("score"),
  w: () => decide("regions", { kind: "clear" }),
};

let lastKeyGaveALevel = false;

export function startKeys() {
  if (!isBlind) {
    Object.assign(KEYS, OPEN_KEYS);
  }
  for (const choice of byId("classes").children) {
    KEYS[choice.dataset.key] = () => give("tissue_class", choice.dataset.value);
  }
  for (const button of document.querySelectorAll("[data-key]")) {
    const takeTurn = "decides" in button.dataset ? onSpotInView : inTurn;
    button.onclick = () => {
      button.blur();
      takeTurn(KEYS[button.dataset.key]);
    };
  }
  document.onkeydown = onKeyDown;
}

function onKeyDown(event) {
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
  if (isShortcut || event.isComposing || byId("preview").open) {
    return true;
  }
  const field = fieldInUse();
  if (field) {
    // The browser does the typing, unless keys before this one still wait for their turn.
    const isText = event.key.length === 1 || event.key === "Backspace";
    return !endsTyping(field, event) && (isIdle() || !isText);
  }
  if (document.activeElement.matches("input, select")) {
    return true;
  }
  if (state.slideView) {
    return !/^[mu+-]$/i.test(event.key);
  }
  return !(event.key.length === 1 || event.key === "Backspace" || keyName(event) in KEYS);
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
    await pressKeyOnSpot(key);
  }
}

async function pressKeyOnSpot(key) {
  const isDigit = /^\d$/.test(key);
  const { awaitedScore } = state;
  const ofDigits = scoreOfKey("digits");
  const followsALevel = lastKeyGaveALevel;
  lastKeyGaveALevel = false;
  update({ awaitedScore: null });

  if (isDigit && awaitedScore) {
    await giveLevel(awaitedScore, key);
  } else if (isDigit && state.brush) {
    chooseBrush(key);
  } else if (isDigit && ofDigits?.levels.length) {
    await giveLevel(ofDigits, key);
    lastKeyGaveALevel = true;
  } else if (key === "+" && followsALevel) {
    // "3+" is one score, and no call to zoom.
  } else if (/^[\d.,<>]$/.test(key) && ofDigits?.levels.length === 0) {
    typeInto(beginTyping(ofDigits.name), key);
  } else if (key in KEYS) {
    await KEYS[key]();
  } else if (scoreOfKey(key)) {
    beginScore(scoreOfKey(key));
  }
}
