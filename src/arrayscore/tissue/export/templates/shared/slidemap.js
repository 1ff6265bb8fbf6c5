// A slide's picture with a ring round each spot, coloured by its score.
import { outcome, whose } from "shared/describe.js";
import { button, element, svgElement } from "shared/dom.js";
import { dotted } from "shared/words.js";

const PLAIN = "#8894a2";
const REFERRED = "#f08a00";
const CHOSEN = "#0b4fff";
const AGAINST_THE_MAP = "#d00000";

/**
 * Draw a slide. `onChoose` gets the spot that is clicked, and the spot `chosenId` stands out.
 * With `fit`, one of the ways in which the map could lie, spots are named as it would name them.
 */
export function slideMap(slide, spots, onChoose, { chosenId, fit } = {}) {
  const [x, y, width, height] = slide.bounds;
  const picture = svgElement("image", {
    href: slide.picture,
    preserveAspectRatio: "none",
    x,
    y,
    width,
    height,
  });
  const drawing = svgElement("svg", { class: "slidemap", viewBox: arrayBox(spots) }, picture);
  for (const spot of spots) {
    const look = fit ? lookInFit(spot, fit) : lookAsScored(spot, chosenId);
    const rings = spotRings(spot, look);
    rings.onclick = () => onChoose(spot);
    drawing.append(rings);
  }
  return zoomable(drawing);
}

/** Return the box round the spots. The rest of a slide is bare glass. */
function arrayBox(spots) {
  const margin = (spot) => 0.8 * spot.diameter;
  const left = Math.min(...spots.map((spot) => spot.x - margin(spot)));
  const right = Math.max(...spots.map((spot) => spot.x + margin(spot)));
  const top = Math.min(...spots.map((spot) => spot.y - margin(spot)));
  const bottom = Math.max(...spots.map((spot) => spot.y + margin(spot)));
  return `${left} ${top} ${right - left} ${bottom - top}`;
}

function lookAsScored(spot, chosenId) {
  let alarm = null;
  if (spot.id === chosenId) {
    alarm = CHOSEN;
  } else if (spot.refer) {
    alarm = REFERRED;
  }
  return {
    name: whose(spot) ?? spot.core ?? spot.spot,
    score: spot.status === "scored" ? outcome(spot) : "",
    shade: shade(spot),
    alarm,
  };
}

function lookInFit(spot, fit) {
  const withoutCore = spot.status === "missing" ? "" : "no core";
  return {
    name: fit.ids[spot.spot] ?? withoutCore,
    score: "",
    shade: "none",
    alarm: fit.against.includes(spot.spot) ? AGAINST_THE_MAP : null,
  };
}

/** From blue to brown, by the square root, so that a few percent already shows. */
function shade(spot) {
  if ("percent_positive" in spot) {
    return `color-mix(in oklab, #7a3a0c ${10 * Math.sqrt(spot.percent_positive)}%, #cfe0f7)`;
  }
  return spot.status === "missing" ? "none" : "#ffffff70";
}

function spotRings(spot, look) {
  const size = spot.diameter;
  const centre = { cx: spot.x, cy: spot.y, fill: "none" };
  const inner = svgElement("circle", {
    ...centre,
    r: size / 2,
    stroke: look.shade,
    "stroke-width": size / 11,
    "pointer-events": "all",
  });
  const outer = svgElement("circle", {
    ...centre,
    r: size * 0.57,
    stroke: look.alarm ?? PLAIN,
    "stroke-width": look.alarm ? size / 18 : size / 70,
    "stroke-dasharray": spot.status === "missing" ? size / 15 : "none",
  });
  const title = svgElement("title", {}, dotted(spot.spot, look.name, spot.status && outcome(spot)));
  const name = caption(spot, look.name, spot.y - size / 6.4);
  const score = caption(spot, look.score, spot.y + size / 6.4);
  return svgElement("g", { "data-spot": spot.spot, "data-id": spot.id }, title, inner, outer, name, score);
}

/** A long text is set smaller, so that it stays within its spot. */
function caption(spot, text, y) {
  const fontSize = spot.diameter / Math.max(4.6, text.length / 2);
  const attributes = { x: spot.x, y, "font-size": fontSize, "stroke-width": fontSize / 4 };
  return svgElement("text", attributes, text);
}

/** Put a drawing in a frame, within which it scrolls once it is enlarged. */
function zoomable(drawing) {
  const frame = element("div", "slideframe", drawing);
  let scale = 1;

  function zoomBy(factor) {
    const middleX = (frame.scrollLeft + frame.clientWidth / 2) / scale;
    const middleY = (frame.scrollTop + frame.clientHeight / 2) / scale;
    scale = Math.min(Math.max(scale * factor, 1), 12);
    drawing.style.width = `${100 * scale}%`;
    drawing.style.height = `${100 * scale}%`;
    frame.scrollLeft = middleX * scale - frame.clientWidth / 2;
    frame.scrollTop = middleY * scale - frame.clientHeight / 2;
  }

  frame.onwheel = (event) => {
    if (event.ctrlKey) {
      event.preventDefault();
      zoomBy(Math.exp(-event.deltaY / 300));
    }
  };
  const zoomIn = button("zoom-in", () => zoomBy(1.5), "+");
  zoomIn.title = "Zoom in";
  const zoomOut = button("zoom-out", () => zoomBy(1 / 1.5), "−");
  zoomOut.title = "Zoom out";
  return element("div", "slideview", frame, element("div", "slidezoom", zoomIn, zoomOut));
}

/** Return the element that says what is in doubt about a slide. */
export function slideNotes(slide) {
  const notes = [];
  if (slide.problem) {
    notes.push(`No patients were assigned: ${slide.problem}.`);
  }
  if (slide.unlike) {
    notes.push(
      `This slide does not look like ${slide.unlike}, which has the same map. ` +
        "Check its block and how the map lies.",
    );
  }
  if (slide.unmatched) {
    notes.push(
      `This slide could not be shown to match ${slide.unmatched}, which has the same map. ` +
        "Check its block and how the map lies.",
    );
  }
  if (slide.warning) {
    notes.push(slide.warning);
  }
  return element("div", "refer", ...notes.map((note) => element("div", "reason", note)));
}

/** Say whether a slide's map awaits a reader's word. */
export function isUnsettled(slide) {
  return Boolean(slide.problem || slide.unlike || slide.unmatched);
}
