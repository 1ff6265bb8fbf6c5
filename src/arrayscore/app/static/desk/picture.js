// The spot's picture on its slide, and the tools that work on it.
import { byId, element } from "shared/dom.js";
import { get } from "../server.js";
import { centreOf } from "../viewer/boxes.js";
import { Viewer } from "../viewer/viewer.js";
import { preloadCells, startCells } from "./cells.js";
import { startNeighbours } from "./neighbours.js";
import { isBlind, state, watch } from "./state.js";

export { toggleCells, togglePixels } from "./cells.js";
export { showSlide } from "./neighbours.js";

const LINGER_MS = 150; // for which the last spot may stay on screen, so that nothing flickers

export const stage = new Viewer(byId("stage"));

const note = element("div", "viewer-note");
const tools = [];
let wantedKey = null;
let shownSpotId = null;
let ahead = null; // the next spot's image, as {key, answer}
let keptPxPerUm = null; // set while the reader is zoomed in

export function startPicture() {
  stage.frame.append(note);
  stage.onDrag = (point, event) => (event.shiftKey ? null : toolInUse()?.onDrag?.(point));
  stage.onClick = (point) => toolInUse()?.onClick?.(point);
  stage.onHover = (point) => toolInUse()?.cursorAt(point);
  stage.onDoubleClick = (point) => {
    if (!state.pen && !state.brush) {
      stage.zoom(2, point);
    }
  };
  watch(["spot"], followSpot);
  startNeighbours();
  if (!isBlind) {
    startCells();
  }
}

/** Offer a tool, {isInUse, cursorAt, onClick, onDrag}. Of those in use, the last offered acts. */
export function addTool(tool) {
  tools.unshift(tool);
}

/** Return the spot that the picture shows, unless the desk has gone on to another. */
export function spotInPicture() {
  return stage.image && state.spot?.id === shownSpotId ? state.spot : null;
}

/** Fetch a spot's picture and cells ahead of its turn. */
export function preloadPicture(spot) {
  const next = { key: keyOf(spot), answer: get(`viewer/spots/${spot.id}`) };
  ahead = next;
  next.answer.then(
    (image) => stage.preload(image),
    () => (next.key = null),
  );
  if (!isBlind) {
    preloadCells(spot);
  }
}

function toolInUse() {
  return spotInPicture() ? tools.find((tool) => tool.isInUse()) : null;
}

function keyOf(spot) {
  return spot ? `${spot.id} ${spot.picture}` : null;
}

async function followSpot() {
  const { spot } = state;
  const key = keyOf(spot);
  if (key === wantedKey) {
    stage.redraw(); // the view stays where the reader put it
    return;
  }
  wantedKey = key;
  noteZoom();
  note.textContent = "";
  stage.frame.dataset.spot = "";
  if (!spot) {
    stage.show(null);
    return;
  }
  const linger = setTimeout(() => key === wantedKey && stage.show(null), LINGER_MS);
  const answer = ahead?.key === key ? ahead.answer : get(`viewer/spots/${spot.id}`);
  const image = await answer.catch(() => null);
  clearTimeout(linger);
  if (key === wantedKey) {
    show(spot, image);
  }
}

function noteZoom() {
  const { image } = stage;
  if (image) {
    const isZoomedIn = !stage.isFitted && stage.scale > 1.01 * stage.scaleToFit(image.box);
    keptPxPerUm = isZoomedIn && image.mpp ? stage.scale / image.mpp : null;
  }
}

function show(spot, image) {
  shownSpotId = spot.id;
  stage.frame.dataset.spot = spot.id;
  stage.show(image);
  if (!image?.tiles && !image?.pictures.length) {
    note.textContent = "No picture";
    return;
  }
  stage.fit();
  const keptScale = keptPxPerUm * image.mpp;
  if (keptScale > stage.scale) {
    stage.lookAt(centreOf(image.box), keptScale);
  }
}
