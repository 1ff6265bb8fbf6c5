// A slide with a map laid on it: an id on each spot, and a mark wherever the two disagree.
import { drawLabel } from "../viewer/labels.js";
import { Viewer } from "../viewer/viewer.js";
import { matrixBetween } from "./orientations.js";
import { keyOf } from "./sheet.js";

export const COLOURS = { patient: "#14804a", control: "#7d3fd0", unassigned: "#e07b00", stray: "#d91e18", absent: "#6b7683" };
const LIT = "#ffd400";
const LABEL_PX = 15;
const READABLE_PX = 9;
const SMALLEST_LABEL_PX = 7;

/** Return the box that holds some spots, with a little room. */
export function boxOfSpots(spots) {
  const margin = 0.7 * Math.max(...spots.map((spot) => spot.diameter));
  const left = Math.min(...spots.map((spot) => spot.x)) - margin;
  const top = Math.min(...spots.map((spot) => spot.y)) - margin;
  const right = Math.max(...spots.map((spot) => spot.x)) + margin;
  const bottom = Math.max(...spots.map((spot) => spot.y)) + margin;
  return [left, top, right - left, bottom - top];
}

export class Section {
  /** Called with the spot under the pointer and its core, either of which may be missing. */
  onPoint = () => {};
  onClick = () => {};

  #spots = [];
  #cores = null; // by the spots' names
  #sharedStart = ""; // the letters with which all ids begin, which a small label leaves out
  #litKey = null;
  #overview = null; // of a section that is shown turned

  constructor(frame) {
    this.viewer = new Viewer(frame);
    this.viewer.addLayer((context) => this.#drawOverview(context));
    this.viewer.addLayer((context, view) => this.#drawSpots(context, view));
    this.viewer.onHover = (point) => {
      const spot = this.#spotAt(point);
      this.onPoint(spot, this.#cores?.[spot?.name]);
    };
    this.viewer.onClick = (point) => this.onClick(this.#cores?.[this.#spotAt(point)?.name]);
    frame.addEventListener("pointerleave", () => this.onPoint());
  }

  show(image, spots) {
    this.#spots = spots;
    this.#cores = null;
    this.viewer.show({ ...image, box: boxOfSpots(spots) });
    this.viewer.fit();
  }

  /** Show a settled section, turned and mirrored so that it lies as the fit `label` does. */
  showTurned(section, label) {
    const matrix = matrixBetween(section.label, label);
    if (this.#overview?.address !== section.picture) {
      this.#overview = { address: section.picture, picture: new Image() };
      this.#overview.picture.onload = () => this.viewer.redraw();
      this.#overview.picture.src = section.picture;
    }
    Object.assign(this.#overview, { matrix, bounds: section.bounds });
    const spots = section.spots.map((spot) => {
      const { x, y } = matrix.transformPoint({ x: spot.x, y: spot.y });
      return { ...spot, x, y };
    });
    this.show({ name: section.picture, bounds: boxOfSpots(spots), pictures: [] }, spots);
    this.lay(section.cores);
  }

  /** With null, the grid is shown bare. */
  lay(cores) {
    this.#cores = cores;
    const patientsCores = Object.values(cores ?? {}).filter((core) => core.patient);
    const starts = new Set(patientsCores.map((core) => /^\D*(?=\d)/.exec(core.core)?.[0] ?? ""));
    this.#sharedStart = starts.size === 1 ? [...starts][0] : "";
    this.viewer.redraw();
  }

  light(key) {
    this.#litKey = key;
    this.viewer.redraw();
  }

  #spotAt([x, y]) {
    return this.#spots.find((spot) => Math.hypot(spot.x - x, spot.y - y) < spot.diameter / 2);
  }

  #drawOverview(context) {
    if (this.#overview?.picture.naturalWidth) {
      const { a, b, c, d } = this.#overview.matrix;
      context.transform(a, b, c, d, 0, 0);
      context.drawImage(this.#overview.picture, ...this.#overview.bounds);
    }
  }

  #drawSpots(context, view) {
    for (const spot of this.#spots) {
      const core = this.#cores?.[spot.name];
      const isStray = this.#cores !== null && spot.present && !core;
      if (core && keyOf(core) === this.#litKey) {
        drawRing(context, spot, LIT, 8 * view.pixel);
      }
      if (isStray) {
        drawRing(context, spot, COLOURS.stray, 3.5 * view.pixel);
        context.fillStyle = `${COLOURS.stray}44`;
        context.fill();
      } else if (spot.present) {
        const role = spot.doubt ? "unassigned" : core?.role;
        drawRing(context, spot, COLOURS[role ?? "absent"], (role === "patient" ? 1.5 : 2.5) * view.pixel);
      } else if (core) {
        context.setLineDash([4 * view.pixel, 3 * view.pixel]);
        drawRing(context, spot, COLOURS.absent, 1.5 * view.pixel);
        context.setLineDash([]);
      }
    }
    for (const spot of this.#spots) {
      this.#drawId(context, view, spot);
    }
  }

  /** An id that would be too small to read waits until it is zoomed in on, or pointed at. */
  #drawId(context, view, spot) {
    const core = this.#cores?.[spot.name];
    if (!this.#cores || !(core || spot.present)) {
      return;
    }
    const sizeFor = (words) => Math.min((1.45 * spot.diameter * view.scale) / Math.max(words.length, 3.5), LABEL_PX);
    let text = core?.core || "?";
    let size = sizeFor(text);
    if (core && keyOf(core) === this.#litKey) {
      size = LABEL_PX;
    } else if (size < READABLE_PX && core?.patient) {
      text = text.slice(this.#sharedStart.length);
      size = sizeFor(text);
    }
    if (size >= SMALLEST_LABEL_PX) {
      drawLabel(context, view, text, [spot.x, spot.y], { size, colour: spot.present ? undefined : COLOURS.absent });
    }
  }
}

function drawRing(context, spot, colour, width) {
  context.beginPath();
  context.arc(spot.x, spot.y, spot.diameter / 2, 0, 2 * Math.PI);
  context.strokeStyle = colour;
  context.lineWidth = width;
  context.stroke();
}
