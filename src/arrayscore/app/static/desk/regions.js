// Drawing round a region, to leave it out or to score it alone.
import { setPressed } from "shared/dom.js";
import { traceRing } from "../viewer/boxes.js";
import { decide, onSpotInView } from "./decisions.js";
import { addTool, spotInPicture, stage } from "./picture.js";
import { state, update, watch } from "./state.js";

export const COLOURS = { skip: "#ffb000", score: "#00c070" };
const VEIL = "#252b3366"; // over what is not counted

let outline = null; // the one under the pointer

export function startRegions() {
  addTool({ isInUse: () => state.pen, cursorAt: () => "crosshair", onDrag: beginOutline });
  stage.addLayer(drawLayer);
  watch(["pen"], drawButtons);
  watch(["pen", "spot"], dropOutlineIfOutdated);
}

/** Take up the pen for "skip" or "score", or put that pen down. */
export function togglePen(kind) {
  update({ pen: state.pen === kind ? null : kind, brush: null });
}

function beginOutline(start) {
  const drawn = { spotId: state.spot.id, kind: state.pen, ring: [start.map(Math.round)] };
  outline = drawn;
  return {
    move(point) {
      drawn.ring.push(point.map(Math.round));
      stage.redraw();
    },
    end() {
      if (outline === drawn) {
        update({ pen: null });
        onSpotInView(() => decide("regions", { kind: drawn.kind, ring: drawn.ring }));
      }
    },
    cancel: dropOutline,
  };
}

function dropOutlineIfOutdated() {
  if (outline && (outline.spotId !== state.spot?.id || outline.kind !== state.pen)) {
    dropOutline();
  }
}

function dropOutline() {
  outline = null;
  stage.redraw();
}

function drawLayer(context, view) {
  const regions = spotInPicture()?.regions ?? [];
  veilWhatIsLeftOut(context, view, regions);
  context.lineWidth = 2.5 * view.pixel;
  context.lineJoin = "round";
  const drawn = outline ? [{ kind: outline.kind, rings: [outline.ring] }] : [];
  for (const { kind, rings } of [...regions, ...drawn]) {
    context.beginPath();
    rings.forEach((ring) => traceRing(context, ring));
    context.strokeStyle = COLOURS[kind];
    context.stroke();
  }
}

function veilWhatIsLeftOut(context, view, regions) {
  context.fillStyle = VEIL;
  for (const { rings } of regions.filter((region) => region.kind === "skip")) {
    context.beginPath();
    rings.forEach((ring) => traceRing(context, ring));
    context.fill("evenodd");
  }
  const scored = regions.filter((region) => region.kind === "score");
  if (scored.length > 0) {
    context.save();
    for (const { rings } of scored) {
      context.beginPath();
      context.rect(...view.box);
      rings.forEach((ring) => traceRing(context, ring));
      context.clip("evenodd");
    }
    context.fillRect(...view.box);
    context.restore();
  }
}

function drawButtons() {
  for (const button of document.querySelectorAll("[data-pen]")) {
    setPressed(button, button.dataset.pen === state.pen);
  }
}
