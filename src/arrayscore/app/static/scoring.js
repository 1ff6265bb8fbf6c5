// Following the scoring that runs in the background. Each change is the document's event "scoring".
import { get } from "./server.js";

const WHILE_RUNNING_MS = 1000;
const WHILE_IDLE_MS = 5000;

let timer = null;
let latestLook = 0;
let lastSeen = JSON.stringify({ is_running: false, done: 0, total: 0, seconds_left: null });

/** Ask now how far it is, and go on asking. */
export async function followScoring() {
  const look = ++latestLook;
  clearTimeout(timer);
  let standing;
  try {
    standing = await get("scoring");
  } catch (refusal) {
    if (refusal.code === "STOPPED") {
      return;
    }
  }
  if (look !== latestLook) {
    return;
  }
  timer = setTimeout(followScoring, standing?.is_running ? WHILE_RUNNING_MS : WHILE_IDLE_MS);
  if (standing && JSON.stringify(standing) !== lastSeen) {
    lastSeen = JSON.stringify(standing);
    document.dispatchEvent(new CustomEvent("scoring", { detail: standing }));
  }
}

export function progressWords({ done, total, seconds_left: seconds }) {
  if (!total) {
    return "starting";
  }
  const count = `${done} of ${total} spots`;
  return seconds === null ? count : `${count}, ${timeWords(seconds)} left`;
}

function timeWords(seconds) {
  const minutes = Math.round(seconds / 60);
  if (seconds < 60) {
    return "under a minute";
  }
  return minutes < 90 ? `about ${minutes} min` : `about ${(minutes / 60).toFixed(1)} h`;
}
