// The markers' settings.
import { button, byId, element } from "shared/dom.js";
import { counted } from "shared/words.js";
import { choose } from "../chooser.js";
import { say } from "../message.js";
import { propose } from "../preview.js";
import { inTurn } from "../turns.js";

const STAINS = { nuclear: "Nuclei", cytoplasm: "Cytoplasm", membrane: "Membranes" };
const CELLS = { tumour: "tumour cells", other: "other cells", all: "all cells" };
const SCALES = {
  quickscore: "Quickscore",
  allred: "Allred",
  irs: "IRS",
  "h-score": "H-score",
  loss: "Retained or lost",
};
const RULES = {
  breast: "Breast",
  gastric: "Gastro-oesophageal, resection",
  "gastric-biopsy": "Gastro-oesophageal, biopsy",
};

let shownText = "";

export function showMarkers({ markers, combine }, refresh) {
  const text = JSON.stringify([markers, combine]);
  if (text === shownText) {
    return;
  }
  shownText = text;
  byId("markers").tBodies[0].replaceChildren(...markers.map((marker) => markerRow(marker, refresh)));
  const select = byId("combine");
  select.value = combine;
  select.onchange = () => {
    const change = { combine: select.value };
    select.value = combine; // until it is applied
    inTurn(() => propose("slides/settings", change, refresh));
  };
}

function markerRow(marker, refresh) {
  const change = button("quiet", () => startChanging(marker, refresh), "Change…");
  change.ariaLabel = `Change ${marker.label}`;
  const apart = marker.slides_apart ? `; others on ${counted(marker.slides_apart, "slide")}` : "";
  const cells = [
    `${STAINS[marker.stain]} of ${CELLS[marker.cells]}`,
    statusSource(marker),
    marker.scales.map((scale) => SCALES[scale] ?? scale).join(", ") || "–",
    (marker.thresholds.join(", ") || "Usual") + apart,
    marker.has_model ? "Trained" : "Built-in",
  ];
  return element(
    "tr",
    "",
    element("td", "name", element("b", "", marker.label)),
    ...cells.map((text) => element("td", "", text)),
    element("td", "last", change),
  );
}

function statusSource(marker) {
  if (marker.cutoff_words) {
    return `Your cut-off of ${marker.cutoff_words}`;
  }
  if (marker.by_pattern.length > 0) {
    return `Pattern: ${marker.by_pattern.join(", ")}`;
  }
  if (marker.rules) {
    return `The guideline: ${RULES[marker.rules].toLowerCase()}`;
  }
  return marker.has_status ? "The guideline" : "No cut-off";
}

function startChanging(marker, refresh) {
  const dialog = byId("settings");
  const afterwards = () => {
    dialog.close();
    return refresh();
  };
  const useModel = (path) =>
    inTurn(() => {
      say("Reading…", { stays: true });
      return propose("slides/model", { marker: marker.label, path }, afterwards);
    });
  byId("settings-title").textContent = marker.label;
  byId("cutoff-field").hidden = !marker.takes_cutoff;
  byId("cutoff").value = marker.cutoff;
  byId("cutoff-cps").hidden = !marker.has_cps;
  byId("cutoff").placeholder = "The guideline's, if there is one";
  byId("rules-field").hidden = marker.rule_sets.length === 0;
  byId("rules").replaceChildren(...marker.rule_sets.map((name) => new Option(RULES[name], name)));
  byId("rules").value = marker.rules;
  byId("thresholds").value = marker.thresholds.join(", ");
  for (const box of scaleBoxes()) {
    box.checked = marker.scales.includes(box.value);
  }
  byId("model-words").textContent = marker.has_model ? "A trained model" : "The built-in model";
  byId("model-drop").hidden = !marker.has_model;
  byId("model-drop").onclick = () => useModel(null);
  byId("model-choose").onclick = async () => {
    const [path] = await choose({ title: `A model for ${marker.label}`, wants: "file" });
    if (path) {
      useModel(path);
    }
  };
  byId("settings-form").onsubmit = (event) => {
    event.preventDefault();
    inTurn(() => propose("slides/settings", changedSettings(marker), afterwards));
  };
  dialog.showModal();
  say("");
}

function scaleBoxes() {
  return [...byId("scales").querySelectorAll("input")];
}

/** Only what was changed is sent, so that the history says just that. */
function changedSettings(marker) {
  const change = { marker: marker.label };
  const cutoff = byId("cutoff").value.trim();
  if (cutoff !== marker.cutoff) {
    change.cutoff = cutoff || "guideline";
  }
  if (byId("rules").value !== marker.rules) {
    change.rules = byId("rules").value;
  }
  const thresholds = byId("thresholds").value.trim();
  if (thresholds !== marker.thresholds.join(", ")) {
    change.threshold = thresholds || "default";
  }
  const boxes = scaleBoxes();
  if (boxes.some((box) => box.checked !== marker.scales.includes(box.value))) {
    const others = marker.scales.filter((scale) => boxes.every((box) => box.value !== scale));
    const ticked = boxes.filter((box) => box.checked).map((box) => box.value);
    change.scores = [...others, ...ticked].join(",") || "none";
  }
  return change;
}
