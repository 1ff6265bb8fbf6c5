// Digits on a spot whose main score is one of a few levels. One digit is the whole score, and is
// stored at once. So "30", typed from the habit of percents, must become neither a 3 nor a 0.
import { capital } from "shared/words.js";
import { post, Refusal } from "../server.js";
import { give } from "./decisions.js";
import { giveLevel } from "./fields.js";
import { state } from "./state.js";
import { reload } from "./study.js";

const SAME_NUMBER_MS = 2000; // a digit that comes later than this corrects the one before it

/** The number that is being typed: {spotId, time, digit, isStored, isRefused}, or null. */
let number = null;

/** Take a key that is part of a number, or that ends one. Return whether it was taken. */
export async function pressNumberKey(score, key, time) {
  const goesOn = number?.spotId === state.spot.id && time - number.time < SAME_NUMBER_MS;
  const earlier = goesOn ? number : null;
  number = null;
  const shorthand = `${earlier?.digit}${key}`;
  if (shorthand in score.shorthands) {
    await give(score.name, shorthand);
    return true;
  }
  if (!/^[\d.,<>%]$/.test(key)) {
    // "3+" is no call to zoom, and the Enter after a refused number does not go on.
    return Boolean(earlier) && (key === "+" || (key === "enter" && earlier.isRefused));
  }
  number = { spotId: state.spot.id, time, isStored: false, isRefused: true };
  if (!earlier && /\d/.test(key)) {
    const answer = await giveLevel(score, key);
    number = { ...number, digit: key, isStored: answer.is_stored, isRefused: false };
    return true;
  }
  if (earlier?.isStored) {
    await post("undo");
    await reload();
  }
  const digits = score.levels.map((level) => level.digit).join(", ");
  throw new Refusal(`${capital(score.short)} is one digit, not a percent; press one of ${digits}`);
}

/** The next digit begins a new number. */
export function endNumber() {
  number = null;
}
