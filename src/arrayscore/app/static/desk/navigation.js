// Moving through the queue, and keeping it in step with the decisions.
import { byId } from "shared/dom.js";
import { learnMarkers, markerOf } from "shared/markers.js";
import { get } from "../server.js";
import { preloadPicture } from "./picture.js";
import { isBlind, state, update } from "./state.js";
import { loadStudy } from "./study.js";

export const FILTERS = ["show", "marker", "slide", "search"];

const UNFILTERED = { show: "open", marker: "", slide: "0", search: "" };

export function isFiltered() {
  return ["marker", "slide", "search"].some((name) => byId(name).value !== UNFILTERED[name]);
}

/** Say whether a line of the queue still needs its reader. */
export function isToDo(line) {
  return isBlind ? !line.done : line.rank !== null;
}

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
  update({ hasQueue: true });
}

/** Set the filters, by name, and start at the top. One that is not given is unset. */
export function showList(filters) {
  for (const name of FILTERS) {
    const field = byId(name);
    field.value = filters[name] ?? UNFILTERED[name];
    if (field.selectedIndex === -1) {
      field.value = UNFILTERED[name];
    }
  }
  return loadQueue();
}

/** Show what the address asks for, as in `desk#spot=12` or `desk#show=ish&marker=er`. */
export async function followLink() {
  const { spot: spotId, ...filters } = Object.fromEntries(
    new URLSearchParams(location.hash.slice(1)),
  );
  history.replaceState(null, "", location.pathname);
  await showList(filters);
  if (/^\d+$/.test(spotId)) {
    showSpot(await fetchSpot(spotId));
    const isFromAPage = document.referrer.startsWith(location.origin) && history.length > 1;
    update({ wayBack: isFromAPage ? {} : null });
  }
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
  return { ...line, rank: null, done: true, hasLeft: true };
}

/** Go on or back. From a spot that was opened on the side, either leads to where the reader was. */
export function step(by) {
  if (state.wayBack?.spotId) {
    return goBack();
  }
  const isInPlace = state.queue[state.position]?.id === state.spot?.id;
  return goTo(isInPlace || by < 0 ? state.position + by : state.position);
}

/** Return from a thumbnail's spot, or to the page that linked to this one. */
export async function goBack() {
  const { wayBack } = state;
  if (wayBack?.spotId) {
    const spot = await fetchSpot(wayBack.spotId);
    update({ wayBack: null });
    showSpot(spot);
  } else if (wayBack) {
    history.back();
  }
}

/** Show the spot at a place in the queue. One past the last is the queue's end. */
export async function goTo(wanted) {
  if (wanted >= state.queue.length) {
    await loadStudy();
    mergeQueue(await fetchQueue());
  }
  const position = Math.max(0, Math.min(wanted, state.queue.length));
  if (position === state.queue.length) {
    update({ position, spot: null, wayBack: null });
    return;
  }
  const spot = await fetchSpot(state.queue[position].id);
  update({ wayBack: null });
  showSpot(spot);
  const next = state.queue[position + 1];
  if (next) {
    fetchSpot(next.id).then(preloadPicture, () => {});
  }
}

/** Look at a spot on the side, as from a thumbnail. The reader's place in the queue is kept. */
export async function openSpot(spotId) {
  const spot = await fetchSpot(spotId);
  let { wayBack } = state;
  if (state.spot && !wayBack?.spotId) {
    const name = `${markerOf(state.spot).label} ${state.spot.spot}`.trim();
    wayBack = { spotId: state.spot.id, words: ` to ${name}` };
  }
  update({ wayBack: wayBack?.spotId === spotId ? null : wayBack });
  showSpot(spot);
}

/** Put a spot on screen. The reader's place follows it, unless it is looked at on the side. */
export function showSpot(spot) {
  learnMarkers(spot.markers);
  const queue = [...state.queue];
  const index = queue.findIndex((line) => line.id === spot.id);
  if (index >= 0) {
    queue[index] = { ...queue[index], ...spot.line };
  }
  const position = index >= 0 && !state.wayBack?.spotId ? index : state.position;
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
    const done = line.done || (!isOpen && (wasOpen || queue[index].done));
    queue[index] = { ...queue[index], ...line, done };
  } else if (isOpen && listsEveryOpenSpot()) {
    queue.splice(position + 1, 0, line);
  }
}

function listsEveryOpenSpot() {
  return byId("show").value === "open" && !byId("search").value && byId("slide").value === "0";
}
