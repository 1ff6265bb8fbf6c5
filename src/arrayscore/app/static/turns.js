// All that a reader does is done in turn. A key that is pressed while an answer is awaited waits
// for that answer, so it meets the spot that the keys before it have led to.
import { warn } from "./message.js";
import { Refusal } from "./server.js";

const waiting = [];
let isBusy = false;
let turnsTaken = 0;

export function isIdle() {
  return !isBusy;
}

/** Run an action, which may be async: at once, or after those before it. */
export function inTurn(action) {
  waiting.push(action);
  if (!isBusy) {
    runWaiting();
  }
}

/** Forget the keys that were typed ahead. They were meant for a page that did not come. */
export function dropWaiting() {
  waiting.length = 0;
}

/** Return a function that says whether the reader has done nothing since now. */
export function watchForTurns() {
  const turnsBefore = turnsTaken;
  return () => !isBusy && turnsTaken === turnsBefore;
}

async function runWaiting() {
  isBusy = true;
  document.body.ariaBusy = "true";
  while (waiting.length > 0) {
    const action = waiting.shift();
    turnsTaken += 1;
    try {
      await action();
    } catch (error) {
      dropWaiting();
      warn(`${document.body.dataset.refused ?? ""}${error.message}`);
      if (!(error instanceof Refusal)) {
        reportError(error);
      }
    }
  }
  isBusy = false;
  document.body.ariaBusy = "false";
}
