// The reader's decisions, their undo, and keeping them in the browser.
import { pageData } from "shared/dom.js";

const STORED_AS = `arrayscore.pack.${pageData.id}`;
const UNDO_STEPS = 200;
const UNDECIDED = { values: {}, accepted: false };

/** `decisions` are by the spot's number. A step is a spot's number and an earlier decision. */
export const work = { number: 1, decisions: {}, undo: [], redo: [], isSaved: true, isNew: true };
/** False once the browser has refused to store the work. */
export let isKept = true;

let onChange = () => {};

/** Take up any work that the browser has kept. `draw` is called whenever the work changes. */
export function startWork(draw) {
  onChange = draw;
  takeUpKeptWork();
  // Another tab may have the same pack open, and neither must overwrite the other's decisions.
  addEventListener("storage", (event) => {
    if (event.key === STORED_AS) {
      const { number } = work;
      takeUpKeptWork();
      work.number = number;
      onChange();
    }
  });
  change({});
}

function takeUpKeptWork() {
  try {
    Object.assign(work, JSON.parse(localStorage.getItem(STORED_AS)));
  } catch {
    isKept = false;
  }
}

export function change(values) {
  Object.assign(work, values);
  try {
    localStorage.setItem(STORED_AS, JSON.stringify(work));
    isKept = true;
  } catch {
    isKept = false;
  }
  onChange();
}

export function spotOf(number = work.number) {
  return pageData.spots[number - 1];
}

export function markerOf(number = work.number) {
  return pageData.markers[spotOf(number).marker];
}

export function decisionOf(number = work.number) {
  return work.decisions[number] ?? UNDECIDED;
}

export function hasScores(number = work.number) {
  return markerOf(number).scores.some((score) => score.name in decisionOf(number).values);
}

export function hasNothingToScore(number = work.number) {
  return pageData.without_scores.includes(decisionOf(number).values.tissue_class);
}

export function isDone(number) {
  return decisionOf(number).accepted || hasScores(number) || hasNothingToScore(number);
}

/** Replace the decision on the spot on screen. Returns whether that changed it. */
export function decide(decision) {
  if (JSON.stringify(decision) === JSON.stringify(decisionOf())) {
    return false;
  }
  const step = [work.number, decisionOf()];
  work.decisions[work.number] = decision;
  change({ undo: [...work.undo, step].slice(-UNDO_STEPS), redo: [], isSaved: false });
  return true;
}

/** Go back a step with "undo", or forward with "redo". Returns whether there was one. */
export function moveInHistory(direction) {
  const step = work[direction].pop();
  if (!step) {
    return false;
  }
  const [number, decision] = step;
  work[direction === "undo" ? "redo" : "undo"].push([number, decisionOf(number)]);
  work.decisions[number] = decision;
  change({ number, isSaved: false });
  return true;
}
