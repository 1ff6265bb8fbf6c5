// The changes that the page can ask for. Each is previewed first.
import { pageData } from "shared/dom.js";
import { say } from "../message.js";
import { propose } from "../preview.js";
import { editedGrid, loadGrid, state, update } from "./state.js";

export function proposeGrid() {
  if (state.earlier.length > 0) {
    say("Working out what changes…", { stays: true });
    return propose("grid/save", editedGrid(), loadGrid);
  }
}

/** With no `area`, the whole slide is one array. */
export function proposeOutline(area, another = false) {
  update({ outlining: null });
  say("Finding the grid…", { stays: true });
  const outline = { slide_id: pageData.slide_id, area, another };
  return propose("grid/outline", outline, area && !another ? loadGrid : backToSlides);
}

export function proposeSpecimen() {
  return propose("grid/specimen", { slide_id: pageData.slide_id }, backToSlides);
}

function backToSlides() {
  location.assign("slides");
}
