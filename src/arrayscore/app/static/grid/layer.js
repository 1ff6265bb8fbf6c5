// The grid, drawn over the slide.
import { drawLabel } from "../viewer/labels.js";
import { state } from "./state.js";

const COLOURS = { spot: "#1769b0", doubt: "#e07000", extra: "#8a3fb0", empty: "#7d8894" };
const ROOM_FOR_SOME_NAMES_PX = 26; // a spot's width on the screen
const ROOM_FOR_ALL_NAMES_PX = 80;

export function drawGrid(context, view) {
  const places = state.places.map((place) => (place === state.chosen && state.dragged) || place);
  drawRows(context, view, places);
  for (const place of places) {
    drawPlace(context, view, place, place.name === state.chosen?.name);
  }
  for (const other of state.others) {
    drawBox(context, view, other.area, COLOURS.empty);
    const [left, top, width] = other.area;
    drawLabel(context, view, other.name, [left + width / 2, top + 10 * view.pixel]);
  }
  const box = state.outlining?.box ?? state.area;
  if (box) {
    drawBox(context, view, box, COLOURS.spot);
  }
}

/** A spot that was given the wrong row bends its row's line. */
function drawRows(context, view, places) {
  context.beginPath();
  let last = null;
  for (const place of places.filter(({ row }) => row)) {
    if (last?.row === place.row) {
      const length = Math.hypot(place.x - last.x, place.y - last.y) || 1;
      const [across, down] = [(place.x - last.x) / length, (place.y - last.y) / length];
      context.moveTo(last.x + (across * last.diameter) / 2, last.y + (down * last.diameter) / 2);
      context.lineTo(place.x - (across * place.diameter) / 2, place.y - (down * place.diameter) / 2);
    }
    last = place;
  }
  context.lineWidth = 2 * view.pixel;
  context.strokeStyle = COLOURS.spot;
  context.stroke();
}

function drawPlace(context, view, place, isChosen) {
  context.beginPath();
  context.arc(place.x, place.y, place.diameter / 2, 0, 2 * Math.PI);
  context.setLineDash(place.present ? [] : [4 * view.pixel, 4 * view.pixel]);
  context.lineWidth = (isChosen ? 4 : place.doubt ? 3 : 1.5) * view.pixel;
  context.strokeStyle = colourOf(place);
  context.stroke();
  context.setLineDash([]);
  const widthPx = place.diameter * view.scale;
  const isLandmark = !place.row || place.row === 1 || place.column === 1 || place.doubt;
  if (isChosen || widthPx > (isLandmark ? ROOM_FOR_SOME_NAMES_PX : ROOM_FOR_ALL_NAMES_PX)) {
    const top = place.y - place.diameter / 2 + 9 * view.pixel; // so that it hides little tissue
    const y = widthPx > ROOM_FOR_ALL_NAMES_PX ? top : place.y;
    drawLabel(context, view, place.name, [place.x, y], { size: 11, colour: colourOf(place) });
  }
}

function colourOf(place) {
  if (!place.present) {
    return COLOURS.empty;
  }
  if (place.doubt) {
    return COLOURS.doubt;
  }
  return place.row ? COLOURS.spot : COLOURS.extra;
}

function drawBox(context, view, box, colour) {
  context.lineWidth = 2 * view.pixel;
  context.strokeStyle = colour;
  context.strokeRect(...box);
}
