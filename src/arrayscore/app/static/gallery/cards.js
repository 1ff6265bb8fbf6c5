// Drawing a page of spots. A card shows every score that accepting it would store.
import { outcome, whose } from "shared/describe.js";
import { byId, element, image, setPressed } from "shared/dom.js";
import { furtherStatus, mainScore, namedValue, scoresOf } from "shared/markers.js";
import { endings } from "shared/pictures.js";
import { capital, dotted } from "shared/words.js";
import { inTurn } from "../turns.js";
import { openAtDesk } from "./decisions.js";
import { rememberPlace } from "./pages.js";
import { canAccept, cardsToAccept, PAGE_SIZE, pageCount, state } from "./state.js";

const NOTHING = { all: "No spot is scored yet.", unread: "No spot here awaits review." };

export function drawCards() {
  const isEmpty = state.ids.length === 0;
  byId("cards").replaceChildren(...state.cards.map(cardElement));
  byId("cards").classList.toggle("closer", state.isCloser);
  setPressed(document.querySelector("[data-key=z]"), state.isCloser);
  for (const id of ["cards", "keys", "count", "previous", "next", "accept"]) {
    byId(id).hidden = isEmpty;
  }
  byId("nothing").hidden = !isEmpty;
  byId("nothing").textContent = NOTHING[byId("show").value];

  const first = state.page * PAGE_SIZE;
  const last = Math.min(first + PAGE_SIZE, state.ids.length);
  byId("count").textContent = `${first + 1}–${last} of ${state.ids.length}`;
  byId("previous").disabled = state.page === 0;
  byId("next").disabled = state.page + 1 >= pageCount();
  drawChoices();
}

/** Show which spot is chosen, and which are to be accepted. */
export function drawChoices() {
  for (const [index, node] of [...byId("cards").children].entries()) {
    const card = state.cards[index];
    const isLeftOut = canAccept(card) && state.leftOut.has(card.id);
    node.ariaCurrent = String(index === state.chosen);
    node.classList.toggle("left-out", isLeftOut);
    if (canAccept(card)) {
      node.querySelector(".mark").checked = !isLeftOut;
    }
  }
  const count = cardsToAccept().length;
  const label = count === 1 ? " Accept this one" : ` Accept these ${count}`;
  byId("accept").replaceChildren(element("kbd", "", "A"), count ? label : " Next page");
  byId("accept").disabled = count === 0 && byId("next").disabled;
  rememberPlace();
}

export function toggleLeftOut(card) {
  if (!state.leftOut.delete(card.id) && canAccept(card)) {
    state.leftOut.add(card.id);
  }
  drawChoices();
}

function cardElement(card, index) {
  const ending = state.isCloser ? endings.view : endings.thumbnail;
  const picture = element("div", "picture", image("", card.picture + ending, `Spot ${card.spot}`));
  picture.ondblclick = () => inTurn(() => openAtDesk(card));
  picture.append(doubtLine(card));
  const status = furtherStatus(card);
  const node = element(
    "div",
    "card",
    picture,
    element("div", "line", scoreField(card), status && element("span", `chip ${status}`, status)),
    element("div", "whose", dotted(whose(card), card.spot, card.slide)),
    element("div", "others", otherScores(card)),
    mark(card),
    divider(card),
  );
  node.role = "listitem";
  node.dataset.spot = card.spot;
  node.onpointerdown = () => {
    state.chosen = index;
    drawChoices();
  };
  return node;
}

/** The score is the field's placeholder, so that typing replaces it. */
function scoreField(card) {
  const field = element("input", "score");
  field.placeholder = outcome(card);
  field.ariaLabel = `${card.main_score.label} of ${card.spot}`;
  field.title = `Type its ${card.main_score.short}, then Enter`;
  field.autocomplete = "off";
  field.tabIndex = -1;
  field.dataset.id = card.id;
  return field;
}

function otherScores(card) {
  const scores = scoresOf(card).filter((score) => score !== mainScore(card));
  const isPlain = card.status !== "scored" || card.tissue_class === "epithelial";
  const values = scores.map((score) => namedValue(score, card).replace(/ (?=\S+$)/, "\u00a0"));
  return dotted(!isPlain && card.tissue_class, ...values);
}

function doubtLine(card) {
  const doubts = new Set([...card.doubts, ...(card.refer ? card.reasons : [])]);
  if (card.newer) {
    doubts.add(`The machine now says ${outcome(card.newer)}`);
  }
  return doubts.size > 0 ? element("div", "doubt", [...doubts].join(". ")) : "";
}

function mark(card) {
  if (card.doubts.length > 0) {
    const link = element("a", "mark chip warn", "Open");
    link.title = "This spot needs a closer look, in Review";
    link.href = `desk#spot=${card.id}`;
    link.tabIndex = -1;
    return link;
  }
  if (card.is_read) {
    return element("span", "mark chip good", `✓ ${card.reader}`);
  }
  const box = element("input", "mark");
  box.type = "checkbox";
  box.tabIndex = -1;
  box.ariaLabel = `Accept ${card.spot} with this page`;
  box.onchange = () => toggleLeftOut(card);
  return box;
}

function divider(card) {
  const band = state.bands.find((candidate) => candidate.ids[0] === card.id);
  return band?.label && element("div", "divider", element("span", "", capital(band.label)));
}
