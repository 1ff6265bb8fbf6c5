// What a reader decides in the gallery. Each decision names the state in which a spot was seen.
import { say } from "../message.js";
import { propose } from "../preview.js";
import { post, Refusal } from "../server.js";
import { refresh, turnPage } from "./pages.js";
import { cardsToAccept } from "./state.js";

export function openAtDesk(card) {
  location.assign(`desk#spot=${card.id}`);
}

/** Give a spot its class or a score, as it was typed. */
export async function give(card, name, text) {
  try {
    const body = { values: { [name]: text }, seen: card.state };
    say((await post(`spots/${card.id}/values`, body)).said);
  } finally {
    await refresh(); // text that was refused must not look stored
  }
}

/** Offer to accept the page, and then go on. A page with nothing to accept is only turned. */
export async function acceptPage() {
  const cards = cardsToAccept();
  if (cards.length === 0) {
    await turnPage(1);
    return;
  }
  requireInSight(cards);
  const seen = Object.fromEntries(cards.map((card) => [card.id, card.state]));
  try {
    await propose("gallery/accept", { seen }, () => turnPage(1));
  } catch (refusal) {
    await refresh();
    throw refusal;
  }
}

/** A picture that the browser could not fetch has not been judged. */
function requireInSight(cards) {
  for (const card of cards) {
    const picture = document.querySelector(`.card:has([data-id="${card.id}"]) img`);
    if (picture.complete && picture.naturalWidth === 0) {
      throw new Refusal(`${card.spot} has no picture to judge by; leave it out`);
    }
  }
}

/** `direction` is "undo" or "redo". `show` gets the id of the first spot that it concerns. */
export async function moveInHistory(direction, show) {
  const answer = await post(direction);
  if (answer.needs_preview) {
    await propose("reversal", { kind: direction }, refresh);
    return;
  }
  await show(answer.spot_id);
  say(answer.said);
}
