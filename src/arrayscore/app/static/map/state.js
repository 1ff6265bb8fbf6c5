// What the page shows. It changes only when an answer has come, so it is also what is confirmed.

export const state = {
  /** Every slide of the study, and the one in hand. */
  slides: [],
  slide: null,
  /** The file and how to read it; null for the map as the study has stored it, or for none. */
  choice: null,
  /** The server's answer to that choice. */
  trial: null,
  /** The way that is laid on the slide. Where nothing favours one, a person must pick it. */
  way: null,
  isPicked: false,
  showsReference: false,
};

export function counted(count, noun) {
  return `${count} ${noun}${count === 1 ? "" : "s"}`;
}
