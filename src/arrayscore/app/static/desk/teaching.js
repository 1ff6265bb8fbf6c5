// Teaching cell types: a click marks one cell, and a drag brushes over many.
import { byId, element, setPressed } from "shared/dom.js";
import { counted } from "shared/words.js";
import { inTurn } from "../turns.js";
import { decide, onSpotInView } from "./decisions.js";
import { pixelAt, stage } from "./picture.js";
import { state, update, watch } from "./state.js";
import { reload } from "./study.js";

// A quick hand leaves gaps between events, which would miss cells. Points this far apart fill them.
const STEP_UM = 3;
const INVITATION =
  "Mark some tumour cells and some others, on a few spots. The whole study learns from them.";

const cellButtons = [...document.querySelectorAll("[data-cell]")];

export function startTeaching() {
  for (const button of cellButtons) {
    button.onclick = () => {
      button.blur();
      inTurn(() => chooseBrush(button.dataset.digit));
    };
  }
  stage.frame.addEventListener("pointerdown", beginStroke);
  stage.frame.addEventListener("pointermove", extendStroke);
  stage.frame.addEventListener("pointerup", finishStroke);
  watch(["brush"], drawBrushes);
  watch(["study"], drawLesson);
}

export function toggleBrush() {
  update({ brush: state.brush ? null : state.lastBrush, pen: null, path: [] });
}

export function chooseBrush(digit) {
  const cell = cellButtons.find((button) => button.dataset.digit === digit)?.dataset.cell;
  if (cell) {
    update({ brush: cell, lastBrush: cell });
  }
}

function beginStroke(event) {
  if (state.brush && state.spot?.picture) {
    const isMarking = event.button === 0 && !event.shiftKey;
    stage.isLocked = isMarking;
    update({ path: isMarking ? [pixelAt(event)] : [] });
  }
}

function extendStroke(event) {
  if (!state.brush || state.path.length === 0) {
    return;
  }
  const [fromX, fromY] = state.path.at(-1);
  const [toX, toY] = pixelAt(event);
  const steps = Math.floor((Math.hypot(toX - fromX, toY - fromY) * state.spot.mpp) / STEP_UM);
  const path = [...state.path];
  for (let step = 1; step <= steps; step += 1) {
    const x = fromX + ((toX - fromX) * step) / steps;
    const y = fromY + ((toY - fromY) * step) / steps;
    path.push([Math.round(x), Math.round(y)]);
  }
  update({ path });
}

function finishStroke() {
  const { brush: cell, path } = state;
  if (!cell || path.length === 0) {
    return;
  }
  update({ path: [] });
  const isStroke = path.length > 2; // a click may slip a little
  onSpotInView(async () => {
    await decide("marks", { cell, points: isStroke ? path : [path[0]], brush: isStroke });
    await reload();
  });
}

function drawBrushes() {
  byId("teaching").hidden = !state.brush;
  for (const button of document.querySelectorAll("[data-key=b]")) {
    setPressed(button, state.brush);
  }
  for (const button of cellButtons) {
    setPressed(button, button.dataset.cell === state.brush);
  }
}

function drawLesson() {
  const { notes, behind, turned } = state.study.teaching;
  if (notes.length === 0) {
    byId("lesson").replaceChildren(INVITATION);
    return;
  }
  byId("lesson").replaceChildren(element("div", "turned", progress(behind, turned)));
  for (const { text, warns } of notes) {
    byId("lesson").append(element("span", warns ? "warning" : "", `${text} `));
  }
}

function progress(behind, turned) {
  if (behind > 0) {
    return `Applying it to ${counted(behind, "more spot")}…`;
  }
  if (turned.length === 0) {
    return "The last marks changed no patient's status.";
  }
  return `The last marks changed the status of ${turned.join("; ")}.`;
}
