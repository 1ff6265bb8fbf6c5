// The key to the cells' colours, with the shares from which the score follows.
import { element } from "shared/dom.js";

/** Return the legend's lines. With `everyType`, they include the cells that are not counted. */
export function legendLines(cells, { everyType = false } = {}) {
  const colours = Object.fromEntries(cells.looks.map((look) => [look.name, look.colour]));
  const count = `${cells.counted.toLocaleString("en")} ${cells.counted === 1 ? "cell" : "cells"}`;
  const lines = [element("b", "", cells.is_scored ? `${count} counted` : "Not scored")];
  for (const share of cells.shares) {
    const percent = cells.is_scored && element("span", "share", worded(share.percent));
    const ring = swatch(colours[share.look], share.incomplete ? "half" : "");
    lines.push(element("div", share.decides ? "decides" : "", ring, share.words, percent));
    if (share.decides && cells.is_scored) {
      lines.push(element("div", "decides why", share.decides));
    }
  }
  if (cells.nests.length > 0) {
    lines.push(element("div", "", swatch("#000", "line"), "edge of tumour"));
  }
  if (everyType) {
    for (const look of cells.looks.filter((other) => !other.is_counted)) {
      lines.push(element("div", "", swatch(look.colour, "small"), look.words));
    }
  }
  return lines;
}

function swatch(colour, shape) {
  const ring = element("i", shape);
  ring.style.color = colour;
  return ring;
}

/** Near a cut-off of 1, 2 or 10%, a whole number would hide on which side the share lies. */
function worded(percent) {
  return `${percent.toFixed(percent > 0 && percent < 11 ? 1 : 0)}%`;
}
