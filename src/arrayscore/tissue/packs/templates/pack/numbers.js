// Checking a typed number at once, since nobody can ask the reader when the file is imported.
// Whatever passes here, inputs/score_cells.py must read.
import { Refusal } from "pack/message.js";

const NUMBER = String.raw`\d{1,3}(?:\.\d{1,2})?`;
const SINGLE = new RegExp(`^${NUMBER}$`);
const ONE_SIDED = new RegExp(`^([<>])=?(${NUMBER})$`);
const RANGE = new RegExp(`^(${NUMBER})-(${NUMBER})$`);

/** Return a score's text in its plainest spelling, or refuse it. */
export function checkedNumber(score, typed, takesRanges) {
  const text = typed
    .replace(/[\s%]/g, "")
    .replaceAll(",", ".")
    .replace("–", "-")
    .replace(/(^|\D)\./g, (_, before) => `${before}0.`);
  if (SINGLE.test(text) && Number(text) <= score.highest) {
    return String(Number(text));
  }
  if (takesRanges && isRange(text, score.highest)) {
    return text;
  }
  const range = takesRanges ? ", or a range such as <1 or 20-30" : "";
  throw new Refusal(`Not saved: ${score.label} is a number from 0 to ${score.highest}${range}`);
}

function isRange(text, highest) {
  const oneSided = ONE_SIDED.exec(text);
  if (oneSided) {
    const end = Number(oneSided[2]);
    return oneSided[1] === "<" ? end > 0 && end <= highest : end < highest;
  }
  const range = RANGE.exec(text);
  return range !== null && Number(range[1]) < Number(range[2]) && Number(range[2]) <= highest;
}
