// The spots, filtered and sorted, a page at a time.
import { countsForPatient, selection, spots } from "report/study.js";
import { openSpot } from "report/viewer.js";
import { briefScores, headline, origin, reasons } from "shared/describe.js";
import { button, byId, element, setPressed } from "shared/dom.js";
import { markerOf } from "shared/markers.js";
import { overlay, thumbnail } from "shared/pictures.js";
import { isAnyOf, readSearch } from "shared/search.js";
import { capital, dotted } from "shared/words.js";

const PAGE_SIZE = 60;

// The menus that narrow the gallery, each with what it calls a spot.
const MENUS = {
  markers: (spot) => markerOf(spot).label,
  blocks: (spot) => spot.block,
  slides: (spot) => spot.slide,
  statuses: (spot) => spot.marker_status,
  classes: (spot) => (spot.role === "control" ? "control" : spot.tissue_class),
};

const tiles = document.querySelectorAll("[data-show]");
let chosenTile = "all";
let pageNumber = 0;

export function startGallery() {
  for (const [name, nameOfSpot] of Object.entries(MENUS)) {
    byId("filters").append(filterMenu(name, nameOfSpot));
  }
  for (const tile of tiles) {
    tile.onclick = () => {
      chosenTile = tile.dataset.show;
      showPage(0);
    };
  }
  byId("search").oninput = () => showPage(0);
  byId("sort").oninput = () => showPage(0);
  byId("page-back").onclick = () => turnToPage(pageNumber - 1);
  byId("page-on").onclick = () => turnToPage(pageNumber + 1);
  showPage(0);
}

export function showSpotsOfPatient(patientId) {
  byId("search").value = patientId;
  chosenTile = "all";
  for (const name of Object.keys(MENUS)) {
    byId(`only-${name}`).value = "";
  }
  turnToPage(0);
}

export function showPage(number = pageNumber) {
  pageNumber = number;
  const chosen = chosenSpots();
  const pageCount = Math.ceil(chosen.length / PAGE_SIZE);
  const first = pageNumber * PAGE_SIZE;
  const cards = chosen
    .slice(first, first + PAGE_SIZE)
    .map((spot, index) => card(spot, () => openSpot(chosen, first + index)));
  byId("gallery").replaceChildren(...cards);
  byId("count").textContent = dotted(`${chosen.length} of ${spots.length}`, filterWords());
  byId("pager").hidden = pageCount < 2;
  byId("page").textContent = `Page ${pageNumber + 1} of ${pageCount}`;
  byId("page-back").disabled = pageNumber === 0;
  byId("page-on").disabled = pageNumber >= pageCount - 1;
  for (const tile of tiles) {
    setPressed(tile, tile.dataset.show === chosenTile);
  }
}

function turnToPage(number) {
  showPage(number);
  scrollTo(0, byId("gallery").offsetTop - byId("toolbar").offsetHeight);
}

function filterMenu(name, nameOfSpot) {
  const choices = [...new Set(spots.map(nameOfSpot))].filter(Boolean);
  choices.sort(new Intl.Collator("en", { numeric: true }).compare);
  const menu = element("select", "", new Option(`All ${name}`, ""));
  menu.append(...choices.map((choice) => new Option(choice, choice)));
  menu.id = `only-${name}`;
  menu.ariaLabel = name;
  menu.hidden = choices.length === 0;
  menu.oninput = () => showPage(0);
  return menu;
}

/** Say how the spots are narrowed, or nothing if all are shown. */
export function filterWords() {
  const tile = document.querySelector(`[data-show=${chosenTile}]`);
  const search = byId("search").value.trim();
  return dotted(
    selection.words && `patients: ${selection.words}`,
    chosenTile !== "all" && tile.lastChild.textContent.toLowerCase(),
    ...Object.keys(MENUS).map((name) => byId(`only-${name}`).value),
    search && `“${search}”`,
  );
}

export function chosenSpots() {
  let chosen = searchedSpots().filter(isUnderTile);
  if (selection.words) {
    chosen = chosen.filter((spot) => selection.patientIds.has(spot.patient));
  }
  for (const [name, nameOfSpot] of Object.entries(MENUS)) {
    const wanted = byId(`only-${name}`).value;
    if (wanted) {
      chosen = chosen.filter((spot) => nameOfSpot(spot) === wanted);
    }
  }
  const order = byId("sort").value;
  return chosen.sort((first, second) => rank(first, order) - rank(second, order));
}

function searchedSpots() {
  const typed = byId("search").value.trim().toLowerCase();
  // A whole id finds only itself, so that P1 does not bring P10.
  for (const field of ["patient", "spot"]) {
    const named = spots.filter((spot) => spot[field]?.toLowerCase() === typed);
    if (named.length > 0) {
      return named;
    }
  }
  const { wanted, words } = readSearch(typed);
  return spots.filter((spot) => {
    if (wanted.size > 0 && !isAnyOf(spot, wanted.get(spot.marker) ?? new Set())) {
      return false;
    }
    const text = [spot.spot, spot.patient, ...spot.reasons].join(" ").toLowerCase();
    return words.every((word) => text.includes(word));
  });
}

function isUnderTile(spot) {
  if (chosenTile === "referred") {
    return spot.refer;
  }
  return chosenTile === "all" || chosenTile === spot.status;
}

/** An order is "refer", or a score's name, after a minus for the highest first. */
function rank(spot, order) {
  if (order === "refer") {
    return -Number(spot.refer);
  }
  const isFalling = order.startsWith("-");
  const name = isFalling ? order.slice(1) : order;
  if (!(name in spot)) {
    return Number.MAX_VALUE; // these go last, and stay in order of name
  }
  return isFalling ? -spot[name] : spot[name];
}

function card(spot, onClick) {
  const text = element(
    "div",
    "text",
    element("b", "name", spot.spot),
    element("div", "soft", origin(spot)),
    ...headline(spot),
    element("div", "soft", summary(spot)),
    element("div", "soft counted", capital(countsForPatient(spot))),
    ...reasons(spot),
  );
  return button(spot.refer ? "panel card refer" : "panel card", onClick, cardPicture(spot), text);
}

function cardPicture(spot) {
  if (spot.picture) {
    return element("div", "picture", thumbnail(spot), overlay(spot));
  }
  const excuse = spot.status === "scored" ? "Score again to redraw" : "No picture";
  return element("div", "picture", excuse);
}

function summary(spot) {
  const scores = briefScores(spot);
  if (scores.length === 0) {
    return "";
  }
  return dotted(...scores, spot.epithelial_nuclei && `${spot.epithelial_nuclei} nuclei`);
}
