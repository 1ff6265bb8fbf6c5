// The study's markers and the kinds of score, as export/score_cards.py describes them. No script
// knows one marker from another: these say which scores are shown, and how they are written.
import { pageData } from "shared/dom.js";
import { percent } from "shared/words.js";

const UNKNOWN = { label: "", headline: "percent_positive", brief: [], statuses: [] };

const markers = new Map();

/** Take in markers, by their keys. A stain without a name has the key "". */
export function learnMarkers(markersByKey) {
  for (const [key, marker] of Object.entries(markersByKey)) {
    markers.set(key, marker);
  }
}

export function markerKeys() {
  return [...markers.keys()];
}

/** Return the marker of a spot, a slide or a patient's result. */
export function markerOf(result) {
  return markers.get(result.marker ?? "") ?? UNKNOWN;
}

/** Return the scores that a result has. It has only those that its marker lists. */
export function scoresOf(result) {
  return pageData.scores.filter((score) => score.name in result);
}

/** Return the score that stands for a result: its marker's headline, or else its percent. */
export function mainScore(result) {
  const { headline } = markerOf(result);
  const name = headline in result ? headline : "percent_positive";
  return scoresOf(result).find((score) => score.name === name);
}

/** Return a result's status, unless its main score is that very word. */
export function furtherStatus(result) {
  const status = result.marker_status;
  return status === result[markerOf(result).headline] ? undefined : status;
}

/** Return what a result says beside its status, or nothing. */
export function refinement(result) {
  const score = scoresOf(result).find((candidate) => candidate.refines_status);
  return score ? valueText(score, result[score.name]) : "";
}

/** Write a score's value, without its unit. It is not rounded on to a cut-off of `result`. */
export function valueText(score, value, result = {}) {
  const level = score.levels.find((candidate) => candidate.value === value);
  if (level) {
    return level.text;
  }
  if (score.unit === "%" || score.takes_ranges) {
    return percent(value, markerOf(result).cuts);
  }
  return value.toFixed(score.decimals);
}

/** Write one of a result's scores with its name, such as "Allred 7". */
export function namedValue(score, result, name = score.short) {
  return `${name} ${valueText(score, result[score.name], result)}${score.unit}`;
}
