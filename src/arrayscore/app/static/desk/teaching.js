// Working on single cells. Teaching says what they are, by a click or a brush, and other spots
// learn from it after a preview. Correcting adds, flips or deletes one, and changes this spot alone.
import { button, element, setPressed } from "shared/dom.js";
import { counted } from "shared/words.js";
import { propose } from "../preview.js";
import { inTurn } from "../turns.js";
import { cellsInPicture } from "./cells.js";
import { decide, onSpotInView } from "./decisions.js";
import { addTool, stage } from "./picture.js";
import { state, update, watch } from "./state.js";
import { reload } from "./study.js";

// A quick hand leaves gaps between events, which would miss cells. Points this far apart fill them.
const STEP_UM = 3;
const INVITATION =
  "Click or brush some tumour cells and some others, on several patients. Each spot follows its " +
  "own marks, and then they can teach the study. Shift and drag moves the picture.";

// `state.brush` is the name of one of these, or null.
const BRUSHES = [
  { digit: "1", name: "tumour", label: "Tumour" },
  { digit: "2", name: "normal", label: "Normal epithelium" },
  { digit: "3", name: "stroma", label: "Stroma" },
  { digit: "4", name: "immune", label: "Immune" },
  { digit: "0", name: "none", label: "Erase" },
];
const CORRECTIONS = [
  { digit: "1", name: "flip", label: "Flip + / −" },
  { digit: "2", name: "add positive", label: "Add positive" },
  { digit: "3", name: "add negative", label: "Add negative" },
  { digit: "4", name: "delete", label: "Delete" },
];

const lesson = element("p", "");
const spread = button("", proposeSpread, "Teach the other spots…");
const teaching = palette("teaching", BRUSHES, lesson, spread);
const correcting = palette(
  "correcting",
  CORRECTIONS,
  element("p", "", "Click a nucleus. Only this spot changes, and U takes it back."),
);
let stroke = null; // the one under the pointer

export function startTeaching() {
  lesson.id = "lesson";
  spread.id = "spread";
  spread.hidden = true;
  stage.frame.append(teaching, correcting);
  const cursorAt = () => "crosshair";
  addTool({ isInUse: isTeaching, cursorAt, onClick: markCell, onDrag: beginStroke });
  addTool({ isInUse: isCorrecting, cursorAt, onClick: correctCell });
  stage.addLayer(drawStroke);
  watch(["brush"], drawPalettes);
  watch(["study"], drawLesson);
  watch(["brush", "spot"], dropStrokeIfOutdated);
}

export function toggleBrush() {
  update({ brush: isTeaching() ? null : state.lastBrush, pen: null });
}

export function toggleCorrecting() {
  update({ brush: isCorrecting() ? null : CORRECTIONS[0].name, pen: null });
}

/** Take up the tool that has this digit on the palette in view. */
export function chooseBrush(digit) {
  const tools = isCorrecting() ? CORRECTIONS : BRUSHES;
  const name = tools.find((tool) => tool.digit === digit)?.name;
  if (name) {
    update(isCorrecting() ? { brush: name } : { brush: name, lastBrush: name });
  }
}

function isTeaching() {
  return BRUSHES.some((tool) => tool.name === state.brush);
}

function isCorrecting() {
  return CORRECTIONS.some((tool) => tool.name === state.brush);
}

function palette(id, tools, ...below) {
  const choices = element("div", "row", ...tools.map(choice));
  const panel = element("div", "viewer-palette", choices, ...below);
  panel.id = id;
  panel.hidden = true;
  return panel;
}

function choice({ digit, name, label }) {
  function choose(event) {
    event.currentTarget.blur();
    inTurn(() => chooseBrush(digit));
  }
  const node = button("", choose, element("kbd", "", digit), ` ${label}`);
  node.dataset.cell = name;
  return node;
}

function proposeSpread() {
  spread.blur();
  inTurn(() => propose("spread", {}, reload));
}

function correctCell(point) {
  const tool = state.brush;
  onSpotInView(() => decide("corrections", { tool, point }));
}

function markCell(point) {
  storeMark({ cell: state.brush, points: [point.map(Math.round)], brush: false });
}

function storeMark(mark) {
  onSpotInView(async () => {
    await decide("marks", mark);
    await reload();
  });
}

function beginStroke(start) {
  const drawn = { spotId: state.spot.id, cell: state.brush, points: [start.map(Math.round)] };
  return {
    move(point) {
      if (drawn.points.length === 1 && isCurrent(drawn)) {
        stroke = drawn;
      }
      extend(drawn.points, point);
      stage.redraw();
    },
    end() {
      if (stroke === drawn) {
        const isStroke = drawn.points.length > 2; // a click may slip a little
        const points = isStroke ? drawn.points : [drawn.points[0]];
        storeMark({ cell: drawn.cell, points, brush: isStroke });
      }
      dropStroke();
    },
    cancel: dropStroke,
  };
}

function extend(points, [toX, toY]) {
  const [fromX, fromY] = points.at(-1);
  const steps = Math.floor((Math.hypot(toX - fromX, toY - fromY) * stage.image?.mpp) / STEP_UM);
  for (let step = 1; step <= steps; step += 1) {
    const x = fromX + ((toX - fromX) * step) / steps;
    const y = fromY + ((toY - fromY) * step) / steps;
    points.push([Math.round(x), Math.round(y)]);
  }
}

function isCurrent({ spotId, cell }) {
  return spotId === state.spot?.id && cell === state.brush;
}

function dropStrokeIfOutdated() {
  if (stroke && !isCurrent(stroke)) {
    dropStroke();
  }
}

function dropStroke() {
  stroke = null;
  stage.redraw();
}

function drawStroke(context) {
  const cells = cellsInPicture();
  if (stroke && cells) {
    context.strokeStyle = "#ffffffa0";
    context.lineWidth = (2 * cells.brush_um) / stage.image.mpp;
    context.lineCap = "round";
    context.lineJoin = "round";
    context.beginPath();
    stroke.points.forEach(([x, y]) => context.lineTo(x, y));
    context.stroke();
  }
}

function drawPalettes() {
  teaching.hidden = !isTeaching();
  correcting.hidden = !isCorrecting();
  for (const node of document.querySelectorAll("[data-key=b]")) {
    setPressed(node, isTeaching());
  }
  for (const node of document.querySelectorAll("[data-key=v]")) {
    setPressed(node, isCorrecting());
  }
  for (const node of stage.frame.querySelectorAll("[data-cell]")) {
    setPressed(node, node.dataset.cell === state.brush);
  }
}

function drawLesson() {
  const { notes, behind, turned, unspread } = state.study.teaching;
  spread.hidden = unspread === 0;
  if (notes.length === 0) {
    lesson.replaceChildren(INVITATION);
    return;
  }
  lesson.replaceChildren(element("span", "turned", progress(behind, turned)));
  for (const { text, warns } of notes) {
    lesson.append(element("span", warns ? "warning" : "", `${text} `));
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
