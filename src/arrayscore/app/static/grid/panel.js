// The panel beside the slide, and the keys.
import { byId, pageData } from "shared/dom.js";
import { inTurn } from "../turns.js";
import { proposeGrid, proposeOutline, proposeSpecimen } from "./saving.js";
import { centreOf, edit, onChange, state, undo, update } from "./state.js";

const SIZE_STEP = 1.05;
const NUDGE = 0.04; // of a spot's diameter
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
const BUTTONS_BY_KEY = { "[": "smaller", "]": "larger", Delete: "delete", Backspace: "delete", u: "undo", s: "save" };

// Each acts on whichever place is chosen when its turn comes.
const ON_CHOSEN = {
  smaller: (spot) => resize(spot.name, spot.diameter / SIZE_STEP),
  larger: (spot) => resize(spot.name, spot.diameter * SIZE_STEP),
  "size-all": (spot) => resize(null, spot.diameter),
  "off-grid": (spot) => edit("place", { name: spot.name }),
  delete: (spot) => spot.present && edit("delete", { name: spot.name }),
  add: (place) => !place.present && edit("add", { point: centreOf(place) }),
};
const ON_GRID = {
  undo,
  save: proposeGrid,
  "next-doubt": chooseNextDoubt,
  outline: () => update({ outlining: { another: false }, chosen: null }),
  "outline-another": () => update({ outlining: { another: true }, chosen: null }),
  whole: () => proposeOutline(null),
  specimen: proposeSpecimen,
};

export function startPanel(viewer) {
  for (const id of Object.keys({ ...ON_CHOSEN, ...ON_GRID })) {
    byId(id).onclick = () => inTurn(() => act(id));
  }
  for (const button of byId("lines").querySelectorAll("button")) {
    button.onclick = () => inTurn(() => changeLines(button.dataset));
  }
  byId("placing").onsubmit = (event) => {
    event.preventDefault();
    const place = { row: rowNumber(byId("row").value), column: Number.parseInt(byId("column").value) || 0 };
    inTurn(() => edit("place", { name: state.chosen.name, ...place }));
    byId("stage").focus();
  };
  byId("slide").onchange = () => {
    const wanted = byId("slide").value;
    byId("slide").value = pageData.slide_id; // in case its user chooses to stay
    location.assign(`grid?slide=${wanted}`);
  };
  document.addEventListener("keydown", (event) => pressKey(viewer, event));
  addEventListener("beforeunload", (event) => state.earlier.length > 0 && event.preventDefault());
  onChange(drawPanel);
}

function act(id) {
  return id in ON_GRID ? ON_GRID[id]() : state.chosen && ON_CHOSEN[id](state.chosen);
}

function resize(name, diameter) {
  return edit("resize", { name, diameter: Math.round(diameter) });
}

function changeLines({ axis, after, remove }) {
  if (remove) {
    return edit("remove", { axis: remove, number: state.chosen[remove] });
  }
  return edit("insert", { axis, number: state.chosen[axis] + Number(after) });
}

function chooseNextDoubt() {
  const doubtful = state.places.filter((place) => place.doubt);
  update({ chosen: doubtful[(doubtful.indexOf(state.chosen) + 1) % doubtful.length] });
}

/** A row may be typed as its letters or as its number. */
function rowNumber(text) {
  const typed = text.trim().toUpperCase();
  if (!/^[A-Z]+$/.test(typed)) {
    return Number.parseInt(typed) || 0;
  }
  return [...typed].reduce((number, letter) => 26 * number + letter.charCodeAt(0) - 64, 0);
}

function pressKey(viewer, event) {
  const isElsewhere = document.querySelector("dialog[open]") || event.target.matches("input, select");
  if (isElsewhere || event.ctrlKey || event.metaKey) {
    return;
  }
  const isOnControl = event.target.matches("button, a, summary");
  const button = event.key === "Enter" && !isOnControl ? "add" : BUTTONS_BY_KEY[event.key];
  if (viewer.pressKey(event)) {
    event.preventDefault();
  } else if (event.key in ARROWS) {
    event.preventDefault();
    const step = ARROWS[event.key];
    inTurn(() => (event.altKey ? nudge(step) : chooseNeighbour(viewer, step)));
  } else if (event.key === "Escape") {
    inTurn(() => update({ chosen: null, outlining: null }));
  } else if (button) {
    event.preventDefault();
    inTurn(() => act(button));
  }
}

function nudge([right, down]) {
  const spot = state.chosen;
  if (spot?.present) {
    const step = Math.max(1, Math.round(NUDGE * spot.diameter));
    const point = [spot.x + right * step, spot.y + down * step];
    return edit("move", { name: spot.name, point }, point);
  }
}

/** Left and right run through all places in order, so they reach those off the grid too. */
function chooseNeighbour(viewer, [right, down]) {
  const { places, chosen } = state;
  let next = places[0];
  if (chosen && right) {
    next = places[places.indexOf(chosen) + right];
  } else if (chosen) {
    next = places.find((place) => place.column === chosen.column && place.row === chosen.row + down);
  }
  if (next) {
    update({ chosen: next });
    viewer.reveal(centreOf(next));
  }
}

function drawPanel() {
  const { places, chosen } = state;
  const isEdited = state.earlier.length > 0;
  const doubts = places.filter((place) => place.doubt).length;
  byId("summary").textContent = summary(places);
  byId("next-doubt").textContent = `${doubts} to check`;
  byId("next-doubt").hidden = doubts === 0;
  byId("advice").hidden = Boolean(chosen || state.outlining);
  byId("outlining").hidden = !state.outlining;
  byId("undo").disabled = !isEdited;
  byId("save").hidden = !isEdited;
  byId("done").hidden = isEdited;
  byId("arrays").hidden = isEdited; // those would drop the edits
  byId("whole").hidden = !state.area;
  byId("chosen").hidden = !chosen;
  if (chosen) {
    drawChosen(chosen);
  }
}

function summary(places) {
  const rows = Math.max(0, ...places.map((place) => place.row));
  const columns = Math.max(0, ...places.map((place) => place.column));
  const spots = places.filter((place) => place.present);
  const extras = spots.filter((spot) => !spot.row).length;
  const words = `${spots.length} spots in ${rows} rows and ${columns} columns`;
  return extras > 0 ? `${words}; ${extras} off the grid` : words;
}

function drawChosen(place) {
  byId("chosen-name").textContent = place.present ? place.name : `${place.name}: empty`;
  byId("doubt").textContent = place.doubt;
  byId("doubt").hidden = !place.doubt;
  byId("place").textContent = place.doubt ? "Confirm" : "Set";
  byId("of-spot").hidden = !place.present;
  byId("add").hidden = place.present;
  byId("row").value = place.row ? place.name.split("-")[0] : "";
  byId("column").value = place.column ?? "";
  byId("off-grid").hidden = !place.row;
  byId("lines").hidden = !place.row;
  for (const button of byId("lines").querySelectorAll("[data-remove]")) {
    const axis = button.dataset.remove;
    button.hidden = state.places.some((other) => other.present && other[axis] === place[axis]);
  }
}
