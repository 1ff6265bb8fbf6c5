// The gallery's keys. As at the desk, each waits for the one before it.
import { byId } from "shared/dom.js";
import { inTurn } from "../turns.js";
import { drawCards, drawChoices, toggleLeftOut } from "./cards.js";
import { acceptPage, give, moveInHistory, openAtDesk } from "./decisions.js";
import { goTo, refresh, turnPage } from "./pages.js";
import { COLUMNS, PAGE_SIZE, state } from "./state.js";

const PART_OF_A_SCORE = /^[\d.,<>%+-]$/;

// Each gets the chosen spot.
const KEYS = {
  arrowleft: () => moveBy(-1),
  arrowright: () => moveBy(1),
  arrowup: () => moveBy(-COLUMNS),
  arrowdown: () => moveBy(COLUMNS),
  pageup: () => turnPage(-1),
  pagedown: () => turnPage(1),
  home: () => goTo(0),
  end: () => goTo(state.ids.length),
  enter: openAtDesk,
  " ": toggleLeftOut,
  a: acceptPage,
  x: (card) => give(card, "tissue_class", "invalid"),
  z: toggleCloser,
  u: () => moveInHistory("undo", showSpot),
  "shift+u": () => moveInHistory("redo", showSpot),
  escape: () => {},
};

export function startKeys() {
  for (const button of document.querySelectorAll("[data-key]")) {
    button.onclick = () => inTurn(() => act(button.dataset.key));
  }
  document.onkeydown = onKeyDown;
  document.addEventListener("click", (event) => {
    if (event.detail > 0 && !event.target.closest("dialog")) {
      event.target.closest("button, .mark")?.blur(); // or Enter would press it again
    }
  });
  // A score is also saved when its field is left by a click or by Tab.
  byId("cards").addEventListener("focusout", ({ target }) => {
    const saving = target.matches(".score") && document.hasFocus() && takeTypedScore(target);
    if (saving) {
      inTurn(saving);
    }
  });
}

function onKeyDown(event) {
  const key = event.shiftKey && /^u$/i.test(event.key) ? "shift+u" : event.key.toLowerCase();
  const isOurs = key in KEYS || PART_OF_A_SCORE.test(key) || key === "backspace";
  if (isForTheBrowser(event) || !isOurs) {
    return;
  }
  event.preventDefault();
  if (!(event.repeat && /^[a-z]$/i.test(event.key))) {
    inTurn(() => pressKey(key));
  }
}

function isForTheBrowser(event) {
  if (event.ctrlKey || event.metaKey || event.altKey || document.querySelector("dialog[open]")) {
    return true;
  }
  const focused = document.activeElement;
  const pressesAButton = focused.matches(":is(button, a):not(dialog *)") && /^(Enter| )$/.test(event.key);
  return pressesAButton || focused.matches("select");
}

async function pressKey(key) {
  const field = document.querySelector(".card[aria-current=true] .score");
  if (!field) {
    return;
  }
  if (PART_OF_A_SCORE.test(key)) {
    field.focus();
    field.value += key;
    return;
  }
  if (key === "backspace") {
    field.value = field.value.slice(0, -1);
    return;
  }
  const wasTyping = field === document.activeElement;
  const saving = takeTypedScore(field);
  field.blur();
  if (saving && key !== "escape") {
    await saving();
  }
  if (!wasTyping || key !== "enter") {
    await act(key);
  }
}

/** Empty a field, and return the action that saves what was typed in it, if anything was. */
function takeTypedScore(field) {
  const text = field.value.trim();
  const card = state.cards.find((candidate) => candidate.id === Number(field.dataset.id));
  field.value = "";
  return text && card ? () => give(card, card.main_score.name, meant(card, text)) : null;
}

/** A score in words is typed by its digit, as at the desk. */
function meant(card, text) {
  const level = card.main_score.levels.find((candidate) => candidate.digit === text);
  return level ? String(level.value) : text;
}

function act(key) {
  return KEYS[key](state.cards[state.chosen]);
}

async function moveBy(places) {
  const chosen = state.chosen + places;
  if (chosen in state.cards) {
    state.chosen = chosen;
    drawChoices();
  } else {
    await goTo(state.page * PAGE_SIZE + chosen);
  }
}

function showSpot(spotId) {
  const place = state.ids.indexOf(spotId);
  return place >= 0 ? goTo(place) : refresh();
}

function toggleCloser() {
  state.isCloser = !state.isCloser;
  drawCards();
}
