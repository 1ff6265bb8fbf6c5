// A spot's or a patient's result, as words and page elements.
import { element, pageData } from "shared/dom.js";
import {
  furtherStatus,
  mainScore,
  markerOf,
  namedValue,
  refinement,
  scoresOf,
  valueText,
} from "shared/markers.js";
import { capital, dotted, percent } from "shared/words.js";

export function whose(spot) {
  if (spot.role === "control") {
    return `${spot.core ?? "a"} control`;
  }
  return spot.patient;
}

/** Say whose a spot is, and of which slide, block and marker. */
export function origin(spot) {
  const block = spot.block && `block ${spot.block}`;
  const parts = new Set([whose(spot), spot.slide, block, markerOf(spot).label]);
  return dotted(...parts);
}

/** Return a result in a word or a number, such as "12.5%", "<1%" or "Stroma". */
export function outcome(result) {
  const score = mainScore(result);
  if (score) {
    const isBareNumber = !score.unit && score.levels.length === 0;
    const value = valueText(score, result[score.name], result) + score.unit;
    return isBareNumber ? namedValue(score, result) : value;
  }
  if (result.status === "scored") {
    return rangeText(result);
  }
  if (result.status === "missing") {
    return "Empty";
  }
  if (result.status === "failed") {
    return "Failed";
  }
  if (result.tissue_class && result.tissue_class !== "invalid") {
    return capital(result.tissue_class);
  }
  return "No score";
}

function rangeText(spot) {
  if (markerOf(spot).headline === "cps" && "cps_low" in spot) {
    return `CPS ${between(spot.cps_low, spot.cps_high)}`;
  }
  return "percent_low" in spot ? `${between(spot.percent_low, spot.percent_high)}%` : "No percent";
}

function between(low, high) {
  if (low === 0 && high < 100) {
    return Number.isInteger(high) ? `≤${high}` : `<${Math.ceil(high)}`;
  }
  return `${Math.floor(low)}–${Math.ceil(high)}`;
}

/** Return the elements that give a spot's main score and status. A percent has its interval. */
export function headline(spot) {
  const line = element("div", "headline", element("b", "", outcome(spot)));
  const scoreName = mainScore(spot)?.name ?? "percent_positive";
  const hasInterval = scoreName === "percent_positive" && "percent_low" in spot;
  line.append(element("span", "soft", hasInterval ? intervalText(spot) : besideLevel(spot)));
  if (furtherStatus(spot)) {
    line.append(element("span", `status ${spot.marker_status}`, spot.marker_status));
  }
  return hasInterval ? [line, intervalBar(spot)] : [line];
}

function intervalText(spot) {
  const isWide = spot.percent_low < spot.percent_high;
  const interval = `${spot.percent_low.toFixed(1)}–${spot.percent_high.toFixed(1)}`;
  const tissueClass = spot.tissue_class !== "epithelial" && spot.tissue_class;
  return dotted(markerOf(spot).percent_name, isWide && interval, tissueClass);
}

/** Give what refines the status, and the results that come from a laboratory. */
function besideLevel(spot) {
  const scores = scoresOf(spot).filter((score) => score.of_patient);
  return dotted(refinement(spot), ...scores.map((score) => namedValue(score, spot)));
}

function intervalBar(spot) {
  const interval = element("i", "");
  interval.style.left = `${spot.percent_low}%`;
  interval.style.right = `${100 - spot.percent_high}%`;
  const mark = element("b", "");
  mark.style.left = `calc(${spot.percent_positive ?? spot.percent_low}% - 1.5px)`;
  const bar = element("div", "range", interval, mark);
  bar.title = "Percent positive, with its 95% interval";
  return bar;
}

/** Name those of a spot's scores that there is room for beside its main one. */
export function briefScores(spot) {
  const scores = scoresOf(spot).filter((score) => markerOf(spot).brief.includes(score.name));
  return scores.map((score) => namedValue(score, spot));
}

/** Return the elements that say why a result is referred, and what readers have said of it. */
export function reasons(result) {
  const lines = result.reasons.map((reason) => element("div", "reason", reason));
  const remarks = [
    whoDecided(result),
    result.disagreement && `Overruled: ${result.disagreement}`,
    result.moved,
    result.note && `Note: ${result.note}`,
  ];
  for (const remark of remarks.filter(Boolean)) {
    lines.push(element("div", "read", remark));
  }
  return lines;
}

function whoDecided(spot) {
  if (!spot.reviewed) {
    return "";
  }
  const deciders = {
    accepted: `accepted by ${spot.accepted_by}`,
    class: `class by ${spot.class_reader}`,
    scores: `scores by ${spot.score_reader}`,
    regions: "regions drawn",
  };
  const parts = spot.reviewed.split(" and ");
  return capital(dotted(...parts.map((part) => deciders[part])));
}

// What is counted in every spot, whatever its marker: its name, its label, and how it is written.
const COUNTS = [
  ["positive_nuclei", "Positive cells", String],
  ["epithelial_nuclei", "Cells counted", String],
  ["nuclei", "All nuclei", String],
  ["percent_positive_all_nuclei", "Percent positive of all nuclei", percent],
  ["tumour_stained_area_percent", "Stained area of the tumour", percent],
  ["stroma_stained_area_percent", "Stained area of the stroma", percent],
  ["stained_area_percent", "Stained area of all tissue", percent],
  ["pixel_proportion", "Positive share of epithelial pixels", String],
  ["pixel_strength", "Their mean posterior", String],
];

/** Return a table of a spot's scores and counts, with the chance of each level where known. */
export function scoreTable(spot) {
  const table = element("table", "");
  // A report keeps these as text until they are needed, so that a large one opens sooner.
  const isText = typeof spot.posteriors === "string";
  const posteriors = isText ? JSON.parse(spot.posteriors) : spot.posteriors;

  function addRow(name, label, write) {
    if (name in spot) {
      const heading = element("td", "", label, posteriors[name] && chances(posteriors[name]));
      table.append(element("tr", "", heading, element("td", "", write(spot[name]))));
    }
  }

  addRow("tissue_class", "Class", String);
  addRow("marker_status", "Status", String);
  for (const score of pageData.scores) {
    addRow(score.name, score.label, (value) => valueText(score, value, spot));
  }
  for (const [name, label, write] of COUNTS) {
    addRow(name, label, write);
  }
  for (const score of pageData.scores) {
    const label = `The machine's ${score.short}`;
    addRow(`machine_${score.name}`, label, (value) => valueText(score, value, spot));
  }
  return table;
}

function chances(posterior) {
  const parts = posterior.map(([level, chance]) => {
    const share = chance > 0.99 ? ">99" : Math.round(100 * chance);
    return `${level}: ${share}%`;
  });
  return element("div", "soft", dotted(...parts));
}
