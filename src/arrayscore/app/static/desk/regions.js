// Drawing round a region, to leave it out or to score it alone.
import { setPressed } from "shared/dom.js";
import { decide, onSpotInView } from "./decisions.js";
import { pixelAt, stage } from "./picture.js";
import { state, update, watch } from "./state.js";

export function startRegions() {
  stage.frame.addEventListener("pointermove", extendOutline);
  stage.frame.addEventListener("pointerup", finishOutline);
  watch(["pen"], drawButtons);
  watch(["spot"], dropPathOnAnotherSpot);
}

/** Take up the pen for "skip" or "score", or put that pen down. */
export function togglePen(kind) {
  update({ pen: state.pen === kind ? null : kind, brush: null, path: [] });
}

function extendOutline(event) {
  if (state.pen && state.spot?.picture && stage.frame.hasPointerCapture(event.pointerId)) {
    update({ path: [...state.path, pixelAt(event)] });
  }
}

function finishOutline() {
  const { pen: kind, path: ring } = state;
  if (kind) {
    update({ pen: null, path: [] });
    onSpotInView(() => decide("regions", { kind, ring }));
  }
}

function dropPathOnAnotherSpot(before) {
  if (state.spot?.id !== before.spot?.id) {
    update({ path: [] });
  }
}

function drawButtons() {
  for (const button of document.querySelectorAll("[data-pen]")) {
    setPressed(button, button.dataset.pen === state.pen);
  }
}
