// The report's slides, one at a time.
import { slides, spots } from "report/study.js";
import { openSpot } from "report/viewer.js";
import { button, byId, element, image, setPressed } from "shared/dom.js";
import { markerOf } from "shared/markers.js";
import { isUnsettled, slideMap, slideNotes } from "shared/slidemap.js";
import { dotted, percent } from "shared/words.js";

export function startSlides() {
  if (slides.length === 0) {
    return;
  }
  for (const slide of slides) {
    const tab = button(isTroubled(slide) ? "key" : "", () => showSlide(slide), slide.name);
    byId("slide-tabs").append(tab);
  }
  showSlide(slides.find(isTroubled) ?? slides[0]);
}

function isTroubled(slide) {
  return isUnsettled(slide) || Boolean(slide.warning);
}

function showSlide(shown) {
  byId("slide").replaceChildren(...slideParts(shown));
  const tabs = byId("slide-tabs").children;
  slides.forEach((slide, index) => setPressed(tabs[index], slide === shown));
}

/** Return the elements that show one slide. */
export function slideParts(slide) {
  const slideSpots = spots.filter((spot) => spot.slide_id === slide.id);
  const parts = [element("div", "soft", slideFacts(slide, slideSpots)), slideNotes(slide)];
  if (slide.bounds) {
    const open = (spot) => openSpot(slideSpots, slideSpots.indexOf(spot));
    parts.push(slideMap(slide, slideSpots, open));
  }
  parts.push(candidateFits(slide));
  return parts;
}

function slideFacts(slide, slideSpots) {
  const controls = slideSpots
    .filter((spot) => spot.role === "control" && "percent_positive_all_nuclei" in spot)
    .map((spot) => `${spot.core} (${spot.spot}) ${percent(spot.percent_positive_all_nuclei)}%`);
  return dotted(
    slide.marker && markerOf(slide).label,
    slide.block && `block ${slide.block}`,
    slide.chosen && `it shows the map ${slide.lies}`,
    controls.length && `controls, positive of all nuclei: ${controls.join(", ")}`,
  );
}

/** Show each way in which an unsettled map could lie, with the option that chooses it. */
function candidateFits(slide) {
  const fits = element("div", "fits");
  for (const [label, address] of slide.candidates) {
    const link = element("a", "", image("", address, label));
    link.href = address;
    link.target = "_blank";
    const figure = element("figure", "", link, element("code", "", `--orientation ${label}`));
    if (label === slide.proposed) {
      figure.append(element("div", "read", "The likeliest"));
    }
    fits.append(figure);
  }
  return fits;
}
