// Trying other thresholds on the spot in view. A trial lasts across the spots of one marker.
import { briefScores, outcome } from "shared/describe.js";
import { byId } from "shared/dom.js";
import { propose } from "../preview.js";
import { post } from "../server.js";
import { onSpotInView } from "./decisions.js";
import { state, update, watch } from "./state.js";
import { reload } from "./study.js";

const NAMES = ["positive", "moderate", "strong"];
const SLIDER_WHEN_BUILT_IN = 0.1;

let isAsking = false;

export function startThresholds() {
  for (const name of NAMES) {
    const slider = byId(`cut-${name}`);
    slider.oninput = () => moveThreshold(name, Number(slider.value));
    slider.onpointerup = () => slider.blur();
  }
  for (const button of document.querySelectorAll("[data-scope]")) {
    button.onclick = () => {
      button.blur();
      onSpotInView(() => proposeThresholds(button.dataset.scope));
    };
  }
  watch(["spot"], followSpot);
  watch(["trial"], drawTrial);
}

export function toggleThresholds() {
  update({ trial: state.trial ? null : newTrial() });
}

function newTrial() {
  const { spot } = state;
  return spot ? { marker: spot.marker, thresholds: spot.thresholds, isMoved: false } : null;
}

function followSpot() {
  const { spot, trial } = state;
  if (trial) {
    const goesOn = trial.isMoved && spot && spot.marker === trial.marker;
    update({ trial: goesOn ? { ...trial } : newTrial() });
  }
}

function moveThreshold(name, value) {
  const thresholds = rising({ thresholds: { ...state.trial.thresholds, [name]: value } });
  update({ trial: { ...state.trial, thresholds, isMoved: true } });
}

/** Return the trial's thresholds in rising order, as they are shown, tried and stored. */
function rising({ thresholds }) {
  const moderate = Math.max(thresholds.moderate, thresholds.positive ?? 0);
  const strong = Math.max(thresholds.strong, moderate);
  return { positive: thresholds.positive, moderate, strong };
}

function drawTrial() {
  const { trial } = state;
  byId("thresholds").hidden = !trial;
  if (trial) {
    const thresholds = rising(trial);
    for (const name of NAMES) {
      const slider = byId(`cut-${name}`);
      slider.value = thresholds[name] ?? SLIDER_WHEN_BUILT_IN;
      slider.previousElementSibling.value = thresholds[name] ?? "built-in";
    }
  }
  if (trial?.isMoved) {
    drawTrialResult();
  } else {
    byId("trial").textContent = "";
  }
}

/** Ask about one trial at a time, since a slider moves far more often than answers come. */
async function drawTrialResult() {
  if (isAsking) {
    return;
  }
  const { trial, spot } = state;
  isAsking = true;
  const answer = await post(`spots/${spot.id}/trial`, rising(trial)).catch((refusal) => refusal);
  isAsking = false;
  if (state.trial !== trial) {
    drawTrial();
  } else if (answer instanceof Error) {
    byId("trial").textContent = answer.message;
  } else {
    const scores = [outcome(answer.spot), ...briefScores(answer.spot)];
    byId("trial").textContent = `This spot: ${scores.join(", ")}`;
  }
}

/** `scope` is "marker", "slide", or "usual" to forget the lab's own. */
function proposeThresholds(scope) {
  const thresholds = scope === "usual" ? null : rising(state.trial);
  const change = { spot_id: state.spot.id, scope, thresholds };
  return propose("thresholds", change, async () => {
    await reload();
    update({ trial: newTrial() });
  });
}
