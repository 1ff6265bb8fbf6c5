// What each key does. They are the desk's keys, and the spot's marker says which scores have one.
import { pageData } from "shared/dom.js";
import { capital } from "shared/words.js";
import { accept, give, reverse } from "pack/decisions.js";
import { beginTyping, fieldInUse, leaveField, markAwaited } from "pack/fields.js";
import { attempt, Refusal } from "pack/message.js";
import { stage, step, toggleCells } from "pack/view.js";
import { markerOf } from "pack/work.js";

const PAN_PX = 120;
const ONE_NUMBER_MS = 2000; // digits within this time are one number

const KEYS = {
  arrowright: () => step(1),
  enter: () => step(1),
  " ": () => step(1),
  arrowleft: () => step(-1),
  delete: () => scoreOfKey("digits") && give(scoreOfKey("digits").name, ""),
  c: () => beginTyping("note"),
  u: () => reverse("undo"),
  "shift+u": () => reverse("redo"),
  z: () => stage.fit(),
  "+": () => stage.zoomIn(),
  "=": () => stage.zoomIn(),
  "-": () => stage.zoomOut(),
  "shift+arrowleft": () => stage.moveBy(PAN_PX, 0),
  "shift+arrowright": () => stage.moveBy(-PAN_PX, 0),
  "shift+arrowup": () => stage.moveBy(0, PAN_PX),
  "shift+arrowdown": () => stage.moveBy(0, -PAN_PX),
};

let awaitedScore = null; // its letter has been pressed, and its digit comes next
let lastDigit = null; // when a digit alone was pressed for a level, and whether that stored it

export function startKeys() {
  if (!pageData.blind) {
    KEYS.o = toggleCells;
    KEYS.a = () => {
      accept();
      step(1);
    };
  }
  for (const choice of document.querySelectorAll(".classes button")) {
    KEYS[choice.dataset.key] = () => give("tissue_class", choice.dataset.value);
  }
  for (const button of document.querySelectorAll("[data-key]")) {
    button.onclick = () => attempt(KEYS[button.dataset.key]);
  }
  document.onkeydown = (event) => attempt(() => onKeyDown(event));
  document.addEventListener("click", onClick);
}

/** A button that was clicked gives up the focus, or Enter would press it again. */
function onClick(event) {
  awaitScore(null);
  lastDigit = null;
  if (event.detail > 0 && !event.target.closest("dialog")) {
    event.target.closest("button")?.blur();
  }
}

function scoreOfKey(key) {
  return markerOf().scores.find((score) => score.key === key);
}

function awaitScore(score) {
  awaitedScore = score;
  markAwaited(score);
}

function onKeyDown(event) {
  if (isForTheBrowser(event)) {
    return;
  }
  const name = event.key.toLowerCase();
  const key = event.shiftKey && `shift+${name}` in KEYS ? `shift+${name}` : name;
  const field = fieldInUse();
  const ofDigits = scoreOfKey("digits");
  if (!field && !awaitedScore && ofDigits?.levels.length === 0 && /^[\d.,<>]$/.test(key)) {
    beginTyping(ofDigits.name); // the browser then types the key into it
    return;
  }
  event.preventDefault();
  if (event.repeat && /^[a-z\d]$/.test(name)) {
    return; // a held key must not accept a whole pack
  }
  if (field) {
    leaveField(field, { save: key !== "escape" });
    if (key === "enter" || key === "escape") {
      return;
    }
  }
  pressKey(key, event.timeStamp);
}

function isForTheBrowser(event) {
  const isShortcut = event.ctrlKey || event.metaKey || event.altKey;
  if (isShortcut || event.isComposing || document.querySelector("dialog[open]")) {
    return true;
  }
  const field = fieldInUse();
  if (field) {
    // A number holds no letters, so a letter or → ends it, and then does its own work.
    const endsNumber = field.dataset.field !== "note" && /^([a-z]|ArrowRight)$/i.test(event.key);
    return !endsNumber && event.key !== "Enter" && event.key !== "Escape";
  }
  if (/^(Enter| )$/.test(event.key) && document.activeElement.matches("button")) {
    return true; // reached by Tab
  }
  return event.key.length > 1 && !/^(Arrow\w+|Enter|Escape|Delete|Backspace)$/.test(event.key);
}

function pressKey(key, time) {
  const isDigit = /^\d$/.test(key);
  const score = awaitedScore;
  const digitBefore = lastDigit && time - lastDigit.time < ONE_NUMBER_MS ? lastDigit : null;
  awaitScore(null);
  lastDigit = null;

  if (score && isDigit) {
    giveLevel(score, key);
  } else if (score && (key === "delete" || key === "backspace")) {
    give(score.name, "");
  } else if (isDigit && scoreOfKey("digits")) {
    pressLoneDigit(scoreOfKey("digits"), key, time, digitBefore);
  } else if (key === "+" && digitBefore) {
    pressPlus(scoreOfKey("digits"), digitBefore.digit); // "3+" is no call to zoom
  } else if (key in KEYS) {
    KEYS[key]();
  } else if (scoreOfKey(key)?.levels.length > 0) {
    awaitScore(scoreOfKey(key));
  } else if (scoreOfKey(key)) {
    beginTyping(scoreOfKey(key).name);
  }
}

/** Two digits in a row are a percent that was typed by habit, so neither is kept. */
function pressLoneDigit(score, digit, time, digitBefore) {
  lastDigit = { time, digit, wasStored: false };
  if (!digitBefore) {
    lastDigit.wasStored = giveLevel(score, digit);
    return;
  }
  if (digitBefore.wasStored) {
    reverse("undo");
  }
  throw new Refusal(`Not saved: ${score.short} is one digit. Wait a moment, and press it again`);
}

/** A plus may add a further score to the digit before it, as in "0+". */
function pressPlus(score, digit) {
  for (const [name, value] of Object.entries(score.shorthands[`${digit}+`] ?? {})) {
    if (name !== score.name) {
      give(name, String(value));
    }
  }
}

function giveLevel(score, digit) {
  const level = score.levels.find((candidate) => candidate.digit === digit);
  if (!level) {
    const digits = score.levels.map((candidate) => candidate.digit).join(", ");
    throw new Refusal(`${capital(score.short)} has no ${digit}; press one of ${digits}`);
  }
  return give(score.name, String(level.value));
}
