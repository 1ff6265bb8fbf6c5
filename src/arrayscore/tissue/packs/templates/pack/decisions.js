// What a reader can say of the spot on screen. Nothing that is stored is hidden by something else:
// of scores, an accepted answer and a class that has no score, the last one replaces the others.
import { byId, pageData } from "shared/dom.js";
import { Refusal, say } from "pack/message.js";
import { checkedNumber } from "pack/numbers.js";
import {
  decide,
  decisionOf,
  hasNothingToScore,
  hasScores,
  markerOf,
  moveInHistory,
  spotOf,
  work,
} from "pack/work.js";

/** Give the class, a score or the note, as it was typed. An empty text takes it back. */
export function give(name, typed) {
  requirePicture();
  const marker = markerOf();
  const score = marker.scores.find((candidate) => candidate.name === name);
  const decision = structuredClone(decisionOf());
  let text = typed.trim();
  if (text && score?.levels.length === 0) {
    text = checkedNumber(score, text, marker.with_ranges.includes(name));
  }

  if (text && score) {
    decision.accepted = false;
    if (hasNothingToScore()) {
      delete decision.values.tissue_class;
    }
  } else if (name === "tissue_class" && pageData.without_scores.includes(text)) {
    decision.accepted = false;
    for (const other of marker.scores) {
      delete decision.values[other.name];
    }
  }
  if (text) {
    decision.values[name] = text;
  } else {
    delete decision.values[name];
  }
  const hasChanged = decide(decision);
  say(`Spot ${work.number}: ${inWords(name, score, text)}`);
  return hasChanged;
}

function inWords(name, score, text) {
  const label = score?.short ?? (name === "note" ? "note" : "class");
  if (!text) {
    return `${label} cleared`;
  }
  if (!score) {
    return name === "note" ? "note saved" : text.replace("invalid", "cannot be assessed");
  }
  const level = score.levels.find((candidate) => String(candidate.value) === text);
  return `${label} ${level?.text ?? text}`;
}

/** Take the machine's answer, unless the reader has given one of their own. */
export function accept() {
  requirePicture();
  const { number } = work;
  if (hasScores() || hasNothingToScore()) {
    say(`Spot ${number}: your own answer stands`);
    return;
  }
  const decision = decisionOf();
  if (decision.values.tissue_class && !spotOf().answer.is_scored) {
    throw new Refusal("The machine has no score to accept here: give your own, or press X");
  }
  decide({ ...decision, accepted: true });
  say(`Spot ${number}: accepted`);
}

export function reverse(direction) {
  if (!moveInHistory(direction)) {
    throw new Refusal(`There is nothing to ${direction}`);
  }
  say(`Spot ${work.number}: ${direction}ne`);
}

function requirePicture() {
  if (!byId("no-picture").hidden) {
    throw new Refusal("A spot cannot be scored without its picture");
  }
}
