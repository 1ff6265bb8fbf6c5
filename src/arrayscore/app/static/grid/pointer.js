// What the mouse does on the slide. Only the chosen spot can be dragged, so panning moves none.
import { inTurn } from "../turns.js";
import { proposeOutline } from "./saving.js";
import { centreOf, distance, edit, nearest, state, update } from "./state.js";

const RIM_PX = 7;
const LEAST_DIAMETER = 8; // in the slide's pixels

export function startPointer(viewer) {
  viewer.onClick = (point) => inTurn(() => update({ chosen: placeAt(point) }));
  viewer.onDoubleClick = (point) => {
    if (placeAt(point)?.present) {
      viewer.zoom(2, point);
    } else {
      inTurn(() => edit("add", { point }, point));
    }
  };
  viewer.onHover = (point) => {
    if (state.outlining) {
      return "crosshair";
    }
    const cursors = { rim: "nwse-resize", inside: "move" };
    return cursors[partOfChosen(viewer, point)] ?? (placeAt(point) ? "pointer" : undefined);
  };
  viewer.onDrag = (point) => {
    if (state.outlining) {
      return outlining(point);
    }
    const drags = { rim: resizing, inside: moving };
    return drags[partOfChosen(viewer, point)]?.(state.chosen, point) ?? null;
  };
}

function placeAt(point) {
  const place = state.places.length > 0 && nearest(state.places, point);
  return place && distance(place, point) < place.diameter / 2 ? place : null;
}

function partOfChosen(viewer, point) {
  if (!state.chosen?.present) {
    return null;
  }
  const radiusPx = (state.chosen.diameter / 2) * viewer.scale;
  const beyondRimPx = distance(state.chosen, point) * viewer.scale - radiusPx;
  if (Math.abs(beyondRimPx) < Math.min(RIM_PX, radiusPx / 3)) {
    return "rim";
  }
  return beyondRimPx < 0 ? "inside" : null;
}

function moving(spot, [startX, startY]) {
  const moved = ([x, y]) => ({ ...spot, x: spot.x + x - startX, y: spot.y + y - startY });
  return {
    move: (point) => update({ dragged: moved(point) }),
    end: (point) => {
      const centre = centreOf(moved(point)).map(Math.round);
      inTurn(() => edit("move", { name: spot.name, point: centre }, centre));
    },
    cancel: () => update({ dragged: null }),
  };
}

function resizing(spot) {
  const diameterTo = (point) => Math.max(LEAST_DIAMETER, Math.round(2 * distance(spot, point)));
  return {
    move: (point) => update({ dragged: { ...spot, diameter: diameterTo(point) } }),
    end: (point) => inTurn(() => edit("resize", { name: spot.name, diameter: diameterTo(point) })),
    cancel: () => update({ dragged: null }),
  };
}

function outlining([startX, startY]) {
  const { another } = state.outlining;
  const boxTo = ([x, y]) => {
    const box = [Math.min(x, startX), Math.min(y, startY), Math.abs(x - startX), Math.abs(y - startY)];
    return box.map(Math.round);
  };
  return {
    move: (point) => update({ outlining: { another, box: boxTo(point) } }),
    end: (point) => inTurn(() => proposeOutline(boxTo(point), another)),
    cancel: () => update({ outlining: null }),
  };
}
