// The slide around the spot. It is dimmed, and a click on another spot opens that one.
import { say } from "../message.js";
import { inTurn } from "../turns.js";
import { traceRing } from "../viewer/boxes.js";
import { drawLabel } from "../viewer/labels.js";
import { fetchSlide } from "../viewer/viewer.js";
import { openSpot } from "./navigation.js";
import { addTool, spotInPicture, stage } from "./picture.js";
import { state } from "./state.js";

const VEIL = [27, 36, 48]; // red, green and blue
const VEIL_OPACITY = { near: 0.3, far: 0.1 };
const FAR_SHARE = 0.7; // of the zoom at which the spot fits; under it, the slide is being looked at
const NAMED_FROM_PX = 34; // a spot that is drawn smaller has no room for its name

let slide = { slideId: null, revision: null, spots: [] };
let lastView = null; // of the slide, when a spot was last chosen on it

export function startNeighbours() {
  stage.addLayer(drawLayer);
  addTool({
    isInUse: () => true,
    cursorAt: (point) => (neighbourAt(point) ? "pointer" : undefined),
    onClick: openNeighbour,
  });
}

/** Zoom out to the slide, as it was when a spot was last chosen on it; or back to the spot. */
export function showSlide() {
  const { image } = stage;
  if (!image?.slide_id) {
    say("This image came as a file of its own, so it has no slide to show");
  } else if (isFar()) {
    stage.fit();
  } else if (lastView?.name === image.name) {
    stage.lookAt(lastView.centre, lastView.scale);
  } else {
    stage.fit(image.bounds);
  }
}

function isFar() {
  return stage.scale < FAR_SHARE * stage.scaleToFit(stage.image.box);
}

/** Return the slide's spots, and fetch them if they are not yet known. */
function spotsOnSlide() {
  const slideId = stage.image.slide_id;
  if (slide.slideId !== slideId || slide.revision !== state.study?.revision) {
    const spots = slide.slideId === slideId ? slide.spots : [];
    const wanted = { slideId, revision: state.study?.revision, spots };
    slide = wanted;
    fetchSlide(slideId).then((answer) => {
      wanted.spots = answer.spots.filter((spot) => spot.present);
      stage.redraw();
    }, () => {});
  }
  return slide.spots;
}

/** Close to the spot, a stray click must not open another. */
function neighbourAt([x, y]) {
  if (!stage.image.slide_id || !isFar()) {
    return undefined;
  }
  return spotsOnSlide().find((spot) => Math.hypot(spot.x - x, spot.y - y) <= spot.diameter / 2);
}

function openNeighbour(point) {
  const neighbour = neighbourAt(point);
  if (!neighbour) {
    return;
  }
  lastView = { name: stage.image.name, centre: stage.centre, scale: stage.scale };
  if (neighbour.id === state.spot.id) {
    stage.fit();
  } else {
    inTurn(() => openSpot(neighbour.id));
  }
}

function drawLayer(context, view) {
  const { outline } = stage.image;
  if (!outline || !spotInPicture()) {
    return;
  }
  // What was not measured with this spot is dimmed.
  context.fillStyle = `rgb(${VEIL.join(" ")} / ${isFar() ? VEIL_OPACITY.far : VEIL_OPACITY.near})`;
  context.beginPath();
  context.rect(...view.box);
  traceRing(context, outline);
  context.fill("evenodd");
  if (isFar()) {
    for (const spot of spotsOnSlide()) {
      drawSpot(context, view, spot);
    }
  }
}

function drawSpot(context, view, spot) {
  const isOpen = spot.id === state.spot.id;
  const radius = spot.diameter / 2;
  context.strokeStyle = isOpen ? "#27567f" : "#27567f55";
  context.lineWidth = (isOpen ? 3 : 1) * view.pixel;
  context.beginPath();
  context.arc(spot.x, spot.y, radius, 0, 2 * Math.PI);
  context.stroke();
  if (spot.diameter * view.scale >= NAMED_FROM_PX) {
    drawLabel(context, view, spot.name, [spot.x, spot.y - radius]);
  }
}
