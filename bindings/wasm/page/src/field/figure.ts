// The plot on the page: the value under the pointer, the mark, and zooming by pointer or keyboard.

import { find, position } from "../dom.js";
import { clamp } from "../numbers.js";
import { drawAxes } from "./axes.js";
import { drawLine, drawPicture } from "./draw.js";
import { type Cell, Layout, type Plot } from "./plot.js";
import { describeMissing, describeValue, missingKind } from "./values.js";

/** What the user asks for in the figure. Points are positions along every axis of the array. */
export interface Gestures {
  zoomTo(from: number[], to: number[]): void;
  /** Shows `factor` times as much of each axis. */
  zoomBy(factor: number, centre: number[]): void;
  step(by: number): void;
}

type Pixel = [x: number, y: number];

/** A drag of fewer pixels is a click. */
const MIN_DRAG = 6;
/** From the cursor to its label, in pixels. */
const LABEL_GAP = 14;
const MOVES: Record<string, Pixel | undefined> = {
  ArrowLeft: [-1, 0],
  ArrowRight: [1, 0],
  ArrowUp: [0, -1],
  ArrowDown: [0, 1],
};
const ZOOMS: Record<string, number | undefined> = { "+": 0.5, "=": 0.5, "-": 2, "0": Infinity };
const STEPS: Record<string, number | undefined> = { PageUp: -1, PageDown: 1 };

const root = find("#figure");
const [cursor, label, selection] = [find("#cursor"), find("#value"), find("#selection")];

let resized = (): void => {};
new ResizeObserver(() => resized()).observe(root);

/** A new figure takes the place of the one before. */
export class Figure {
  /** The point that was clicked, or reached by the keyboard. */
  mark: number[] | undefined;
  readonly #gestures: Gestures;
  #layout: Layout | undefined;
  #drawnSize = "";
  #pointer: Pixel | undefined;
  #dragStart: Pixel | undefined;

  constructor(gestures: Gestures) {
    this.#gestures = gestures;
    resized = () => {
      if (this.#layout && root.clientWidth > 0 && sizeOf(root) !== this.#drawnSize)
        this.draw(this.#layout.plot);
    };
    root.onpointermove = (event) => this.#point(pixelOf(event));
    root.onpointerleave = () => this.#point(undefined);
    root.onpointerdown = (event) => {
      if (event.button !== 0 || !this.#layout?.contains(...pixelOf(event))) return;
      root.setPointerCapture(event.pointerId);
      this.#dragStart = pixelOf(event);
    };
    root.onpointerup = (event) => this.#release(pixelOf(event));
    root.onpointercancel = () => (this.#dragStart = undefined);
    root.ondblclick = () => this.#zoomBy(Infinity);
    root.onkeydown = (event) => this.#onKey(event);
  }

  draw(plot: Plot): void {
    const layout = (this.#layout = new Layout(plot, root.getBoundingClientRect()));
    const canvas = find<HTMLCanvasElement>("#picture");
    this.#drawnSize = sizeOf(root);
    canvas.hidden = !plot.rows;
    if (plot.rows) drawPicture(canvas, layout);
    find("svg", root).replaceChildren(...drawAxes(layout), ...(plot.rows ? [] : drawLine(layout)));
    this.#point(this.#pointer);
  }

  #point(pointer: Pixel | undefined): void {
    const [layout, start] = [this.#layout, this.#dragStart];
    if (!layout) return;
    this.#pointer = pointer;
    const isDrag = start && pointer && isFar(start, pointer);
    selection.hidden = !isDrag;
    if (isDrag)
      position(selection, layout.boxOf(layout.cellAt(...start), layout.cellAt(...pointer)));
    const cell =
      pointer && layout.contains(...pointer)
        ? layout.cellAt(...pointer)
        : this.mark && layout.cellNear(this.mark);
    cursor.hidden = label.hidden = !cell;
    if (cell) showValue(layout, cell);
  }

  #release(end: Pixel): void {
    const [layout, start] = [this.#layout, this.#dragStart];
    if (!layout || !start) return;
    const [from, to] = [start, end].map((pixel) => layout.pointOf(layout.cellAt(...pixel)));
    this.#dragStart = undefined;
    if (isFar(start, end)) this.#gestures.zoomTo(from, to);
    else this.mark = to;
    this.#point(end);
  }

  /** The sample at the mark, or else in the middle. */
  #focus(layout: Layout): Cell {
    const { left, top, width, height } = layout.frame;
    return this.mark
      ? layout.cellNear(this.mark)
      : layout.cellAt(left + width / 2, top + height / 2);
  }

  #zoomBy(factor: number): void {
    if (this.#layout)
      this.#gestures.zoomBy(factor, this.#layout.pointOf(this.#focus(this.#layout)));
  }

  #onKey(event: KeyboardEvent): void {
    const [move, zoom, step] = [MOVES[event.key], ZOOMS[event.key], STEPS[event.key]];
    const [layout, stride] = [this.#layout, event.shiftKey ? 10 : 1];
    if (!layout || event.ctrlKey || event.metaKey || event.altKey || !(move ?? zoom ?? step))
      return;
    event.preventDefault();
    if (zoom) this.#zoomBy(zoom);
    if (step) this.#gestures.step(step * stride);
    if (move) {
      const { row, column } = this.#focus(layout);
      const down = layout.plot.isFlipped ? -move[1] : move[1];
      this.mark = layout.pointOf(
        layout.inside({ row: row + down * stride, column: column + move[0] * stride }),
      );
      this.#point(undefined);
    }
  }
}

function sizeOf({ clientWidth, clientHeight }: HTMLElement): string {
  return `${clientWidth} ${clientHeight}`;
}

function pixelOf({ clientX, clientY }: PointerEvent): Pixel {
  const { left, top } = root.getBoundingClientRect();
  return [clientX - left, clientY - top];
}

function isFar(from: Pixel, to: Pixel): boolean {
  return Math.hypot(to[0] - from[0], to[1] - from[1]) >= MIN_DRAG;
}

/** Puts the cursor on `cell`, with its position and value beside it. */
function showValue(layout: Layout, cell: Cell): void {
  const [{ facts, rows }, value] = [layout.plot, layout.valueOf(cell)];
  const kind = missingKind(value, facts);
  const text = kind === "fill" ? describeMissing(kind, facts) : describeValue(value, facts);
  label.textContent = `[${layout.pointOf(cell).join(", ")}] ${text}`;

  const foot = layout.frame.top + layout.frame.height;
  const [x, y] = [
    layout.x(cell.column),
    rows ? layout.y(cell.row) : kind ? foot : layout.level(value),
  ];
  const { width, height } = rows ? layout.boxOf(cell, cell) : { width: 0, height: 0 };
  position(cursor, { left: x, top: y, width, height });
  const above = y - height / 2 - LABEL_GAP - label.offsetHeight;
  position(label, {
    left: clamp(x - label.offsetWidth / 2, 0, root.clientWidth - label.offsetWidth),
    top:
      above >= 0
        ? above
        : Math.min(y + height / 2 + LABEL_GAP, root.clientHeight - label.offsetHeight),
  });
}
