// The grid as it stands on the page. The server makes each edit; nothing is stored until it is saved.
import { pageData } from "shared/dom.js";
import { get, post } from "../server.js";

export const state = {
  places: [],
  earlier: [], // the grids before each edit, for undo
  chosen: null, // one of the places
  dragged: null, // the chosen spot as it follows the pointer
  area: null,
  others: [], // the file's other arrays
  outlining: null, // {another, box} while an array is being outlined
  seen: "",
};

const listeners = [];

export function onChange(listener) {
  listeners.push(listener);
}

export function update(values) {
  Object.assign(state, values);
  for (const listener of listeners) {
    listener();
  }
}

export async function loadGrid() {
  const stored = await get(`grid/${pageData.slide_id}`);
  update({ ...stored, earlier: [], chosen: null, outlining: null });
}

export function editedGrid() {
  return { slide_id: pageData.slide_id, seen: state.seen, places: state.places };
}

/** Make an edit. Names may change by it, so the place that is chosen afterwards is the one at `at`. */
export async function edit(action, values, at = centreOf(state.chosen)) {
  try {
    const { places } = await post("grid/edit", { ...editedGrid(), action, ...values });
    update({ places, earlier: [...state.earlier, state.places], chosen: nearest(places, at) });
  } finally {
    update({ dragged: null });
  }
}

export function undo() {
  if (state.earlier.length > 0) {
    const places = state.earlier.at(-1);
    const chosen = state.chosen && nearest(places, centreOf(state.chosen));
    update({ places, earlier: state.earlier.slice(0, -1), chosen });
  }
}

export function centreOf(place) {
  return [place.x, place.y];
}

export function distance(place, [x, y]) {
  return Math.hypot(place.x - x, place.y - y);
}

/** A spot wins over an empty place that lies under it. */
export function nearest(places, point) {
  const farness = (place) => distance(place, point) + (place.present ? 0 : 1);
  return places.reduce((best, place) => (farness(place) < farness(best) ? place : best));
}
