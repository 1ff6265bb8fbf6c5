// All that the desk's page holds. Only `update` changes it, and each part of the page draws itself
// again when what it watches has changed.
import { pageData } from "shared/dom.js";

export const isBlind = pageData.blind;
export const isManager = ["manager", "owner"].includes(pageData.rights);

export const state = {
  /** The study's markers, slides, unsettled maps and teaching, as of its `revision`. */
  study: null,
  /** The queue's lines, each {id, name, origin, rank, done}, and the reader's place in them. */
  queue: [],
  position: 0,
  hasQueue: false,
  /** Where the reader was before a thumbnail or a link, {spotId, words}; else null. */
  wayBack: null,
  /** The spot on screen, as the server sent it; null at the end of the queue. */
  spot: null,
  /** The score whose letter was pressed, and whose digit comes next. */
  awaitedScore: null,
  /** The kind of region that is being drawn: "skip", "score" or null. */
  pen: null,
  /** The tool that teaches or corrects cells, or null; and the type that was taught last. */
  brush: null,
  lastBrush: "tumour",
  /** The thresholds on the sliders, {thresholds, isMoved}; null while those are hidden. */
  trial: null,
  /** The slide in the dialog, {slide, spots, patients, fits}; null while that is closed. */
  slideView: null,
  /** The label of the fit that is drawn on it, if any. */
  shownFit: null,
  /** Whether a click on it is the place to which the spot moves. */
  isRelocating: false,
};

const watchers = [];

/** Call `draw` with the state as it was before, whenever one of the named parts is set. */
export function watch(names, draw) {
  watchers.push({ names, draw });
}

export function update(changes) {
  const before = { ...state };
  Object.assign(state, changes);
  for (const { names, draw } of watchers) {
    if (names.some((name) => name in changes)) {
      draw(before);
    }
  }
}
