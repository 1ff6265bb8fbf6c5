// The four steps of a validation, for one marker at a time.
import { button, byId, element } from "shared/dom.js";
import { counted } from "shared/words.js";
import { propose } from "../preview.js";
import { get, post } from "../server.js";
import { onSubmit } from "./forms.js";

const STEPS = ["draw", "score", "compare", "calibrate"];

let standings = [];
let chosen = null;
let wasCompared = false;

async function refresh() {
  standings = (await get("validation/standing")).markers;
  const key = chosen?.marker ?? decodeURIComponent(location.hash.slice(1));
  chosen = standings.find((standing) => standing.marker === key) ?? standings[0];
  show();
}

function choose(standing) {
  chosen = standing;
  history.replaceState(null, "", `#${encodeURIComponent(standing.marker)}`);
  for (const outcome of document.querySelectorAll(".outcome")) {
    outcome.textContent = "";
  }
  forgetComparison();
  show();
  byId("markers").querySelector("[aria-pressed=true]").focus();
}

function forgetComparison() {
  wasCompared = false;
  byId("written").hidden = true;
}

function show() {
  byId("steps").hidden = !chosen;
  if (!chosen) {
    byId("standing").textContent = "Add and score some slides first.";
    return;
  }
  byId("markers").replaceChildren(...standings.map(markerButton));
  byId("standing").textContent = inShort(chosen);
  byId("sheet").href = `validation/sample.csv?${new URLSearchParams({ marker: chosen.marker })}`;
  const readers = Object.keys(chosen.scored_blind);
  const menu = byId("compare").elements.first;
  const reader = menu.value;
  menu.replaceChildren(...readers.map((name) => new Option(name, name, false, name === reader)));

  const mostScored = Math.max(0, ...Object.values(chosen.scored_blind));
  const steps = {
    draw: { isOpen: true, isDone: chosen.sample > 0, state: aboutSample(chosen) },
    score: {
      isOpen: chosen.sample > 0,
      isDone: mostScored > 0 && mostScored >= chosen.sample,
      state: aboutScores(chosen),
    },
    compare: { isOpen: mostScored > 0, isDone: wasCompared, state: "" },
    calibrate: {
      isOpen: mostScored > 0,
      isDone: chosen.calibrated && !chosen.taught_since,
      state: aboutCalibration(chosen),
    },
  };
  const next = STEPS.find((name) => !steps[name].isDone);
  for (const name of STEPS) {
    const form = byId(name);
    form.classList.toggle("done", steps[name].isDone);
    form.querySelector(".state").textContent = steps[name].state;
    for (const submit of form.querySelectorAll(".submit button")) {
      submit.disabled = !steps[name].isOpen;
      submit.classList.toggle("primary", name === next);
    }
  }
}

function markerButton(standing) {
  const node = button("", () => choose(standing));
  node.textContent = standing.label;
  node.setAttribute("aria-pressed", standing === chosen);
  return node;
}

function inShort({ label, spots, referred, statuses, expected_wrong: wrong, intervals_from: fitted }) {
  const referral = `${label}: ${counted(spots, "spot")} with tissue, and ${referred} referred.`;
  if (wrong === null || statuses === 0) {
    return referral;
  }
  const expected = `If you stop now, about ${wrong.toFixed(1)} of ${statuses} patients' statuses are expected to be wrong`;
  return `${referral} ${expected}${fitted ? "." : ": a rough guess, until the intervals are fitted."}`;
}

function aboutSample({ sample, sampled_from: from, spots }) {
  if (sample === 0) {
    return "None is drawn yet.";
  }
  const later = spots > from ? ` ${spots - from} came later: draw again.` : "";
  return `${sample} of ${counted(from, "spot")}.${later}`;
}

function aboutScores({ scored_blind: scored, sample, spots }) {
  const parts = Object.entries(scored).map(([reader, count]) => `${reader}: ${count} of ${sample || spots}`);
  return parts.join("; ") || "None is scored yet.";
}

function aboutCalibration({ calibrated, taught_since: taught, intervals_from: fitted, interval_width: width }) {
  if (taught) {
    return "The study was taught or corrected since. Calibrate again.";
  }
  if (fitted) {
    return `The intervals are fitted to ${counted(fitted, "spot")}, and are ${Math.round(width)} points wide on average.`;
  }
  return calibrated ? "Calibrated, with the built-in intervals." : "Not calibrated.";
}

onSubmit(byId("draw"), "Drawing…", ({ size }) => {
  return propose("validation/sample", { marker: chosen.marker, size }, refresh);
});

if (byId("score").elements.reader) {
  onSubmit(byId("score"), "Opening…", async (values) => {
    const { token } = await post("validation/desk", values);
    const desk = window.open(`../${token}/desk`);
    return desk ? [] : ["The browser has blocked the new tab; open it under Readers."];
  });
}

onSubmit(byId("compare"), "Comparing…", async ({ first }) => {
  const { marker } = chosen;
  const { answer, figures, notes } = await post("agreement/report", { first, second: "machine", marker });
  if (marker !== chosen.marker) {
    return;
  }
  byId("answer").replaceChildren(...answer.map((sentence) => element("p", "", sentence)));
  const chips = Object.entries(figures).map(([caption, value]) => element("span", "chip", `${value} ${caption}`));
  byId("figures").replaceChildren(...chips);
  byId("notes").replaceChildren(...notes.map((note) => element("div", "", note)));
  byId("written").hidden = false;
  byId("written").scrollIntoView({ block: "nearest" });
  wasCompared = true;
  show();
});

onSubmit(byId("calibrate"), "Fitting…", () => {
  return propose("import/calibration", { marker: chosen.marker }, () => {
    forgetComparison();
    return refresh();
  });
});

window.addEventListener("focus", refresh); // the blind desk is in another tab
refresh();
