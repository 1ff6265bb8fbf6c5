// The panel that says what to do next.
import { button, byId, element } from "shared/dom.js";
import { progressWords } from "../scoring.js";
import { counted } from "./words.js";

const STEPS = ["Add slides", "Give the map", "Check grids and score", "Review"];

function sum(slides, name) {
  return slides.reduce((total, slide) => total + slide[name], 0);
}

function link(className, address, label) {
  const node = element("a", `button ${className}`, label);
  node.href = address;
  return node;
}

/** `actions` has `add`, `score` and `stop`. */
function nextStep(study, actions) {
  const { slides } = study;
  const waiting = sum(slides, "waiting");
  const scored = sum(slides, "scored");
  if (slides.length === 0) {
    return {
      step: "Add slides",
      title: "Add your slides",
      words: "Whole slides, or an image for each spot. They stay where they are; nothing is copied.",
      controls: [button("primary", actions.add, "Choose slides…")],
    };
  }
  if (study.is_scoring) {
    const review = scored > 0 && link("primary", "desk", "Review finished spots");
    const controls = [button("", actions.stop, "Stop"), review];
    return { step: "Check grids and score", title: "Scoring", controls };
  }
  const unmapped = slides.find((slide) => slide.map.state !== "fitted");
  if (unmapped) {
    const without = waiting > 0 ? button("", actions.score, "Score first") : link("", "desk", "Review");
    return mapStep(unmapped, without);
  }
  if (waiting > 0) {
    const grid = slides.find((slide) => slide.waiting && !slide.scored && slide.grid);
    return {
      step: "Check grids and score",
      title: `${counted(waiting, "spot")} to score`,
      words: scored > 0 && !grid
        ? "Finished spots are kept, so scoring goes on from where it is."
        : "You can check the grids first, or mend them later: only spots that change are scored again.",
      controls: [
        grid && link("", `grid?slide=${grid.id}`, "Check the grid"),
        button("primary", actions.score, scored > 0 ? "Score the rest" : "Score"),
      ],
    };
  }
  if (study.referred > 0) {
    return {
      step: "Review",
      title: study.referred_words.replace(/\.$/, ""),
      words: `${counted(scored, "spot")} scored. The doubtful ones wait in Review.`,
      controls: [link("", "results", "Results"), link("primary", "desk", "Review them")],
    };
  }
  return {
    title: "No spot is waiting",
    words: `${counted(scored, "spot")} scored. ${study.referred_words}`,
    controls: [link("primary", "results", "See the results")],
  };
}

function mapStep(slide, otherControl) {
  const address = `map?slide=${slide.id}`;
  if (slide.map.state === "none") {
    return {
      step: "Give the map",
      title: `Give the map of ${slide.block ? `block ${slide.block}` : slide.name}`,
      words: "The map is the sheet that says whose each spot is. Without it, no patient has a result.",
      controls: [otherControl, link("primary", address, "Give the map")],
    };
  }
  return {
    step: "Give the map",
    title: `Confirm the map on ${slide.name}`,
    words: "It is not certain how the map lies on this slide.",
    controls: [otherControl, link("primary", address, "Confirm the map")],
  };
}

let shownControls = "";

export function showNext(study, actions) {
  const next = nextStep(study, actions);
  const current = next.step ? STEPS.indexOf(next.step) : STEPS.length;
  const isMapped = study.slides.every((slide) => slide.map.state === "fitted");
  byId("steps").replaceChildren(
    ...STEPS.map((name, index) => {
      const isDone = index < current && (isMapped || name !== "Give the map");
      const item = element("li", isDone ? "done" : "", name);
      item.ariaCurrent = index === current ? "step" : null;
      return item;
    }),
  );
  byId("next-title").textContent = next.title;
  byId("bar").hidden = !study.is_scoring;
  if (!study.is_scoring) {
    byId("next-words").textContent = next.words;
  }
  showControls(next.controls.filter(Boolean));
  showOutcome(study.outcome);
}

/** They are left alone while they are the same, so that a refresh swallows no click or key. */
function showControls(controls) {
  const markup = controls.map((control) => control.outerHTML).join();
  if (markup === shownControls) {
    return;
  }
  const hadFocus = byId("next-actions").contains(document.activeElement);
  shownControls = markup;
  byId("next-actions").replaceChildren(...controls);
  if (hadFocus) {
    byId("next-actions").querySelector(".primary")?.focus(); // never Stop, which a second Enter would press
  }
}

function showOutcome(outcome) {
  const details = byId("outcome");
  details.hidden = !outcome?.patients.length;
  details.firstElementChild.textContent = `When last scored: ${outcome?.headline}`;
  details.lastElementChild.textContent = outcome?.patients.join("\n");
}

export function showProgress(standing) {
  const words = standing.total ? progressWords(standing) : "Starting";
  byId("next-words").textContent = `${words}. You can close this tab; it goes on while arrayscore runs.`;
  if (standing.done > 0) {
    byId("bar").value = standing.done / standing.total;
  } else {
    byId("bar").removeAttribute("value");
  }
}
