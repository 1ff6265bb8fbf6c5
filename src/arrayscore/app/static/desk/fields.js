// The fields in which a reader gives a class, scores and a note. The marker says which scores.
import { button, byId, element, setPressed } from "shared/dom.js";
import { capital } from "shared/words.js";
import { Refusal } from "../server.js";
import { give, onSpotInView } from "./decisions.js";
import { state, update, watch } from "./state.js";

const ROOM_FOR_LEVELS = 25; // letters on one line of buttons

export function startFields() {
  listenTo(byId("note"));
  watch(["spot"], drawFields);
  watch(["awaitedScore"], drawAwaitedScore);
}

/** Return the scores that a reader can give the spot on screen. */
function scoresToGive() {
  return state.spot?.fields ?? [];
}

/** Return the score that a letter begins or, for "digits", the one that needs no letter. */
export function scoreOfKey(key) {
  return scoresToGive().find((score) => score.key === key);
}

/** Make ready for a score: for its one digit, or for its number in a field. */
export function beginScore(score) {
  if (score.levels.length > 0) {
    update({ awaitedScore: score });
  } else {
    beginTyping(score.name);
  }
}

export function giveLevel(score, digit) {
  const level = score.levels.find((candidate) => candidate.digit === digit);
  if (!level) {
    const digits = score.levels.map((candidate) => candidate.digit).join(", ");
    throw new Refusal(`${capital(score.short)} has no ${digit}; press one of ${digits}`);
  }
  return give(score.name, String(level.value));
}

export function fieldInUse() {
  return document.activeElement.closest("input[data-field]");
}

/** Go into a field, and return it. What is typed next replaces its text. */
export function beginTyping(name) {
  const field = document.querySelector(`input[data-field=${name}]`);
  field.focus();
  field.select();
  return field;
}

/** Do what the browser would have done with a key, had that not waited for its turn. */
export function typeInto(field, key) {
  const { selectionStart: start, selectionEnd: end } = field;
  if (key === "Backspace") {
    field.setRangeText("", start === end ? Math.max(start - 1, 0) : start, end, "end");
  } else if (key.length === 1) {
    field.setRangeText(key, start, end, "end");
  } else {
    return;
  }
  field.dataset.edited = "yes";
}

export async function leaveField(field, { save }) {
  const text = takeTypedText(field);
  field.blur();
  await finishTyping(field, save ? text : null);
}

/** Return what was typed in a field since it was last saved, or null. */
function takeTypedText(field) {
  const text = field.dataset.edited ? field.value.trim() : null;
  delete field.dataset.edited;
  return text;
}

async function finishTyping(field, text) {
  try {
    if (text !== null) {
      await give(field.dataset.field, text);
    }
  } finally {
    drawValues(); // text that was refused or abandoned must not look stored
  }
}

function listenTo(field) {
  field.oninput = () => {
    field.dataset.edited = "yes";
  };
  // A field is also saved when it is left by a click or by Tab.
  field.onblur = () => {
    const text = takeTypedText(field);
    if (text !== null) {
      onSpotInView(() => finishTyping(field, text));
    }
  };
}

function drawFields() {
  byId("verdict").hidden = !state.spot;
  const rows = byId("scores");
  const scores = scoresToGive();
  // The same rows are kept, so that a field that is in use keeps its text and its cursor.
  const layout = JSON.stringify(scores);
  if (rows.dataset.layout !== layout) {
    rows.dataset.layout = layout;
    rows.replaceChildren(...scores.map(scoreRow));
  }
  drawValues();
}

function drawValues() {
  const given = state.spot?.verdict ?? {};
  for (const choice of byId("verdict").querySelectorAll("button[data-value]")) {
    const name = choice.closest("[data-field]").dataset.field;
    setPressed(choice, choice.dataset.value === given[name]);
  }
  for (const field of byId("verdict").querySelectorAll("input:not([data-edited])")) {
    const text = given[field.dataset.field] ?? "";
    if (field.value !== text) {
      field.value = text;
      if (field === document.activeElement) {
        field.select();
      }
    }
  }
}

function drawAwaitedScore() {
  for (const row of byId("scores").querySelectorAll("div[data-field]")) {
    row.classList.toggle("waiting", row.dataset.field === state.awaitedScore?.name);
  }
}

/** Levels are named in full: beside Allred, a bare "Proportion" would be taken for Allred's. */
function fieldName(score) {
  return capital(score.levels.length > 0 ? score.label : score.short);
}

function scoreRow(score) {
  const label = element("span", "", ...keyHelp(score), ` ${fieldName(score)}`);
  if (score.levels.length === 0) {
    return element("label", "field", label, numberField(score));
  }
  const levels = score.levels.map((level) => levelButton(score, level));
  const clear = button("clear quiet", () => onSpotInView(() => give(score.name, "")), "×");
  clear.title = `Clear the ${score.short}`;
  clear.ariaLabel = clear.title;
  const isLong = score.levels.map((level) => level.text).join("").length > ROOM_FOR_LEVELS;
  const look = isLong ? "levels words" : "levels";
  const row = element("div", "field", label, element("div", look, ...levels, clear));
  row.dataset.field = score.name;
  return row;
}

function keyHelp(score) {
  if (score.key !== "digits") {
    return [element("kbd", "", score.key.toUpperCase())];
  }
  const first = score.levels.at(0)?.digit ?? "0";
  const last = score.levels.at(-1)?.digit ?? "9";
  return [element("kbd", "", first), "–", element("kbd", "", last)];
}

function numberField(score) {
  const field = element("input", "");
  field.dataset.field = score.name;
  field.placeholder = `${score.example}, then Enter`;
  field.autocomplete = "off";
  listenTo(field);
  return field;
}

function levelButton(score, level) {
  const choose = () => onSpotInView(() => give(score.name, String(level.value)));
  const choice = button("", choose, capital(level.text));
  if (!level.text.startsWith(level.digit)) {
    choice.prepend(element("kbd", "", level.digit), " ");
  }
  choice.title = level.meaning;
  choice.dataset.value = level.value;
  return choice;
}
