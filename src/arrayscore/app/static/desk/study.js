// Following the study as it changes: at this desk, at others, by commands and by a scoring run.
import { learnMarkers } from "shared/markers.js";
import { say } from "../message.js";
import { get } from "../server.js";
import { isIdle, watchForTurns } from "../turns.js";
import { fetchQueue, fetchSpot, mergeQueue, showSpot } from "./navigation.js";
import { state, update } from "./state.js";

const LOOK_EVERY_MS = 1000;

let isPointerDown = false;

export async function loadStudy() {
  showStudy(await get("study"));
}

function showStudy(study) {
  learnMarkers(study.markers);
  update({ study });
}

/** Fetch again all that is on screen. */
export async function reload() {
  showAll(await fetchAll());
}

async function fetchAll() {
  const study = await get("study"); // first, so that the rest is at least of its revision
  const slideId = state.slideView?.slide_id;
  const [queue, spot, slideView] = await Promise.all([
    fetchQueue(),
    state.spot && fetchSpot(state.spot.id).catch(nullIfGone),
    slideId && get(`slides/${slideId}`).catch(nullIfGone),
  ]);
  return { study, queue, spot, slideView };
}

/** A decision's answer has all that it changed, so it calls for no second look at the study. */
export function keepUpWith({ revision, revision_before: revisionBefore }) {
  if (state.study.revision === revisionBefore) {
    state.study.revision = revision;
  }
}

function nullIfGone(refusal) {
  if (refusal.code === "NO_SUCH_SPOT" || refusal.code === "NO_SUCH_SLIDE") {
    return null;
  }
  throw refusal;
}

function showAll({ study, queue, spot, slideView }) {
  showStudy(study);
  mergeQueue(queue);
  if (!spot) {
    update({ spot: null });
  } else if (JSON.stringify(spot) !== JSON.stringify(state.spot)) {
    showSpot(spot);
  }
  if (state.slideView && JSON.stringify(slideView) !== JSON.stringify(state.slideView)) {
    update({ slideView: slideView ?? null });
  }
}

/** Keep looking for changes, for as long as the page is open. */
export async function followOthers() {
  document.onpointerdown = () => (isPointerDown = true);
  document.onpointerup = () => (isPointerDown = false);
  document.onpointercancel = document.onpointerup;
  for (;;) {
    await new Promise((resolve) => setTimeout(resolve, LOOK_EVERY_MS));
    if (isIdle()) {
      await lookForChanges().catch(() => {}); // a stopped desk is reported at the next key
    }
  }
}

/** This takes no turn: no key may wait behind it, and so act on what its reader has not seen. */
async function lookForChanges() {
  const readerHasRested = watchForTurns();
  const { revision } = await get("revision");
  if (revision === state.study.revision) {
    return;
  }
  const fetched = await fetchAll();
  if (!readerHasRested() || isReaderAtWork()) {
    return;
  }
  const before = state.spot;
  showAll(fetched);
  if (before && before.state !== state.spot?.state) {
    say(`${before.spot} has changed, and is shown as it is now`);
  }
}

function isReaderAtWork() {
  const isTyping = document.querySelector("input[data-edited]") !== null;
  return isTyping || state.awaitedScore !== null || isPointerDown;
}
