// A spot's cells as a layer: small dots that leave the tissue in view, and outlines when zoomed in.
import { traceRing } from "./boxes.js";

const OUTLINES_FROM_PX_PER_UM = 1.8;
const MOST_OUTLINES = 5000; // more would not be drawn within a frame
const ALL_CORNERS_FROM_PX_PER_UM = 3; // below it, every other corner draws the same shape
const DOT_UM = { positive: 3.2, negative: 2.4 };
const DOT_OPACITY = { positive: 1, negative: 0.6 };
const LARGEST_DOT_PX = 4;
// Single coloured pixels would blend with the tissue, and pass for its stain.
const SMALLEST_POSITIVE_PX = 2;
const CROWDED_BELOW_PX_PER_UM = 0.2; // where dots of that size would hide all the tissue
const FILLED_PX = 2.2; // smaller than a reader's mark
const MARGIN_UM = 14; // a cell that lies this far out of view may still reach into it
const FULL_TURN = 2 * Math.PI;

/** Turn the server's answer into cells, each of whose columns is a typed array. */
export function unpackCells(answer) {
  const { x, y, look, flags } = answer.columns;
  const columns = {
    x: new Float32Array(bytesOf(x).buffer),
    y: new Float32Array(bytesOf(y).buffer),
    look: bytesOf(look),
    flags: bytesOf(flags),
  };
  const { nuclei, territories } = answer.outlines;
  const outlines = {
    ...answer.outlines,
    nuclei: bytesOf(nuclei),
    territories: territories === null ? null : bytesOf(territories),
  };
  return { ...answer, columns, outlines };
}

function bytesOf(base64) {
  const text = atob(base64);
  const bytes = new Uint8Array(text.length);
  for (let index = 0; index < text.length; index += 1) {
    bytes[index] = text.charCodeAt(index);
  }
  return bytes;
}

/** Draw the cells in view. Those that are not counted get a dot only with `everyType`. */
export function drawCells(context, view, cells, { mpp, everyType = false }) {
  const { byLook, byReader } = cellsInView(cells, view.box, MARGIN_UM / mpp);
  const count = byLook.reduce((sum, rows) => sum + rows.length, 0);
  const pxPerUm = view.scale / mpp;
  if (pxPerUm >= OUTLINES_FROM_PX_PER_UM && count <= MOST_OUTLINES) {
    drawOutlines(context, view, cells, byLook, { mpp, everyType });
  } else {
    drawDots(context, view, cells, byLook, { pxPerUm, everyType });
  }
  drawNests(context, view, cells.nests);
  drawReadersWork(context, view, cells, byReader, mpp);
}

/** Return the rows of each look, less those outside the regions, and those that a reader touched. */
function cellsInView({ columns, looks, bits }, [left, top, width, height], margin) {
  const { x, y, look, flags } = columns;
  const byLook = looks.map(() => []);
  const byReader = [];
  for (let row = 0; row < x.length; row += 1) {
    const isAcross = x[row] > left - margin && x[row] < left + width + margin;
    if (isAcross && y[row] > top - margin && y[row] < top + height + margin) {
      if (!(flags[row] & bits.outside)) {
        byLook[look[row]].push(row);
      }
      if (flags[row] & (bits.marked | bits.corrected)) {
        byReader.push(row);
      }
    }
  }
  return { byLook, byReader };
}

/**
 * Outline the part of each counted cell that its marker stains. Other cells get a small ring.
 * Each has a path of its own, since one long path is far slower to stroke than many short ones.
 */
function drawOutlines(context, view, cells, byLook, { mpp, everyType }) {
  const { nuclei, territories, step_um: stepUm } = cells.outlines;
  const isClose = view.scale / mpp >= ALL_CORNERS_FROM_PX_PER_UM;
  const shape = { step: stepUm / mpp, stride: isClose ? 1 : 2 };
  // The line lies just outside a nucleus, and just inside a territory, clear of its neighbour's.
  const stained = territories
    ? { ...shape, radii: territories, grow: -view.pixel, showsHalves: true }
    : { ...shape, radii: nuclei, grow: view.pixel };
  const inner = { ...shape, radii: nuclei, grow: 0 };
  for (const [index, look] of cells.looks.entries()) {
    const isFaint = !everyType && (look.name === "negative" || look.name === "other");
    context.globalAlpha = isFaint ? 0.7 : 1;
    context.strokeStyle = look.colour;
    context.lineWidth = (isFaint ? 1 : 1.5) * view.pixel;
    if (!look.is_outlined) {
      const isFilled = everyType && !look.is_counted; // it must show on a dark nucleus too
      const radius = Math.min(look.radius_um / mpp, isFilled ? FILLED_PX * view.pixel : Infinity);
      drawRings(context, cells, byLook[index], radius, isFilled);
      continue;
    }
    strokeOutlines(context, cells, byLook[index], stained);
    if (territories && isClose) {
      context.globalAlpha = 0.45;
      context.lineWidth = view.pixel;
      strokeOutlines(context, cells, byLook[index], inner);
    }
  }
  context.globalAlpha = 1;
}

function drawRings(context, { columns }, rows, radius, isFilled) {
  context.fillStyle = "#fff";
  for (const row of rows) {
    context.beginPath();
    context.arc(columns.x[row], columns.y[row], radius, 0, FULL_TURN);
    if (isFilled) {
      context.fill();
    }
    context.stroke();
  }
}

/** With `showsHalves`, an incomplete membrane gets the upper half of its outline. */
function strokeOutlines(context, { columns, bits, outlines }, rows, shape) {
  const { radii, step, stride, grow, showsHalves } = shape;
  const corners = outlines.directions.length;
  for (const row of rows) {
    const isHalf = showsHalves && columns.flags[row] & bits.incomplete;
    context.beginPath();
    for (let turn = isHalf ? corners / 2 : 0; turn <= corners; turn += stride) {
      const corner = turn % corners;
      const radius = radii[row * corners + corner] * step + grow;
      const [across, down] = outlines.directions[corner];
      context.lineTo(columns.x[row] + radius * across, columns.y[row] + radius * down);
    }
    context.stroke();
  }
}

// Dots are written straight into pixels, since tens of thousands of shapes would take many frames.
let dotSheet = null;

function emptyDotSheet({ width, height }) {
  if (dotSheet?.canvas.width !== width || dotSheet.canvas.height !== height) {
    const canvas = new OffscreenCanvas(width, height);
    const image = new ImageData(width, height);
    dotSheet = { canvas, image, pixels: new Uint32Array(image.data.buffer) };
  }
  dotSheet.pixels.fill(0);
  return dotSheet;
}

function drawDots(context, view, cells, byLook, { pxPerUm, everyType }) {
  const { canvas, image, pixels } = emptyDotSheet(context.canvas);
  const { width, height } = canvas;
  const { x, y } = cells.columns;
  const density = view.scale * devicePixelRatio;
  for (const [index, look] of cells.looks.entries()) {
    if (!look.is_counted && !everyType) {
      continue;
    }
    const kind = look.is_counted && look.name !== "negative" ? "positive" : "negative";
    const standsOut = (kind === "positive" || everyType) && pxPerUm >= CROWDED_BELOW_PX_PER_UM;
    const inScalePx = Math.min(DOT_UM[kind] * pxPerUm, LARGEST_DOT_PX);
    const wantedPx = Math.max(inScalePx, standsOut ? SMALLEST_POSITIVE_PX : 0) * devicePixelRatio;
    const side = Math.max(1, Math.round(wantedPx));
    // A dot cannot be smaller than a pixel, so it grows paler instead.
    const colour = packedColour(look.colour, everyType ? 1 : DOT_OPACITY[kind] * fade(wantedPx));
    const offsets = dotOffsets(side, width);
    for (const row of byLook[index]) {
      const left = Math.round((x[row] - view.box[0]) * density - side / 2);
      const top = Math.round((y[row] - view.box[1]) * density - side / 2);
      if (left >= 0 && top >= 0 && left + side <= width && top + side <= height) {
        for (const offset of offsets) {
          pixels[top * width + left + offset] = colour;
        }
      }
    }
  }
  canvas.getContext("2d").putImageData(image, 0, 0);
  context.save();
  context.resetTransform();
  context.drawImage(canvas, 0, 0);
  context.restore();
}

function fade(wantedPx) {
  return Math.min(1, Math.max(wantedPx, 0.4));
}

/** Return where a round dot's pixels lie in a sheet, from the corner of its square. */
function dotOffsets(side, sheetWidth) {
  const offsets = [];
  const middle = (side - 1) / 2;
  for (let down = 0; down < side; down += 1) {
    for (let across = 0; across < side; across += 1) {
      if (Math.hypot(down - middle, across - middle) <= side / 2) {
        offsets.push(down * sheetWidth + across);
      }
    }
  }
  return offsets;
}

function packedColour(hex, opacity) {
  const channels = [1, 3, 5].map((start) => parseInt(hex.slice(start, start + 2), 16));
  return new Uint32Array(Uint8Array.of(...channels, 255 * opacity).buffer)[0];
}

function drawNests(context, view, nests) {
  context.strokeStyle = "#000a";
  context.lineWidth = view.pixel;
  for (const corners of nests) {
    context.beginPath();
    traceRing(context, corners);
    context.stroke();
  }
}

/** A taught cell gets a disc, a corrected one a square, and a deleted one a cross. */
function drawReadersWork(context, view, { columns, looks, bits, deleted }, rows, mpp) {
  const { x, y, look, flags } = columns;
  const radius = Math.min(Math.max(2.5 * view.pixel, 1.6 / mpp), 5 * view.pixel);
  for (const row of rows) {
    context.beginPath();
    if (flags[row] & bits.corrected) {
      context.rect(x[row] - radius, y[row] - radius, 2 * radius, 2 * radius);
    } else {
      context.arc(x[row], y[row], radius, 0, FULL_TURN);
    }
    strokeOnAnyGround(context, view, 2);
    context.fillStyle = looks[look[row]].colour;
    context.fill();
  }
  const arm = 1.3 * radius;
  for (const [centreX, centreY] of deleted) {
    context.beginPath();
    context.moveTo(centreX - arm, centreY - arm);
    context.lineTo(centreX + arm, centreY + arm);
    context.moveTo(centreX - arm, centreY + arm);
    context.lineTo(centreX + arm, centreY - arm);
    strokeOnAnyGround(context, view, 1.5);
  }
}

/** White with a black edge is seen on dark nuclei and on glass. */
function strokeOnAnyGround(context, view, widthPx) {
  context.strokeStyle = "#000";
  context.lineWidth = (widthPx + 2) * view.pixel;
  context.stroke();
  context.strokeStyle = "#fff";
  context.lineWidth = widthPx * view.pixel;
  context.stroke();
}
