// What is typed into a search: results such as "ER positive", "PR-" or a level such as "2+", and other words.
import { pageData } from "shared/dom.js";
import { mainScore, markerKeys, markerOf, valueText } from "shared/markers.js";

const SIGNS = { "+": "positive", "-": "negative", "−": "negative" };
const AFTER_A_MARKER = String.raw`[\s:-]*(low pos[a-z]*|[a-z]+|\d\+?(?!\w)|\+|[-−](?!\w))`;
const JOINING_WORDS = new Set(["and", "or"]);

/** Return the results that a text asks for, as a set of words by marker, and its other words. */
export function readSearch(text) {
  const wanted = new Map();
  let rest = text.toLowerCase();
  for (const marker of markerKeys().filter(Boolean)) {
    rest = rest.replace(markerPattern(marker), (phrase, word) => {
      const meant = meanings(marker, word);
      if (meant.length === 0) {
        return phrase;
      }
      wanted.set(marker, new Set([...(wanted.get(marker) ?? []), ...meant]));
      return " ";
    });
  }
  const words = rest.split(/[\s,;/]+/).filter((word) => word && !JOINING_WORDS.has(word));
  return { wanted, words };
}

/** Say whether a spot's or a patient's result has one of some statuses or levels. */
export function isAnyOf(result, words) {
  if (!result) {
    return false;
  }
  const score = mainScore(result);
  const level = score?.levels.length ? valueText(score, result[score.name]) : null;
  const refined = refiningScores().some((refining) => words.has(result[refining.name]));
  return words.has(result.marker_status) || words.has(level) || refined;
}

function refiningScores() {
  return pageData.scores.filter((score) => score.refines_status);
}

/** A marker's name may be typed with or without its hyphen or space. */
function markerPattern(marker) {
  const names = [markerOf({ marker }).label.toLowerCase(), marker];
  const patterns = names.map((name) => (name.match(/\p{L}+|\d+/gu) ?? ["$^"]).join("[\\s_-]?"));
  return new RegExp(`(?<![a-z0-9])(?:${patterns.join("|")})(?![a-z0-9])${AFTER_A_MARKER}`, "g");
}

/** A status may be typed in part. A low positive tumour is a positive one too. */
function meanings(marker, word) {
  const refined = refiningScores()
    .flatMap((score) => score.levels)
    .filter((level) => level.value.toLowerCase() === `${marker}-${word}` || level.text.endsWith(`(${word})`));
  if (refined.length > 0) {
    return refined.map((level) => level.value);
  }
  if (/^\d/.test(word)) {
    return word.endsWith("+") || word === "0" ? [word] : [];
  }
  const start = SIGNS[word] ?? word;
  const { statuses } = markerOf({ marker });
  return statuses.filter((status) => status.startsWith(start) || status.includes(` ${start}`));
}
