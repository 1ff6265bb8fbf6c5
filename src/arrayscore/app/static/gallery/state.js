// All that the gallery holds.

export const COLUMNS = 6;
export const PAGE_SIZE = 2 * COLUMNS;

export const state = {
  /** The marker's bands, each {label, ids}, and all their spots' ids in that order. */
  bands: [],
  ids: [],
  /** The page on screen, counted from 0, its spots, and the place of the chosen one among them. */
  page: 0,
  cards: [],
  chosen: 0,
  /** The ids of the spots that the reader does not want accepted. */
  leftOut: new Set(),
  /** Whether the middle of each spot is enlarged. */
  isCloser: false,
};

export function pageCount() {
  return Math.ceil(state.ids.length / PAGE_SIZE);
}

/** Say whether a spot can be accepted from its small picture. */
export function canAccept(card) {
  return !card.is_read && card.doubts.length === 0;
}

export function cardsToAccept() {
  return state.cards.filter((card) => canAccept(card) && !state.leftOut.has(card.id));
}
