// The one line that says what has just happened.
import { byId } from "shared/dom.js";

const SHOWN_MS = 4000;

let timer = null;

/** Something that the reader can mend. */
export class Refusal extends Error {}

export function say(text, { stays = false } = {}) {
  clearTimeout(timer);
  byId("message").textContent = text;
  byId("message").className = "";
  if (text && !stays) {
    timer = setTimeout(() => say(""), SHOWN_MS);
  }
}

/** Do something, and say why if it is refused. */
export function attempt(action) {
  try {
    action();
  } catch (error) {
    if (!(error instanceof Refusal)) {
      throw error;
    }
    say(error.message, { stays: true });
    byId("message").className = "error";
  }
}
