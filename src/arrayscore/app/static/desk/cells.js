// The cells on the spot's picture, with their legend. They follow the thresholds that are tried.
import { element, image } from "shared/dom.js";
import { get, post } from "../server.js";
import { drawCells, unpackCells } from "../viewer/cells.js";
import { legendLines } from "../viewer/legend.js";
import { spotInPicture, stage } from "./picture.js";
import { state, watch } from "./state.js";

const legend = element("div", "viewer-legend");
let shown = null; // {spotId, key, cells}; a request that failed leaves no cells
let ahead = null; // the next spot's, as {key, answer}
let isAsking = false;
let showsCells = true;
let showsPixels = false;
let pixelLabels = null;

export function startCells() {
  stage.frame.append(legend);
  stage.addLayer(drawLayer);
  watch(["spot", "trial"], fetchCells);
  watch(["spot", "brush"], drawAll);
}

export function toggleCells() {
  showsCells = !showsCells;
  drawAll();
}

/** Show or hide what a lab's trained pixel labeller made of the spot. */
export function togglePixels() {
  showsPixels = !showsPixels;
  drawAll();
}

export function preloadCells(spot) {
  if (spot.picture) {
    ahead = { key: keyOf(spot, null), answer: request(spot, null) };
  }
}

/** Return the cells of the spot on screen, if they have come. */
export function cellsInPicture() {
  return shown?.spotId === state.spot?.id ? shown?.cells : null;
}

function keyOf(spot, thresholds) {
  return JSON.stringify([spot.id, spot.overlay_version, spot.status, thresholds]);
}

function request(spot, thresholds) {
  const path = `viewer/spots/${spot.id}/cells`;
  return (thresholds ? post(path, thresholds) : get(path)).then(unpackCells, () => null);
}

/** Ask one question at a time, since a slider moves far more often than answers come. */
async function fetchCells() {
  const { spot, trial } = state;
  if (isAsking || !spot?.picture) {
    return;
  }
  const thresholds = trial?.isMoved ? trial.thresholds : null;
  const key = keyOf(spot, thresholds);
  if (key === shown?.key) {
    return;
  }
  isAsking = true;
  const cells = await (ahead?.key === key ? ahead.answer : request(spot, thresholds));
  isAsking = false;
  shown = { spotId: spot.id, key, cells };
  drawAll();
  fetchCells();
}

function drawAll() {
  const cells = cellsInPicture();
  const lines = cells && isShowing() ? legendLines(cells, { everyType: Boolean(state.brush) }) : [];
  legend.replaceChildren(...lines);
  if (showsPixels && cells?.pixels && pixelLabels?.getAttribute("src") !== cells.pixels) {
    pixelLabels = image("", cells.pixels);
    pixelLabels.onload = () => stage.redraw();
  }
  stage.redraw();
}

function isShowing() {
  return showsCells && Boolean(state.spot?.picture);
}

function drawLayer(context, view) {
  const cells = spotInPicture() && cellsInPicture();
  if (!cells) {
    return;
  }
  if (showsPixels && pixelLabels?.naturalWidth && pixelLabels.getAttribute("src") === cells.pixels) {
    context.imageSmoothingEnabled = false;
    context.drawImage(pixelLabels, ...stage.image.box);
  }
  if (isShowing()) {
    drawCells(context, view, cells, { mpp: stage.image.mpp, everyType: Boolean(state.brush) });
  }
}
