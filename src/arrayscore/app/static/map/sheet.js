// A sheet as it is, with what was read in colour. Only the cells in view are in the page.
import { element } from "shared/dom.js";

const ROW_PX = 24;
const EDGE_PX = 42; // the width of the rows' numbers
const FONT_PX = 12;
const SMALLEST_FONT_PX = 10;
const NARROWEST_PX = 24;
const WIDEST_PX = 170;
const ruler = document.createElement("canvas").getContext("2d");
const STEPS = { ArrowLeft: [0, -1], ArrowRight: [0, 1], ArrowUp: [-1, 0], ArrowDown: [1, 0], PageUp: [-12, 0], PageDown: [12, 0] };

/** What a part of the sheet, a spot and a spot file have in common when they are one core. */
export function keyOf(thing) {
  return thing?.map_cell?.join() ?? thing?.name ?? null;
}

export function address([row, column]) {
  return `${letters(column)}${row + 1}`;
}

function letters(column) {
  const last = String.fromCharCode(65 + (column % 26));
  return column < 26 ? last : letters(Math.floor(column / 26) - 1) + last;
}

function boxAround(cells) {
  const box = { top: Infinity, left: Infinity, bottom: 0, right: 0 };
  for (const [row, column] of cells) {
    box.top = Math.min(box.top, row);
    box.left = Math.min(box.left, column);
    box.bottom = Math.max(box.bottom, row);
    box.right = Math.max(box.right, column);
  }
  return box;
}

/** Cells are [row, column], from 0. A part is what the server read from a cell or a whole row. */
export class Sheet {
  cursor = null;
  /** Called with a range such as "B2:M9", once it has been dragged over. */
  onRange = () => {};
  onCursor = () => {};
  /** Called with the part under the pointer, if any. */
  onPoint = () => {};

  #plane = element("div", "plane");
  #sheet = null;
  #fetchRows = null;
  #rows = [];
  #askedFor = new Set();
  #parts = new Map();
  #extent = null; // the box of a grid that was read
  #lefts = []; // where each column starts, and where the last one ends
  #anchor = null; // where a drag began
  #litKey = null;
  #keysWithTissue = null;

  constructor(frame) {
    this.frame = frame;
    frame.append(this.#plane);
    frame.onscroll = () => this.#draw();
    new ResizeObserver(() => this.#layOut()).observe(frame);
    this.#plane.onpointerdown = (event) => this.#press(event);
    this.#plane.onpointermove = (event) => this.#move(event);
    this.#plane.onpointerup = () => this.#endDrag();
    this.#plane.onpointercancel = () => this.#cancelDrag();
    this.#plane.onpointerleave = () => this.onPoint(null);
    frame.onkeydown = (event) => this.#pressKey(event);
    frame.onkeyup = (event) => event.key === "Shift" && this.#endDrag();
    frame.onblur = () => this.#cancelDrag();
  }

  /** `fetchRows(first)` resolves to further rows. A sheet that `isNew` is shown from its map's start. */
  show(sheet, fetchRows, isNew) {
    this.#sheet = sheet;
    this.#fetchRows = fetchRows;
    this.#rows = [...sheet.rows];
    this.#askedFor = new Set();
    this.#parts = new Map(sheet.parts.map((part) => [`${part.row},${part.column}`, part]));
    const inGrid = sheet.parts.filter((part) => part.column !== null);
    this.#extent = inGrid.length > 0 ? boxAround(inGrid.map((part) => [part.row, part.column])) : null;
    if (isNew) {
      this.cursor = null;
    }
    this.#layOut();
    if (isNew) {
      this.frame.scrollTo(0, Math.max((sheet.parts[0]?.row ?? 0) - 8, 0) * ROW_PX);
    }
  }

  partAt([row, column]) {
    return this.#parts.get(`${row},${column}`) ?? this.#parts.get(`${row},null`);
  }

  textAt([row, column]) {
    return this.#rows[row]?.[column] ?? "";
  }

  /** Strike out the cores whose keys are not among these. With null, none is. */
  showTissue(keys) {
    this.#keysWithTissue = keys;
    this.#draw();
  }

  light(key, { reveal = false } = {}) {
    this.#litKey = key;
    const part = reveal && key && this.#sheet?.parts.find((candidate) => keyOf(candidate) === key);
    if (part) {
      this.#reveal([part.row, part.column ?? 0]);
    }
    this.#draw();
  }

  moveCursor(cell) {
    this.cursor = cell;
    this.#reveal(cell);
    this.#draw();
    this.onCursor();
  }

  #press(event) {
    if (event.button === 0) {
      this.#plane.setPointerCapture(event.pointerId);
      this.#anchor = this.#cellAt(event);
      this.moveCursor(this.#anchor);
    }
  }

  #move(event) {
    const cell = this.#cellAt(event);
    if (this.#plane.hasPointerCapture(event.pointerId) && this.#anchor) {
      this.moveCursor(cell);
    } else {
      this.onPoint(this.partAt(cell));
    }
  }

  #pressKey(event) {
    if (event.key === "Escape") {
      this.#cancelDrag();
    }
    const step = STEPS[event.key];
    if (!step || !this.#sheet) {
      return;
    }
    event.preventDefault();
    event.stopPropagation();
    const start = this.cursor ?? [0, 0];
    this.#anchor = event.shiftKey ? (this.#anchor ?? start) : null;
    this.moveCursor(this.cursor ? this.#within(start[0] + step[0], start[1] + step[1]) : start);
    this.onPoint(this.partAt(this.cursor));
  }

  /** Two cells are a slip of the hand, and no map. */
  #endDrag() {
    const box = this.#anchor && boxAround([this.#anchor, this.cursor]);
    this.#cancelDrag();
    if (box && box.bottom - box.top + box.right - box.left > 1) {
      this.onRange(`${address([box.top, box.left])}:${address([box.bottom, box.right])}`);
    }
  }

  #cancelDrag() {
    this.#anchor = null;
    this.#draw();
  }

  #within(row, column) {
    const { height, width } = this.#sheet;
    return [Math.max(Math.min(row, height - 1), 0), Math.max(Math.min(column, width - 1), 0)];
  }

  #cellAt(event) {
    const corner = this.#plane.getBoundingClientRect();
    const column = this.#lefts.findLastIndex((left) => left <= event.clientX - corner.left);
    return this.#within(Math.floor((event.clientY - corner.top) / ROW_PX) - 1, column);
  }

  #reveal([row, column]) {
    const { frame } = this;
    const top = Math.max(frame.scrollTop, (row + 2) * ROW_PX - frame.clientHeight);
    const left = Math.max(frame.scrollLeft, this.#lefts[column + 1] - frame.clientWidth);
    frame.scrollTo(Math.min(left, this.#lefts[column] - EDGE_PX), Math.min(top, row * ROW_PX));
  }

  /** A column is as wide as its ids need, and all are fitted to the frame. Titles spill over. */
  #layOut() {
    if (!this.#sheet) {
      return;
    }
    ruler.font = `${FONT_PX}px ${getComputedStyle(this.frame).fontFamily}`;
    const lengths = Array(this.#sheet.width).fill(0);
    for (const { column, text } of this.#extent ? this.#sheet.parts : this.#textsBesideOthers()) {
      lengths[column] = Math.max(lengths[column], ruler.measureText(text).width);
    }
    const widths = lengths.map((length) => Math.min(Math.max(length + 8, NARROWEST_PX), WIDEST_PX));
    const total = widths.reduce((sum, width) => sum + width, 0);
    const stretch = Math.min(Math.max((this.frame.clientWidth - EDGE_PX - 1) / total, SMALLEST_FONT_PX / FONT_PX), 2);
    this.#plane.style.fontSize = `${FONT_PX * Math.min(stretch, 1)}px`;
    this.#lefts = [EDGE_PX];
    for (const width of widths) {
      this.#lefts.push(this.#lefts.at(-1) + Math.floor(width * stretch));
    }
    this.#plane.style.width = `${this.#lefts.at(-1)}px`;
    this.#plane.style.height = `${(this.#sheet.height + 1) * ROW_PX}px`;
    this.#draw();
  }

  #textsBesideOthers() {
    const rows = this.#sheet.rows.filter((texts) => texts.filter(Boolean).length > 1);
    return rows.flatMap((texts) => texts.map((text, column) => ({ column, text })));
  }

  #draw() {
    if (!this.#sheet) {
      return;
    }
    const { scrollTop, scrollLeft, clientHeight, clientWidth } = this.frame;
    const firstRow = Math.floor(scrollTop / ROW_PX);
    const endRow = Math.min(Math.ceil((scrollTop + clientHeight) / ROW_PX), this.#sheet.height);
    const columns = [...Array(this.#sheet.width).keys()].filter(
      (column) => this.#lefts[column + 1] > scrollLeft && this.#lefts[column] < scrollLeft + clientWidth,
    );
    const nodes = [];
    for (let row = firstRow; row < endRow; row += 1) {
      this.#askFor(row);
      nodes.push(...columns.map((column) => this.#cell([row, column])));
      nodes.push(placed(element("div", "edge", `${row + 1}`), scrollLeft, (row + 1) * ROW_PX, EDGE_PX));
    }
    for (const column of columns) {
      const width = this.#lefts[column + 1] - this.#lefts[column];
      nodes.push(placed(element("div", "edge", letters(column)), this.#lefts[column], scrollTop, width));
    }
    nodes.push(placed(element("div", "edge"), scrollLeft, scrollTop, EDGE_PX));
    if (this.#extent) {
      nodes.push(this.#over(element("div", "box extent"), this.#extent));
    }
    if (this.cursor) {
      const box = boxAround([this.#anchor ?? this.cursor, this.cursor]);
      nodes.push(this.#over(element("div", this.#anchor ? "box dragged" : "box cursor"), box));
    }
    this.#plane.replaceChildren(...nodes);
  }

  #cell(cell) {
    const [row, column] = cell;
    const part = this.partAt(cell);
    const text = this.textAt(cell);
    const node = element("div", part?.role ?? "", text);
    node.dataset.cell = address(cell);
    if (part) {
      const key = keyOf(part);
      node.classList.toggle("lit", key !== null && key === this.#litKey);
      node.classList.toggle("lost", part.role !== "gap" && this.#keysWithTissue?.has(key) === false);
    } else if (text) {
      node.classList.toggle("spills", text.length > 6 && this.#rows[row].filter(Boolean).length === 1);
    } else {
      node.classList.toggle("gap", this.#isInGrid(cell));
    }
    return this.#over(node, boxAround([cell]));
  }

  #isInGrid([row, column]) {
    const box = this.#extent;
    return box !== null && row >= box.top && row <= box.bottom && column >= box.left && column <= box.right;
  }

  #over(node, { top, left, bottom, right }) {
    const width = this.#lefts[right + 1] - this.#lefts[left];
    return placed(node, this.#lefts[left], (top + 1) * ROW_PX, width, (bottom - top + 1) * ROW_PX);
  }

  async #askFor(row) {
    const first = row - (row % this.#sheet.rows_at_once);
    if (this.#rows[row] || this.#askedFor.has(first)) {
      return;
    }
    this.#askedFor.add(first);
    const rows = this.#rows; // another sheet may be shown by the time that they come
    for (const [offset, texts] of (await this.#fetchRows(first)).entries()) {
      rows[first + offset] = texts;
    }
    this.#draw();
  }
}

function placed(node, left, top, width, height = ROW_PX) {
  node.style.cssText = `left:${left}px;top:${top}px;width:${width}px;height:${height}px`;
  return node;
}
