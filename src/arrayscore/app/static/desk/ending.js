// What stands in the picture's place at the end of a list: how things stand, and what to do next.
import { button, byId, element, pageData } from "shared/dom.js";
import { counted } from "shared/words.js";
import { inTurn } from "../turns.js";
import { goTo, isFiltered, isToDo, showList } from "./navigation.js";
import { openSlide } from "./slide.js";
import { isBlind, isManager, state, watch } from "./state.js";

const EMPTY_LISTS = {
  ish: "No patient awaits an ISH result",
  disagreements: "No blind score is at odds with the machine or another reader",
  outdated: "No accepted score has changed since",
  teach: "No spot has doubtful cells to teach on",
  marked: "No spot has marks or regions",
  reviewed: "No spot has been reviewed yet",
  all: "No spot has been scored yet",
};

let isScoring = false;

export function startEnding() {
  document.addEventListener("scoring", (event) => {
    isScoring = event.detail.is_running;
    drawEnding();
  });
  watch(["spot", "queue", "hasQueue", "study"], drawEnding);
}

/** Do what the ending's primary button says. */
export function followAdvice() {
  const { act, href } = advice().steps[0] ?? {};
  if (href) {
    location.assign(href);
  }
  return act?.();
}

function drawEnding() {
  const isAtEnd = state.hasQueue && !state.spot;
  byId("end").hidden = !isAtEnd;
  if (isAtEnd) {
    const { title, text, steps } = advice();
    byId("end").replaceChildren(
      element("h2", "", title),
      element("p", "soft", text),
      element("div", "row", ...steps.map(stepButton)),
    );
  }
}

function stepButton({ label, act, href }, index) {
  const className = index === 0 ? "button primary" : "button";
  if (act) {
    return button(className, () => inTurn(act), label);
  }
  const link = element("a", className, label);
  link.href = href;
  return link;
}

/** Return a title, a sentence, and the steps to offer: each with a label, and an act or a link. */
function advice() {
  const show = byId("show").value;
  const firstToDo = state.queue.findIndex(isToDo);
  if (show === "open" && firstToDo >= 0) {
    const count = state.queue.filter(isToDo).length;
    const steps = [{ label: "Go to the first", act: () => goTo(firstToDo) }];
    return { title: `${counted(count, "spot")} still to review`, steps };
  }
  if (show !== "open" || isFiltered()) {
    const steps = [{ label: "Show all that is to review", act: () => showList({}) }];
    return { title: endOfList(show), steps };
  }
  if (state.study.slides.length === 0) {
    return { title: "This study has no slides yet", steps: linkToSlides("Add slides") };
  }
  if (state.study.unanalysed > 0) {
    return whileSpotsAwaitScoring();
  }
  if (isBlind) {
    return { title: "You have read every spot", text: "All is saved.", steps: [] };
  }
  return whenAllIsReviewed();
}

function endOfList(show) {
  if (state.queue.length > 0) {
    return "That is the end of this list";
  }
  return isFiltered() ? "No spot matches these filters" : EMPTY_LISTS[show];
}

function whileSpotsAwaitScoring() {
  const title = "Nothing to review yet";
  const spots = counted(state.study.unanalysed, "spot");
  if (isScoring) {
    const text = `Scoring has ${spots} to go. Those that need you will appear here.`;
    return { title, text, steps: [] };
  }
  return { title, text: `Still to be scored: ${spots}.`, steps: linkToSlides("Go to the slides") };
}

function linkToSlides(label) {
  return pageData.rights === "owner" ? [{ label, href: "slides" }] : [];
}

function whenAllIsReviewed() {
  const { unsettled, awaiting_ish: awaitingIsh } = state.study;
  const steps = [];
  if (isManager && unsettled.length > 0) {
    const label = `Confirm ${counted(unsettled.length, "slide map")}`;
    steps.push({ label, act: () => openSlide(unsettled[0]) });
  }
  if (awaitingIsh > 0) {
    const label = `Give ISH for ${counted(awaitingIsh, "patient")}`;
    steps.push({ label, act: () => showList({ show: "ish" }) });
  }
  steps.push({ label: "Look over the gallery", href: "gallery" });
  if (isManager) {
    steps.push({ label: "See the results", href: "results" });
  }
  const text = "The gallery shows all spots by score, so that a wrong one stands out.";
  return { title: "No spot is left to review", text, steps };
}
