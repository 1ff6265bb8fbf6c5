// The one line that says what has just happened.
import { byId } from "shared/dom.js";

/** A dialog covers the page, so each has a line of its own, and the topmost one is used. */
function write(text, className) {
  const lines = [...document.querySelectorAll("[role=status]")];
  for (const line of lines) {
    line.textContent = "";
    line.classList.remove("error", "fades");
  }
  const line = lines.findLast((candidate) => candidate.closest("dialog[open]")) ?? byId("message");
  line.textContent = text;
  line.getAnimations(); // ends the last line's fading, so that this one's starts afresh
  if (className) {
    line.classList.add(className);
  }
}

/** It fades after a few seconds, unless it `stays`. */
export function say(text, { stays = false } = {}) {
  write(text, stays ? "" : "fades");
}

export function warn(text) {
  write(text, "error");
}
