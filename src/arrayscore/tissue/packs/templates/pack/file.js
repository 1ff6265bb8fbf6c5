// The small file that goes back to the study, as packs/returns.py reads it.
import { element, pageData } from "shared/dom.js";
import { counted } from "shared/words.js";
import { Refusal, say } from "pack/message.js";
import { change, work } from "pack/work.js";

export function saveFile() {
  const spots = Object.entries(work.decisions).map(([number, decision]) => ({
    number: Number(number),
    ...decision,
  }));
  if (spots.length === 0) {
    throw new Refusal("There are no scores to save yet");
  }
  const content = { arrayscore_pack: 1, pack: pageData.id, saved: new Date().toISOString(), spots };
  const reader = pageData.reader.replace(/[^\p{L}\p{N}]+/gu, "-");
  const link = element("a", "");
  link.href = URL.createObjectURL(new Blob([JSON.stringify(content)], { type: "application/json" }));
  link.download = `scores-${reader}-${pageData.id.slice(0, 6)}.json`;
  link.click();
  change({ isSaved: true });
  say(`Send back ${link.download}, which your browser has put among its downloads`, { stays: true });
}

/** Go on from a saved file. What has been decided here already stays as it is. */
export function loadFile(text) {
  const content = parsed(text);
  if (content?.pack !== pageData.id || !content.spots?.every?.(isSavedSpot)) {
    throw new Refusal("That is not a file of scores from this pack");
  }
  const newSpots = content.spots.filter((spot) => !(spot.number in work.decisions));
  for (const { number, values, accepted } of newSpots) {
    work.decisions[number] = { values, accepted };
  }
  change({});
  say(`Loaded ${counted(newSpots.length, "spot")} that had no decision here`);
}

function parsed(text) {
  try {
    return JSON.parse(text);
  } catch {
    return null;
  }
}

function isSavedSpot(spot) {
  const isInPack = Number.isInteger(spot?.number) && spot.number - 1 in pageData.spots;
  return isInPack && spot.values instanceof Object && typeof spot.accepted === "boolean";
}
