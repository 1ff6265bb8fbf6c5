// The fields in which a reader gives a class, scores and a note. The marker says which scores.
import { button, byId, element, setPressed } from "shared/dom.js";
import { capital } from "shared/words.js";
import { give } from "pack/decisions.js";
import { attempt } from "pack/message.js";
import { decisionOf, markerOf } from "pack/work.js";

let drawnMarker = null;

export function startFields() {
  listenTo(byId("note"));
}

export function fieldInUse() {
  return document.activeElement.closest("input[data-field]");
}

/** Go into a field. What is typed next replaces its text. */
export function beginTyping(name) {
  const field = document.querySelector(`input[data-field=${name}]`);
  field.focus();
  field.select();
}

/** Leave a field, and with `save` give what was typed in it, which may be refused. */
export function leaveField(field, { save }) {
  const wasEdited = field.dataset.edited;
  delete field.dataset.edited;
  const { value } = field;
  field.blur();
  try {
    if (save && wasEdited) {
      give(field.dataset.field, value);
    }
  } finally {
    drawFields(); // text that was refused or abandoned must not look stored
  }
}

export function markAwaited(score) {
  for (const row of byId("scores").children) {
    row.classList.toggle("waiting", score !== null && row.dataset.field === score.name);
  }
}

export function drawFields() {
  if (drawnMarker !== markerOf()) {
    drawnMarker = markerOf();
    byId("scores").replaceChildren(...drawnMarker.scores.map(scoreRow));
  }
  const { values } = decisionOf();
  for (const choice of byId("verdict").querySelectorAll("button[data-value]")) {
    const name = choice.closest("[data-field]").dataset.field;
    setPressed(choice, choice.dataset.value === values[name]);
  }
  for (const field of byId("verdict").querySelectorAll("input:not([data-edited])")) {
    field.value = values[field.dataset.field] ?? "";
  }
}

function listenTo(field) {
  field.oninput = () => {
    field.dataset.edited = "yes";
  };
  // A field is also saved when it is left by a click or by Tab, but not with the whole window.
  field.onblur = () => {
    if (field.dataset.edited && document.activeElement !== field) {
      attempt(() => leaveField(field, { save: true }));
    }
  };
}

function scoreRow(score) {
  const lastDigit = score.levels.at(-1)?.digit ?? "9";
  const key = score.key === "digits" ? `0–${lastDigit}` : score.key.toUpperCase();
  const name = score.levels.length > 0 ? score.label : score.short; // which proportion it is
  const label = element("span", "", element("kbd", "", key), ` ${capital(name)}`);
  if (score.levels.length === 0) {
    const field = element("input", "");
    field.dataset.field = score.name;
    field.placeholder = `${score.example}, then Enter`;
    field.autocomplete = "off";
    listenTo(field);
    return element("label", "field", label, field);
  }
  const levels = score.levels.map((level) => levelButton(score, level));
  const row = element("div", "field", label, element("div", "levels", ...levels));
  row.dataset.field = score.name;
  return row;
}

/** Pressing the level that stands takes it back. */
function levelButton(score, level) {
  const value = String(level.value);
  function choose() {
    give(score.name, decisionOf().values[score.name] === value ? "" : value);
  }
  const choice = button("", () => attempt(choose), level.text);
  if (!level.text.startsWith(level.digit)) {
    choice.prepend(element("kbd", "", level.digit), " ");
  }
  choice.title = level.meaning;
  choice.dataset.value = value;
  return choice;
}
