// On paper nothing can be clicked, so every slide, patient and spot is laid out.
import { showPage } from "report/gallery.js";
import { showEveryPatient } from "report/patients.js";
import { slideParts } from "report/slides.js";
import { countsForPatient, slides, spots } from "report/study.js";
import { outcome, whose } from "shared/describe.js";
import { byId, element, image } from "shared/dom.js";
import { markerOf } from "shared/markers.js";

const SPOT_COLUMNS = {
  Slide: (spot) => spot.slide,
  Spot: (spot) => spot.spot,
  Patient: whose,
  Marker: (spot) => markerOf(spot).label,
  Score: outcome,
  Status: (spot) => spot.marker_status,
  "For the patient": countsForPatient,
  Reason: (spot) => spot.reasons.join(". "),
};

// Printing does not wait for pictures, so they are fetched now and kept.
const slidePictures = [];

export function startPrinting() {
  for (const slide of slides.filter((candidate) => candidate.bounds)) {
    slidePictures.push(image("", slide.picture));
    for (const [, address] of slide.candidates) {
      slidePictures.push(image("", address));
    }
  }
  window.onbeforeprint = layOutForPaper;
  window.onafterprint = returnToScreen;
}

function layOutForPaper() {
  for (const section of document.querySelectorAll("main > details")) {
    section.open = true;
  }
  for (const slide of slides) {
    const title = element("h3", "", slide.name);
    byId("all-slides").append(element("div", "", title, ...slideParts(slide)));
  }
  showEveryPatient();
  byId("count").textContent = "";
  byId("spot-list").replaceChildren(spotTable());
}

function returnToScreen() {
  byId("all-slides")?.replaceChildren();
  byId("spot-list").replaceChildren();
  showPage();
}

function spotTable() {
  const titles = Object.keys(SPOT_COLUMNS).map((title) => element("th", "", title));
  const body = element("tbody", "");
  for (const spot of spots) {
    const cells = Object.values(SPOT_COLUMNS).map((textOf) => element("td", "", textOf(spot)));
    body.append(element("tr", "", ...cells));
  }
  return element("table", "list", element("thead", "", element("tr", "", ...titles)), body);
}
