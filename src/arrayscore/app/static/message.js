// The one line that says what has just happened.

/** A dialog covers the page, so each has a line of its own, and the topmost one is used. */
function write(text, className) {
  const lines = [...document.querySelectorAll("[role=status]")];
  for (const line of lines) {
    line.textContent = "";
    line.className = "";
  }
  const line = lines.findLast((candidate) => candidate.closest("dialog[open]")) ?? lines[0];
  line.textContent = text;
  line.className = className;
}

export function say(text) {
  write(text, "");
}

export function warn(text) {
  write(text, "error");
}
