// The ways in which the map can lie, as cards, and what is to be said of the one that is shown.
import { button, element, setPressed, svgElement } from "shared/dom.js";
import { boxOfSpots, COLOURS } from "./section.js";
import { counted, state } from "./state.js";

const CARDS = 4;
const GROUNDS = {
  stored: ["good", "The study has the map lying so."],
  gaps: ["good", "The map's gaps fit only this way."],
  tissue: ["", "This way, the tissue is most like the other section's."],
  likeliest: ["warn", "The gaps favour this way, but cannot prove it. Check it against your block."],
};

/** The likeliest few. A way that was reached by turning takes the last one's place. */
export function offeredWays() {
  const ways = state.trial.ways.slice(0, CARDS);
  if (state.way && !ways.includes(state.way)) {
    ways[CARDS - 1] = state.way;
  }
  return ways;
}

export function wayCards(pick) {
  return offeredWays().map((way, index) => {
    const shortWords = way.words.replace(" clockwise", "").replace("then ", "").replace("in position ", "shift ");
    const words = element("span", "", element("b", "", shortWords), remark(way), element("kbd", "", `${index + 1}`));
    const card = button("", () => pick(way), diagram(way), words);
    card.title = `The slide shows the map ${way.words}. The map's first row is dark, and its first core ringed.`;
    card.dataset.label = way.label;
    setPressed(card, way === state.way && state.isPicked);
    return card;
  });
}

function remark(way) {
  if (way.strays.length > 0) {
    return element("small", "bad", `${counted(way.strays.length, "spot")} in gaps`);
  }
  return way.is_denied ? element("small", "bad", `${way.lost} cores absent`) : element("small", "", "Fits the gaps");
}

/** The grid in dots. The map's first row is dark, and its first core is ringed. */
function diagram(way) {
  const cells = Object.values(way.cores).map((core) => core.map_cell);
  const firstRow = Math.min(...cells.map(([row]) => row));
  const firstColumn = Math.min(...cells.filter(([row]) => row === firstRow).map(([, column]) => column));
  const dots = [];
  for (const spot of state.slide.spots) {
    const core = way.cores[spot.name];
    if (!core && !spot.present) {
      continue;
    }
    const [row, column] = core?.map_cell ?? [];
    const dot = { cx: spot.x, cy: spot.y, r: spot.diameter / 2, fill: dotColour(core, row === firstRow) };
    if (row === firstRow && column === firstColumn) {
      Object.assign(dot, { stroke: "#000", "stroke-width": 2, "vector-effect": "non-scaling-stroke" });
    }
    dots.push(svgElement("circle", dot));
  }
  return svgElement("svg", { viewBox: boxOfSpots(state.slide.spots).join(" "), "aria-hidden": true }, ...dots);
}

function dotColour(core, isInFirstRow) {
  if (!core) {
    return COLOURS.stray;
  }
  if (core.role === "control") {
    return COLOURS.control;
  }
  return isInFirstRow ? COLOURS.patient : "#bcd6c5";
}

export function verdictLines() {
  const { trial, way } = state;
  const lines = [];
  if (way) {
    lines.push(groundsLine(), likenessLine());
  } else if (trial.seen && state.slide.is_whole) {
    lines.push(["bad", "This map is too small for the slide's grid. Check that it is this block's, and drag over all of it."]);
  }
  lines.push(...trial.notes.map((note) => ["warn", note]));
  return lines.filter(Boolean).map(([tone, words]) => element("p", tone, words));
}

function groundsLine() {
  const { trial, way } = state;
  const fewestStrays = Math.min(...trial.ways.map((other) => other.strays.length));
  if (trial.ways.every((other) => other.is_denied)) {
    return ["bad", "However it lies, this map does not fit the slide. It may be another block's."];
  }
  if (way.is_unlike) {
    return null;
  }
  if (trial.grounds === "none" && !state.isPicked) {
    return ["warn", "The gaps cannot tell these ways apart. Compare the ids with your block, and pick one. Turn and Mirror reach the others."];
  }
  if (way.strays.length > fewestStrays) {
    return ["bad", "This way, tissue lies where the map has none. Another way fits better."];
  }
  return way === trial.ways[0] ? GROUNDS[trial.grounds] : null;
}

function likenessLine() {
  const { reference } = state.trial;
  if (!reference) {
    return null;
  }
  if (state.way.is_match) {
    return ["good", `Its tissue matches “${reference.name}”.`];
  }
  const finding = state.way.is_unlike ? "does not look like" : "could not be shown to match";
  const advice = state.isPicked ? "Confirming vouches that it is of this block." : "Check its block. If that is right, pick how the map lies.";
  const tone = state.way.is_unlike ? "bad" : "warn";
  return [tone, `Its tissue ${finding} “${reference.name}”. ${advice}`];
}
