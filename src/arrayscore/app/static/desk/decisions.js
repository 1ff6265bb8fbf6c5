// A reader's decisions on the spot on screen. Each names the state in which they saw that spot.
import { byId } from "shared/dom.js";
import { say, warn } from "../message.js";
import { propose } from "../preview.js";
import { post, Refusal } from "../server.js";
import { inTurn } from "../turns.js";
import { fetchSpot, showSpot, step } from "./navigation.js";
import { state, update } from "./state.js";
import { keepUpWith, reload } from "./study.js";

/**
 * Store a decision of some kind, and return the server's answer. If the spot has changed
 * meanwhile, show it as it is now.
 */
export async function decide(kind, body) {
  const { spot } = state;
  if (!spot) {
    return null;
  }
  try {
    const answer = await post(`spots/${spot.id}/${kind}`, { ...body, seen: spot.state });
    showSpot(answer.spot);
    say(answer.said);
    if (byId("show").value === "open") {
      keepUpWith(answer); // in any other list, a line may have come or gone
    }
    return answer;
  } catch (refusal) {
    if (refusal.code === "SPOT_CHANGED" || refusal.code === "NO_SUCH_SPOT") {
      await reload();
    }
    throw refusal;
  }
}

/** Give the class, a score or the note, as it was typed. An empty text takes it back. */
export function give(name, text) {
  return decide("values", { values: { [name]: text } });
}

export async function accept() {
  if (!state.spot) {
    return;
  }
  await decide("accept");
  if (state.spot?.hint) {
    warn(`Saved, but ${state.spot.spot} is still open: ${state.spot.hint}`);
  } else {
    await step(1);
  }
}

/** Take the machine's answer as it is now, in the place of the one that was accepted. */
export async function acceptNewer() {
  await (state.spot?.newer ? decide("accept", { newer: true }) : accept());
}

export function undo() {
  return moveInHistory("undo");
}

export function redo() {
  return moveInHistory("redo");
}

async function moveInHistory(direction) {
  const { said, spot_id: spotId, needs_preview: needsPreview } = await post(direction);
  if (needsPreview) {
    await propose("reversal", { kind: direction }, reload); // it reaches beyond one spot
    return;
  }
  await reload();
  if (spotId && spotId !== state.spot?.id) {
    update({ wayBack: null });
    showSpot(await fetchSpot(spotId));
  }
  say(said);
}

/** Take a turn for a click or a stroke. Unlike a key, it is meant for the spot on screen. */
export function onSpotInView(action) {
  const spotId = state.spot?.id;
  inTurn(() => {
    if (state.spot?.id !== spotId) {
      throw new Refusal("The next spot was already on its way; do it again");
    }
    return action();
  });
}
