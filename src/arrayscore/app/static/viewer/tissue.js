// Which pictures and tiles show an image at some zoom. Each piece is {address, box}.
import { centreOf, covers, overlap } from "./boxes.js";

const MOST_ENLARGED = 1.2; // a tile may be drawn this much larger before a finer one is fetched
const STAND_IN_LEVELS = [4, 3, 2, 1, -1]; // relative to the wanted level, from the bottom up

/** Return the tiles that make a view sharp, those in its middle first. `view` is a layer's. */
export function sharpTiles(image, view) {
  const [x, y] = centreOf(view.box);
  const distance = (tile) => Math.hypot(centreOf(tile.box)[0] - x, centreOf(tile.box)[1] - y);
  const tiles = tilesOf(image, view.box, levelFor(view));
  return tiles.sort((first, second) => distance(first) - distance(second));
}

/** Return what has come and can stand in for the sharp tiles, the coarsest first. */
export function standIns(image, view, bitmaps) {
  const pieces = image.pictures.filter((picture) => overlap(picture.box, view.box));
  for (const offset of STAND_IN_LEVELS) {
    pieces.push(...tilesOf(image, view.box, levelFor(view) + offset));
  }
  const step = (piece) => piece.box[2] / bitmaps.get(piece.address).width;
  const arrived = pieces.filter((piece) => bitmaps.get(piece.address));
  arrived.sort((first, second) => step(second) - step(first));
  const shown = overlap(view.box, image.bounds) ?? view.box;
  const lowestSeen = arrived.findLastIndex((piece) => covers(piece.box, shown));
  return arrived.slice(Math.max(lowestSeen, 0));
}

/** Level 0 is the scan's own resolution, and each level has half that of the one before. */
function levelFor(view) {
  return Math.max(0, Math.floor(Math.log2((MOST_ENLARGED * view.pixel) / devicePixelRatio)));
}

function tilesOf(image, box, level) {
  const shown = overlap(box, image.bounds);
  if (!image.tiles || !shown || level < 0 || level >= image.tiles.levels) {
    return [];
  }
  const [left, top, width, height] = shown;
  const side = image.tiles.side * 2 ** level;
  const tiles = [];
  for (let row = Math.floor(top / side); row * side < top + height; row += 1) {
    for (let column = Math.floor(left / side); column * side < left + width; column += 1) {
      const address = `${image.tiles.address}/${level}/${column}/${row}`;
      tiles.push({ address, box: [column * side, row * side, side, side] });
    }
  }
  return tiles;
}
