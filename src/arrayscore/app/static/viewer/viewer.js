// A viewer of a slide, a specimen or a spot file, from the whole of it down to a nucleus.
// Points are [x, y] and boxes [x, y, width, height], in the image's own pixels.
import { element } from "shared/dom.js";
import { get } from "../server.js";
import { Bitmaps } from "./bitmaps.js";
import { centreOf, holds, overlap } from "./boxes.js";
import { followPointer } from "./pointer.js";
import { sharpTiles, standIns } from "./tissue.js";

const BACKGROUND = "#252b33";
const RULER_LENGTHS_UM = [2, 5, 10, 20, 50, 100, 200, 500, 1000, 2000, 5000, 10000, 20000];
const SHORTEST_RULER_PX = 60;
const ZOOM_STEP = 1.5;
const PAN_PX = 120;
const MOST_PX_PER_UM = 14; // a nucleus is then about 100 pixels wide
const SMALLEST_SHARE = 0.6; // of the size at which the whole image fits

const KEYS = {
  "+": (viewer) => viewer.zoomIn(),
  "=": (viewer) => viewer.zoomIn(),
  "-": (viewer) => viewer.zoomOut(),
  z: (viewer) => viewer.fit(),
};
const PANS = { ArrowLeft: [1, 0], ArrowRight: [-1, 0], ArrowUp: [0, 1], ArrowDown: [0, -1] };

await loadStyles();

function loadStyles() {
  const link = document.createElement("link");
  link.rel = "stylesheet";
  link.href = new URL("viewer.css", import.meta.url);
  document.head.prepend(link);
  return new Promise((resolve) => {
    link.onload = resolve;
    link.onerror = resolve;
  });
}

/** Return a whole slide as `show` takes it, with its `spots`. */
export function fetchSlide(slideId) {
  return get(`viewer/slides/${slideId}`);
}

export class Viewer {
  /** What is shown: {name, bounds, mpp, tiles, pictures}, and perhaps the `box` that `fit` goes to. */
  image = null;
  /** The screen's pixels to one of the image's, and the point in the middle of the frame. */
  scale = 1;
  centre = [0, 0];

  onClick = () => {};
  onDoubleClick = (point) => this.zoom(2, point);
  /** It may return the name of a cursor. */
  onHover = () => {};
  /** Asked when a press begins. It returns {move, end} to take the drag, or null to let it pan. */
  onDrag = () => null;
  onMove = () => {};

  #canvas = element("canvas", "");
  #ruler = element("div", "viewer-ruler");
  #bitmaps = new Bitmaps(() => this.redraw());
  #layers = [];
  #fitted = null; // the box that fills the frame, until the view is moved
  #isDue = false;
  #isPressed;

  /** It fills `frame`, whose size is the page's to set. */
  constructor(frame) {
    this.frame = frame;
    frame.viewer = this;
    frame.classList.add("viewer");
    frame.prepend(this.#canvas, this.#ruler);
    this.#ruler.hidden = true;
    this.#isPressed = followPointer(this, this.#canvas);
    new ResizeObserver(() => this.#onResize()).observe(frame);
  }

  /** Show an image, or nothing. The view stays as it is if the image is the same. */
  show(image) {
    const isSame = image && image.name === this.image?.name;
    this.image = image;
    this.#bitmaps.forgetFailures();
    if (image && !isSame) {
      this.fit();
    }
    this.#onViewChanged();
  }

  /** Fetch what `show` will need first for an image, so that it then appears at once. */
  preload(image) {
    const box = image.box ?? image.bounds;
    const view = this.#viewAt(centreOf(box), this.scaleToFit(box));
    const pieces = [...image.pictures.toReversed(), ...sharpTiles(image, view)];
    this.#bitmaps.wantLater(pieces.map((piece) => piece.address));
  }

  /** `draw(context, view)` draws in the image's pixels, over the layers that were added before. */
  addLayer(draw) {
    this.#layers.push(draw);
    this.redraw();
  }

  /** What is in view, as a `box`; and the size of one `pixel` of the screen, in the image's. */
  get view() {
    return this.#viewAt(this.centre, this.scale);
  }

  /** Whether the view is still as `fit` left it. */
  get isFitted() {
    return this.#fitted !== null;
  }

  /** Whether the pointer is down on it. */
  get isPressed() {
    return this.#isPressed();
  }

  scaleToFit([, , width, height]) {
    return Math.min(this.frame.clientWidth / width, this.frame.clientHeight / height) || 1;
  }

  fit(box = this.image?.box ?? this.image?.bounds) {
    if (box) {
      this.centre = centreOf(box);
      this.scale = this.scaleToFit(box);
      this.#fitted = box;
      this.#onViewChanged();
    }
  }

  /** Put a point in the middle of the frame. The image cannot be moved out of sight. */
  lookAt([x, y], scale = this.scale) {
    if (this.image) {
      const [left, top, width, height] = this.image.bounds;
      this.centre = [clamp(x, left, left + width), clamp(y, top, top + height)];
      this.scale = scale;
      this.#fitted = null;
      this.#onViewChanged();
    }
  }

  reveal(point) {
    if (!holds(this.view.box, point)) {
      this.lookAt(point);
    }
  }

  /** Move the image by some of the screen's pixels. */
  moveBy(right, down) {
    this.lookAt([this.centre[0] - right / this.scale, this.centre[1] - down / this.scale]);
  }

  /** Zoom about a point, which keeps its place on the screen. */
  zoom(factor, [x, y] = this.centre) {
    if (!this.image) {
      return;
    }
    const least = SMALLEST_SHARE * this.scaleToFit(this.image.bounds);
    const most = Math.max(MOST_PX_PER_UM * (this.image.mpp ?? 1), 4 * least);
    const scale = clamp(this.scale * factor, least, most);
    const shrink = this.scale / scale;
    this.lookAt([x + (this.centre[0] - x) * shrink, y + (this.centre[1] - y) * shrink], scale);
  }

  zoomIn() {
    this.zoom(ZOOM_STEP);
  }

  zoomOut() {
    this.zoom(1 / ZOOM_STEP);
  }

  /** Do what +, −, Z or Shift with an arrow asks. Says whether the key was one of them. */
  pressKey(event) {
    if (event.ctrlKey || event.metaKey || event.altKey) {
      return false;
    }
    if (event.shiftKey && event.key in PANS) {
      const [right, down] = PANS[event.key];
      this.moveBy(right * PAN_PX, down * PAN_PX);
      return true;
    }
    const action = KEYS[event.key.toLowerCase()];
    action?.(this);
    return Boolean(action);
  }

  /** Return where a point is on the screen, from the frame's corner. */
  toScreen([x, y]) {
    const [left, top] = this.view.box;
    return [(x - left) * this.scale, (y - top) * this.scale];
  }

  pointAt(event) {
    const corner = this.#canvas.getBoundingClientRect();
    const [left, top] = this.view.box;
    const x = left + (event.clientX - corner.left) / this.scale;
    const y = top + (event.clientY - corner.top) / this.scale;
    return [x, y];
  }

  /** Draw again before the screen's next frame. */
  redraw() {
    if (!this.#isDue) {
      this.#isDue = true;
      requestAnimationFrame(() => this.#draw());
    }
  }

  #viewAt([x, y], scale) {
    const width = this.frame.clientWidth / scale;
    const height = this.frame.clientHeight / scale;
    return { scale, pixel: 1 / scale, box: [x - width / 2, y - height / 2, width, height] };
  }

  #onResize() {
    if (this.#fitted) {
      this.fit(this.#fitted);
    }
    this.redraw();
  }

  #onViewChanged() {
    this.frame.dataset.sharp = false;
    this.redraw();
    this.onMove();
  }

  #draw() {
    this.#isDue = false;
    const context = this.#emptyContext();
    this.#drawRuler();
    if (!this.image || !this.frame.clientWidth) {
      return;
    }
    const { view } = this;
    this.#drawTissue(context, view);
    const density = view.scale * devicePixelRatio;
    for (const draw of this.#layers) {
      context.save();
      context.setTransform(density, 0, 0, density, -view.box[0] * density, -view.box[1] * density);
      draw(context, view);
      context.restore();
    }
  }

  #emptyContext() {
    const canvas = this.#canvas;
    const width = Math.round(this.frame.clientWidth * devicePixelRatio);
    const height = Math.round(this.frame.clientHeight * devicePixelRatio);
    if (canvas.width !== width || canvas.height !== height) {
      canvas.width = width;
      canvas.height = height;
    }
    const context = canvas.getContext("2d", { alpha: false });
    context.fillStyle = BACKGROUND;
    context.fillRect(0, 0, width, height);
    return context;
  }

  #drawTissue(context, view) {
    const { image } = this;
    const bitmaps = this.#bitmaps;
    const tiles = sharpTiles(image, view);
    const pictures = image.pictures.filter((picture) => overlap(picture.box, view.box));
    const wanted = [...pictures.toReversed(), ...tiles].map((piece) => piece.address);
    bitmaps.want(wanted);

    const arrived = tiles.filter((tile) => bitmaps.get(tile.address));
    const isWhole = tiles.length > 0 && arrived.length === tiles.length;
    const pieces = isWhole ? arrived : [...standIns(image, view, bitmaps), ...arrived];
    context.save();
    context.beginPath();
    context.rect(...onCanvas(image.bounds, view));
    context.clip();
    for (const piece of pieces) {
      context.drawImage(bitmaps.get(piece.address), ...onCanvas(piece.box, view));
    }
    context.restore();
    this.frame.dataset.sharp = isWhole || wanted.every((address) => bitmaps.isSettled(address));
  }

  #drawRuler() {
    const mpp = this.image?.mpp;
    this.#ruler.hidden = !mpp;
    if (mpp) {
      const pxPerUm = this.scale / mpp;
      const fitting = RULER_LENGTHS_UM.find((um) => um * pxPerUm >= SHORTEST_RULER_PX);
      const lengthUm = fitting ?? RULER_LENGTHS_UM.at(-1);
      this.#ruler.textContent = lengthUm < 1000 ? `${lengthUm} µm` : `${lengthUm / 1000} mm`;
      this.#ruler.style.width = `${lengthUm * pxPerUm}px`;
    }
  }
}

/** Return a box in whole pixels of the canvas, so that no seam shows between two tiles. */
function onCanvas([x, y, width, height], view) {
  const density = view.scale * devicePixelRatio;
  const left = Math.round((x - view.box[0]) * density);
  const top = Math.round((y - view.box[1]) * density);
  const right = Math.round((x + width - view.box[0]) * density);
  const bottom = Math.round((y + height - view.box[1]) * density);
  return [left, top, right - left, bottom - top];
}

function clamp(value, least, most) {
  return Math.min(Math.max(value, least), most);
}
