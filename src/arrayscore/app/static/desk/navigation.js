// Moving through the queue, and keeping it in step with the decisions.
import { byId } from "shared/dom.js";
import { learnMarkers } from "shared/markers.js";
import { get } from "../server.js";
import { preloadPicture } from "./picture.js";
import { state, update } from "./state.js";

export const FILTERS = ["show", "marker", "slide", "search"];

export function fetchQueue() {
  return get("queue", FILTERS.map((name) => [name, byId(name).value]));
}

export function fetchSpot(spotId) {
  return get(`spots/${spotId}`);
}

/** Start again at the top of the queue that the filters ask for. */
export async function loadQueue() {
  update({ queue: await fetchQueue(), position: 0 });
  await goTo(0);
}

/** Take in a newer queue. Finished lines stay, so that the reader does not lose their place. */
export function mergeQueue(newer) {
  const newerById = new Map(newer.map((line) => [line.id, line]));
  const listedIds = new Set(state.queue.map((line) => line.id));
  const kept = state.queue.map((line) => newerById.get(line.id) ?? finished(line));
  const added = newer.filter((line) => !listedIds.has(line.id));
  update({ queue: [...kept, ...added] });
}

function finished(line) {
  return { ...line, rank: null, done: true };
}

export function step(by) {
  return goTo(state.position + by);
}

/** Show the spot at a place in the queue. One past the last is the queue's end. */
export async function goTo(wanted) {
  if (wanted >= state.queue.length) {
    mergeQueue(await fetchQueue());
  }
  const position = Math.max(0, Math.min(wanted, state.queue.length));
  if (position === state.queue.length) {
    update({ position, spot: null });
    return;
  }
  await openSpot(state.queue[position].id);
  const next = state.queue[position + 1];
  if (next) {
    fetchSpot(next.id).then(preloadPicture, () => {});
  }
}

export async function openSpot(spotId) {
  showSpot(await fetchSpot(spotId));
}

/** Put a spot on screen. One that is not in the queue leaves the reader's place there. */
export function showSpot(spot) {
  learnMarkers(spot.markers);
  const queue = [...state.queue];
  let position = queue.findIndex((line) => line.id === spot.id);
  if (position >= 0) {
    queue[position] = spot.line;
  } else {
    position = state.position;
  }
  for (const line of spot.related) {
    followRelated(queue, position, line);
  }
  update({ spot, queue, position });
}

/** A decision can refer the patient or clear them, which opens or finishes their other spots. */
function followRelated(queue, position, line) {
  const index = queue.findIndex((listed) => listed.id === line.id);
  const isOpen = line.rank !== null;
  if (index >= 0) {
    const wasOpen = queue[index].rank !== null;
    queue[index] = wasOpen && !isOpen ? finished(line) : line;
  } else if (isOpen && listsEveryOpenSpot()) {
    queue.splice(position + 1, 0, line);
  }
}

function listsEveryOpenSpot() {
  return byId("show").value === "open" && !byId("search").value && byId("slide").value === "0";
}
