// On paper nothing can be clicked, so all that passes the filters is laid out.
import { chosenSpots, filterWords, showPage } from "report/gallery.js";
import { drawAllPatients, drawFirstPatients } from "report/patients.js";
import { slideParts } from "report/slides.js";
import { countsForPatient, slides } from "report/study.js";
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

const PAPER = { width: 660, height: 720 }; // the room for a slide on A4 or Letter, in CSS pixels
const LARGEST_SPOT = 70; // across, so that two small arrays share a page
const SMALLEST_TEXT = 12.5; // in CSS pixels, of which 12 are 9 pt
const LETTER_WIDTH = 0.6; // of a bold letter's height, on average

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
  const spots = chosenSpots();
  const words = filterWords();
  const spotIds = new Set(spots.map((spot) => spot.id));
  const slideIds = new Set(spots.map((spot) => spot.slide_id));
  for (const slide of slides.filter((candidate) => !words || slideIds.has(candidate.id))) {
    const parts = element("div", "", element("h3", "", slide.name), ...slideParts(slide));
    fitToPaper(parts.querySelector(".slidemap"), spotIds);
    byId("all-slides").append(parts);
  }
  drawAllPatients();
  byId("printed-filter").textContent = words && `Filtered, by ${words}.`;
  document.body.classList.toggle("filtered", Boolean(words));
  byId("spot-list").replaceChildren(spotTable(spots));
}

/** Set each caption large enough to read, or leave it out. A spot that was filtered out fades. */
function fitToPaper(drawing, chosenIds) {
  if (!drawing) {
    return;
  }
  const { width, height } = drawing.viewBox.baseVal;
  const diameter = 2 * (drawing.querySelector("circle")?.r.baseVal.value ?? 0);
  const scale = Math.min(PAPER.width / width, PAPER.height / height, LARGEST_SPOT / diameter);
  drawing.style.width = `${width * scale}px`;
  drawing.style.height = `${height * scale}px`;
  const fontSize = SMALLEST_TEXT / scale;
  for (const rings of drawing.querySelectorAll("g")) {
    const isChosen = chosenIds.has(Number(rings.dataset.id));
    rings.classList.toggle("faded", !isChosen);
    for (const caption of rings.querySelectorAll("text")) {
      const length = caption.textContent.length * LETTER_WIDTH * fontSize;
      if (!isChosen || length > 1.2 * diameter || 3 * fontSize > diameter) {
        caption.remove();
      }
      caption.setAttribute("font-size", fontSize);
      caption.setAttribute("stroke-width", fontSize / 4);
    }
  }
}

function returnToScreen() {
  byId("all-slides")?.replaceChildren();
  byId("spot-list").replaceChildren();
  drawFirstPatients();
  showPage();
}

function spotTable(spots) {
  const titles = Object.keys(SPOT_COLUMNS).map((title) => element("th", "", title));
  const body = element("tbody", "");
  for (const spot of spots) {
    const cells = Object.values(SPOT_COLUMNS).map((textOf) => element("td", "", textOf(spot)));
    body.append(element("tr", spot.refer ? "referred" : "", ...cells));
  }
  return element("table", "list", element("thead", "", element("tr", "", ...titles)), body);
}
