// A picture that can be moved and zoomed, with its ruler.

const RULER_LENGTHS_UM = [10, 20, 50, 100, 200, 500];
const SHORTEST_RULER_PX = 70;
const ZOOM_STEP = 1.5;

/** `frame` is the window on the picture, and `canvas` holds the picture's layers. */
export class Stage {
  /** Where the picture lies in the frame, and how wide it is drawn, in the screen's pixels. */
  left = 0;
  top = 0;
  width = 0;
  /** While a tool draws on the picture, dragging does not move it. */
  isLocked = false;
  /** Called whenever the picture has moved. */
  onMove = () => {};
  #widthUm = 1;
  #aspect = 1;

  constructor(frame, canvas, ruler) {
    this.frame = frame;
    this.canvas = canvas;
    this.ruler = ruler;
    frame.onwheel = (event) => {
      event.preventDefault();
      this.#zoom(Math.exp(-event.deltaY / 400), event.offsetX, event.offsetY);
    };
    frame.ondblclick = (event) => {
      if (!this.isLocked) {
        this.#zoom(2, event.offsetX, event.offsetY);
      }
    };
    frame.onpointerdown = (event) => frame.setPointerCapture(event.pointerId);
    frame.onpointermove = (event) => {
      if (!this.isLocked && frame.hasPointerCapture(event.pointerId)) {
        this.moveBy(event.movementX, event.movementY);
      }
    };
  }

  /** Show some layers whole. Their size is in µm. Without layers, the stage is empty. */
  show(layers, [widthUm, heightUm] = [1, 1]) {
    this.canvas.replaceChildren(...layers);
    this.ruler.hidden = layers.length === 0;
    this.#widthUm = widthUm;
    this.#aspect = heightUm / widthUm;
    this.fit();
  }

  fit() {
    const { clientWidth, clientHeight } = this.frame;
    this.width = Math.min(clientWidth, clientHeight / this.#aspect);
    this.left = (clientWidth - this.width) / 2;
    this.top = (clientHeight - this.width * this.#aspect) / 2;
    this.#place();
  }

  zoomIn() {
    this.#zoom(ZOOM_STEP);
  }

  zoomOut() {
    this.#zoom(1 / ZOOM_STEP);
  }

  moveBy(right, down) {
    this.left += right;
    this.top += down;
    this.#place();
  }

  /** Zoom about a point of the frame. */
  #zoom(factor, x = this.frame.clientWidth / 2, y = this.frame.clientHeight / 2) {
    const widest = Math.max(this.#widthUm * 12, 2000);
    const width = Math.min(Math.max(this.width * factor, 200), widest);
    const change = width / this.width;
    this.left = x - (x - this.left) * change;
    this.top = y - (y - this.top) * change;
    this.width = width;
    this.#place();
  }

  #place() {
    const style = this.canvas.style;
    style.left = `${this.left}px`;
    style.top = `${this.top}px`;
    style.width = `${this.width}px`;
    style.height = `${this.width * this.#aspect}px`;

    const pxPerUm = this.width / this.#widthUm;
    const lengthUm = RULER_LENGTHS_UM.find((um) => um * pxPerUm > SHORTEST_RULER_PX) ?? 1000;
    this.ruler.textContent = `${lengthUm} µm`;
    this.ruler.style.width = `${lengthUm * pxPerUm}px`;
    this.onMove();
  }
}
