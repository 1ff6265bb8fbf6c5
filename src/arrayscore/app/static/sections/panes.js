// Viewers of a core's sections. Those that are aligned lie as the first does, and move with it.
import { element } from "shared/dom.js";
import { followPointer } from "../viewer/pointer.js";
import { Viewer } from "../viewer/viewer.js";
import { carry, magnification, turnBack, UNMOVED } from "./alignment.js";

const CROSS_PX = { gap: 6, arm: 16 };

export class Panes {
  /** Viewers are kept from core to core, with the tiles that they have fetched. */
  #panes = [];
  #pointer = null; // on the first section
  #draw;

  /** `draw(context, view, index)` draws over a section, in its own pixels. */
  constructor(draw) {
    this.#draw = draw;
    this.leader = this.#pane(0).viewer;
    this.leader.onMove = () => this.#follow();
  }

  /** Return the element that shows a section. Its size is the page's to set. */
  window(index) {
    return this.#pane(index).window;
  }

  /** Show sections, each {image, alignment}. One that has no alignment moves by itself. */
  show(sections) {
    for (const [index, pane] of this.#panes.entries()) {
      const section = sections[index];
      pane.alignment = index === 0 ? UNMOVED : section?.alignment;
      const follows = index > 0 && Boolean(pane.alignment);
      pane.window.classList.toggle("follows", follows);
      pane.viewer.frame.style.transform = follows ? turnBack(pane.alignment) : "";
      pane.viewer.show(section?.image ?? null);
    }
    this.#follow();
  }

  fit() {
    for (const pane of this.#panes.toReversed()) {
      pane.viewer.fit();
    }
  }

  redraw() {
    for (const pane of this.#panes) {
      pane.viewer.redraw();
    }
  }

  #pane(index) {
    this.#panes[index] ??= this.#newPane(index);
    return this.#panes[index];
  }

  #newPane(index) {
    const viewer = new Viewer(element("div", ""));
    const glass = element("div", "glass");
    const pane = { viewer, window: element("div", "window", viewer.frame, glass), alignment: null };
    viewer.addLayer((context, view) => this.#draw(context, view, index));
    viewer.addLayer((context, view) => this.#drawCross(context, view, pane.alignment));
    if (index === 0) {
      viewer.onHover = (point) => this.#point(point);
    } else {
      followPointer(this.#handle(glass), glass);
    }
    pane.window.onpointerleave = () => this.#point(null);
    return pane;
  }

  /** All aligned panes show the same view, so the pointer on any of them acts on the first. */
  #handle(glass) {
    const { leader } = this;
    return {
      get image() {
        return leader.image;
      },
      pointAt(event) {
        const { left, top, width, height } = glass.getBoundingClientRect();
        const x = leader.centre[0] + (event.clientX - left - width / 2) / leader.scale;
        const y = leader.centre[1] + (event.clientY - top - height / 2) / leader.scale;
        return [x, y];
      },
      moveBy: (right, down) => leader.moveBy(right, down),
      zoom: (factor, point) => leader.zoom(factor, point),
      onHover: leader.onHover,
      onDoubleClick: leader.onDoubleClick,
      onClick: leader.onClick,
      onDrag: leader.onDrag,
    };
  }

  #follow() {
    const { centre, scale } = this.leader;
    for (const { viewer, alignment } of this.#panes.slice(1)) {
      if (alignment) {
        viewer.lookAt(carry(alignment, centre), scale / magnification(alignment));
      }
    }
  }

  #point(point) {
    this.#pointer = point;
    this.redraw();
  }

  /** Mark the place that the pointer is on, in every section. */
  #drawCross(context, view, alignment) {
    if (!this.#pointer || !alignment) {
      return;
    }
    const [x, y] = carry(alignment, this.#pointer);
    const gap = CROSS_PX.gap * view.pixel;
    const arm = CROSS_PX.arm * view.pixel;
    context.beginPath();
    for (const [right, down] of [[1, 0], [0, 1], [-1, 0], [0, -1]]) {
      context.moveTo(x + right * gap, y + down * gap);
      context.lineTo(x + right * arm, y + down * arm);
    }
    for (const [colour, width] of [["#fff", 4], ["#d23b00", 2]]) {
      context.strokeStyle = colour;
      context.lineWidth = width * view.pixel;
      context.stroke();
    }
  }
}
