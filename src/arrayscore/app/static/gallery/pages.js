// Fetching the order of the spots, and one page of them at a time.
import { button, byId, element, image } from "shared/dom.js";
import { learnMarkers } from "shared/markers.js";
import { endings } from "shared/pictures.js";
import { capital } from "shared/words.js";
import { get } from "../server.js";
import { inTurn } from "../turns.js";
import { drawCards } from "./cards.js";
import { PAGE_SIZE, pageCount, state } from "./state.js";

export const FILTERS = ["marker", "slide", "show"];

let nextPictures = []; // kept, so that the browser goes on fetching them

export function chosenFilters() {
  return Object.fromEntries(FILTERS.map((name) => [name, byId(name).value]));
}

/** Show what the address asks for, as in `gallery#marker=er`, or where the reader has left it. */
export function followLink() {
  const asked = Object.fromEntries(new URLSearchParams(location.hash.slice(1)));
  const { marker = "", slide, show, place, out = "" } = asked;
  state.leftOut = new Set(out.split(",").filter(Boolean).map(Number));
  const filters = { marker, slide: Number(slide) || 0, show: show === "unread" ? show : "all" };
  return loadOrder(filters, Number(place) || 0);
}

/** Keep the reader's place in the address, so that the way back from the desk leads to it. */
export function rememberPlace() {
  const place = state.page * PAGE_SIZE + state.chosen;
  const query = new URLSearchParams({ ...chosenFilters(), place, out: [...state.leftOut] });
  history.replaceState(null, "", `#${query}`);
}

export async function loadOrder(filters, place = 0) {
  const { markers, marker, slides, bands } = await get("gallery/order", filters);
  learnMarkers(markers);
  const named = Object.entries(markers).map(([key, { label }]) => [key, label || key || "Stain"]);
  setChoices(byId("marker"), named, marker);
  setChoices(byId("slide"), [[0, "All slides"], ...slides], filters.slide);
  byId("slide").hidden = slides.length < 2;
  byId("show").value = filters.show;
  state.bands = bands;
  state.ids = bands.flatMap((band) => band.ids);
  byId("bands").replaceChildren(...bands.filter((band) => band.label).map(bandButton));
  await goTo(place);
}

function setChoices(menu, choices, chosen) {
  menu.replaceChildren(...choices.map(([value, text]) => new Option(text, value)));
  menu.value = chosen;
  menu.selectedIndex = Math.max(menu.selectedIndex, 0);
  menu.hidden = choices.length === 0;
}

function bandButton({ label, ids }) {
  const go = () => inTurn(() => goTo(state.ids.indexOf(ids[0])));
  const [name] = label.split(",");
  return button("quiet", go, element("b", "", capital(name)), ` (${ids.length})`);
}

/** Choose the spot at a place in the order, on whichever page that is. */
export async function goTo(wanted) {
  const place = Math.max(0, Math.min(wanted, state.ids.length - 1));
  const page = Math.floor(place / PAGE_SIZE);
  const cards = await fetchPage(page);
  Object.assign(state, { page, cards, chosen: Math.min(place % PAGE_SIZE, cards.length - 1) });
  drawCards();
  fetchPage(page + 1).then(preloadPictures, () => {});
}

export async function turnPage(by) {
  const page = state.page + by;
  if (page >= 0 && page < pageCount()) {
    await goTo(page * PAGE_SIZE);
  }
}

/** Fetch the page on screen again. Its spots keep their places, whatever their scores now are. */
export function refresh() {
  return goTo(state.page * PAGE_SIZE + state.chosen);
}

async function fetchPage(page) {
  const ids = state.ids.slice(page * PAGE_SIZE, (page + 1) * PAGE_SIZE);
  return ids.length > 0 ? get("gallery/cards", ids.map((id) => ["spot", id])) : [];
}

function preloadPictures(cards) {
  nextPictures = cards.map((card) => image("", card.picture + endings.thumbnail));
}
