// A spot's pictures. Their files share a stem, `spot.picture`, and differ in their endings.
import { element, pageData } from "shared/dom.js";

export const { endings } = pageData;

function layer(className, address, description = "") {
  const node = element("img", className);
  node.loading = "lazy"; // before the address, or it is fetched at once
  node.alt = description;
  node.src = address;
  return node;
}

export function thumbnail(spot) {
  return layer("", spot.picture + endings.thumbnail, `Spot ${spot.spot}`);
}

export function overlay(spot) {
  return layer("overlay", spot.picture + endings.overlay);
}

export function tissue(spot) {
  return layer("", spot.picture + endings.view, `Spot ${spot.spot}`);
}

/** Return the tissue, the rings round its cells, and any pixel labels, from the bottom up. */
export function layers(spot) {
  const images = [tissue(spot), overlay(spot)];
  if (spot.has_pixels) {
    images.push(layer("pixels", spot.picture + endings.pixels));
  }
  return images;
}
