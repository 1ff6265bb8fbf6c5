// How many statuses are expected to be wrong if the reader stops now.
import { byId } from "shared/dom.js";
import { get } from "../server.js";
import { isBlind, watch } from "./state.js";

const AFTER_MS = 400; // so that no key waits for it

let timer = null;

export function startExpected() {
  if (isBlind) {
    return;
  }
  watch(["study", "spot"], () => {
    clearTimeout(timer);
    timer = setTimeout(() => get("validation/expected").then(draw, () => {}), AFTER_MS);
  });
}

function draw({ markers }) {
  const total = markers.reduce((sum, marker) => sum + marker.count, 0);
  const isGuess = markers.some((marker) => !marker.is_fitted);
  const labels = markers.map((marker) => marker.label || "the stain").join(", ");
  const line = byId("expected");
  line.hidden = markers.length === 0;
  line.textContent = `If you stop now: ${isGuess ? "roughly" : "about"} ${total.toFixed(1)} wrong statuses of ${labels}`;
  line.title = markers.map(aboutMarker).join("\n");
}

function aboutMarker({ label, count, is_fitted: isFitted }) {
  const basis = isFitted ? "by its errors against your readers" : "a rough guess, until it is calibrated";
  return `${label || "The stain"}: ${count.toFixed(1)}, ${basis}`;
}
