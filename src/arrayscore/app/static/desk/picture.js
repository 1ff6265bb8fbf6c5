// The spot's picture, with its cells, its regions and the line that is being drawn.
import { byId, image, pageData, svgElement } from "shared/dom.js";
import { endings, layers, overlayAddress, tissue } from "shared/pictures.js";
import { Stage } from "shared/stage.js";
import { isBlind, state, watch } from "./state.js";

// A specimen is too large to fetch whole. Once it is drawn this wide, and the view has rested,
// the part in view is fetched.
const SPECIMEN_UM = 2000;
const DETAIL_FROM_PX = 3000;
const REST_MS = 200;

export const stage = new Stage(byId("stage"), byId("canvas"), byId("ruler"));
let restTimer = null;

export function startPicture() {
  window.onresize = () => stage.fit();
  stage.onMove = () => {
    clearTimeout(restTimer);
    restTimer = setTimeout(drawDetail, REST_MS);
  };
  watch(["spot"], drawPicture);
  watch(["spot", "queue"], drawExcuse);
  watch(["spot", "path"], drawOutlines);
  watch(["pen", "brush"], drawCursor);
}

/** Return the width and height of a spot in the pixels of its slide or file. */
function sizeInPixels(spot) {
  return spot.size_um.map((um) => um / spot.mpp);
}

/** Return the pixel of the slide or file that is under the pointer, as [x, y]. */
export function pixelAt(event) {
  const [width] = sizeInPixels(state.spot);
  const [left, top] = state.spot.corner;
  const scale = width / stage.width;
  const x = left + (event.offsetX - stage.left) * scale;
  const y = top + (event.offsetY - stage.top) * scale;
  return [Math.round(x), Math.round(y)];
}

/** Show the cells as an SVG text has them; with none, as the study has them. */
export function showOverlay(svg) {
  const overlay = stage.canvas.querySelector(".overlay");
  if (!overlay) {
    return;
  }
  let address = overlayAddress(state.spot);
  if (svg) {
    address = `data:image/svg+xml,${encodeURIComponent(svg)}`;
  }
  if (overlay.getAttribute("src") !== address) {
    overlay.src = address;
  }
}

function drawPicture(before) {
  const { spot } = state;
  if (!spot?.picture) {
    stage.show([]);
  } else if (spot.picture === before.spot?.picture) {
    showOverlay(); // the view stays where the reader put it
  } else {
    const images = isBlind ? [tissue(spot)] : layers(spot);
    stage.show(images, spot.size_um);
    // The stored picture shows at once; the scan's own resolution replaces it when it is ready.
    const full = image("full", spot.picture + endings.full, images[0].alt);
    full.decode().then(() => images[0].replaceWith(full), () => {});
  }
}

function drawExcuse() {
  byId("empty").textContent = excuse();
}

/** Say why there is no picture. */
function excuse() {
  if (state.spot) {
    return state.spot.picture ? "" : "No picture";
  }
  const open = state.queue.filter((line) => (isBlind ? !line.done : line.rank !== null));
  if (open.length > 0) {
    return `End of the queue: ${open.length} still open`;
  }
  return "Nothing is left to review here";
}

function drawCursor() {
  stage.isLocked = Boolean(state.pen || state.brush);
  stage.frame.classList.toggle("drawing", stage.isLocked);
}

function drawOutlines() {
  const { spot, path, pen } = state;
  stage.canvas.querySelector("svg")?.remove();
  if (!spot?.picture) {
    return;
  }
  const outlines = spot.regions.map((region) => outline(region.kind, region.rings));
  if (path.length > 0) {
    outlines.push(pen ? outline(pen, [path]) : brushStroke(path));
  }
  const viewBox = [...spot.corner, ...sizeInPixels(spot)].join(" ");
  stage.canvas.append(svgElement("svg", { viewBox }, ...outlines));
}

function outline(kind, rings) {
  const closedPaths = rings.map((ring) => `M${ring.join("L")}Z`);
  return svgElement("path", { class: kind, d: closedPaths.join("") });
}

function brushStroke(points) {
  const width = (2 * pageData.brush_um) / state.spot.mpp;
  const style = `stroke-width: ${width}px`;
  return svgElement("path", { class: "stroke", style, d: `M${points.join("L")}` });
}

async function drawDetail() {
  const { spot } = state;
  const isSpecimen = spot?.picture && Math.max(...spot.size_um) >= SPECIMEN_UM;
  if (!isSpecimen || stage.width < DETAIL_FROM_PX || stage.canvas.querySelector(".full")) {
    return;
  }
  const [width, height] = sizeInPixels(spot);
  const scale = width / stage.width;
  const x = Math.round(-stage.left * scale);
  const y = Math.round(-stage.top * scale);
  const side = Math.round(Math.max(stage.frame.clientWidth, stage.frame.clientHeight) * scale);
  const detail = image("detail", `spots/${spot.id}/detail.jpg?x=${x}&y=${y}&side=${side}`);
  detail.style.left = `${(100 * x) / width}%`;
  detail.style.top = `${(100 * y) / height}%`;
  detail.style.width = `${(100 * side) / width}%`;
  detail.style.height = `${(100 * side) / height}%`;
  const hasArrived = await detail.decode().then(() => true, () => false);
  if (hasArrived && state.spot?.id === spot.id) {
    stage.canvas.querySelector(".detail")?.remove();
    stage.canvas.firstChild.after(detail);
  }
}
