// Trying other thresholds on the spot in view. Each marker's trial lasts until the sliders close.
import { briefScores, outcome } from "shared/describe.js";
import { byId, setPressed } from "shared/dom.js";
import { propose } from "../preview.js";
import { post } from "../server.js";
import { onSpotInView } from "./decisions.js";
import { state, update, watch } from "./state.js";
import { reload } from "./study.js";

const NAMES = ["positive", "moderate", "strong"];
const LOWEST = 0.02;
const BUILT_IN = 0.01; // the slider's place for the built-in rule, left of every density

/**
 * By marker, where the reader has put each slider. A lower one pushes the others up only in what
 * is shown and tried, so they return when it does.
 */
const wanted = new Map();
let isOpen = false;
let isAsking = false;

export function startThresholds() {
  for (const name of NAMES) {
    const slider = byId(`cut-${name}`);
    slider.oninput = () => moveThreshold(name, Number(slider.value));
    slider.onpointerup = () => slider.blur();
  }
  for (const button of document.querySelectorAll("[data-scope]")) {
    button.onclick = () => onSpotInView(() => proposeThresholds(button.dataset.scope));
  }
  watch(["spot"], updateTrial);
  watch(["trial"], drawTrial);
}

export function toggleThresholds() {
  isOpen = !isOpen;
  wanted.clear();
  updateTrial();
}

export function closeThresholds() {
  if (isOpen) {
    toggleThresholds();
  }
}

function updateTrial() {
  const { spot } = state;
  if (isOpen && spot) {
    const thresholds = rising(wanted.get(spot.marker) ?? spot.thresholds);
    update({ trial: { thresholds, isMoved: wanted.has(spot.marker) } });
  } else if (state.trial) {
    update({ trial: null });
  }
}

function moveThreshold(name, value) {
  const { marker, thresholds } = state.spot;
  const density = value < LOWEST ? null : value;
  wanted.set(marker, { ...(wanted.get(marker) ?? thresholds), [name]: density });
  updateTrial();
}

function rising(thresholds) {
  const moderate = Math.max(thresholds.moderate, thresholds.positive ?? 0);
  const strong = Math.max(thresholds.strong, moderate);
  return { positive: thresholds.positive, moderate, strong };
}

function drawTrial() {
  const { trial } = state;
  byId("thresholds").hidden = !trial;
  setPressed(document.querySelector("[data-key=g]"), trial);
  if (!trial) {
    return;
  }
  byId("cut-positive").min = state.spot.has_built_in_rule ? BUILT_IN : LOWEST;
  for (const name of NAMES) {
    const slider = byId(`cut-${name}`);
    slider.value = trial.thresholds[name] ?? BUILT_IN;
    slider.previousElementSibling.value = trial.thresholds[name] ?? "built-in";
  }
  if (trial.isMoved) {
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
  const answer = await post(`spots/${spot.id}/trial`, trial.thresholds).catch((refusal) => refusal);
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
  const { spot, trial } = state;
  const thresholds = scope === "usual" ? null : trial.thresholds;
  return propose("thresholds", { spot_id: spot.id, scope, thresholds }, () => {
    wanted.delete(spot.marker);
    return reload();
  });
}
