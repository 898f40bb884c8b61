// A slice as it is plotted, and where its samples lie on the page.

import type { Slice, Span } from "apexz";
import { clamp, formatCount } from "../numbers.js";
import type { ArrayFacts } from "../worker/protocol.js";
import { type Track, positionOf, sampleAt } from "./spans.js";
import { type Scale, shareOf } from "./values.js";

export interface Plot {
  facts: ArrayFacts;
  /** The part that is in view. */
  spans: Span[];
  /** The samples that were read: rows and columns for a picture, and columns alone for a line. */
  rows: Track | undefined;
  columns: Track;
  values: Slice["values"];
  scale: Scale;
  isFlipped: boolean;
  isStretched: boolean;
}

export interface Box {
  left: number;
  top: number;
  width: number;
  height: number;
}

/** A sample. On a line, its row is 0. */
export interface Cell {
  row: number;
  column: number;
}

/** The pixels above and below the frame. */
const MARGIN = { top: 12, bottom: 44 };
/** The pixels for a digit of a label, and for the ticks and the title beside the labels of rows. */
const [DIGIT, ROW_AXIS] = [7.5, 28];
/** A figure of fewer pixels leaves less room for the labels of values. */
const NARROW = 480;
/** The least side of a picture, however thin its slice. */
const MIN_SIDE = 4;

/** Room for the axis and the colour bar. It ignores the values, so that stepping does not move the frame. */
function sideMargins({ rows, facts }: Plot, width: number): [left: number, right: number] {
  const forValues = width < NARROW ? 48 : 80;
  if (!rows) return [forValues, 24];
  return [ROW_AXIS + DIGIT * formatCount(facts.shape[rows.axis]).length, 30 + forValues];
}

/** A plot in a figure of some size. */
export class Layout {
  readonly plot: Plot;
  /** What the samples fill. */
  readonly frame: Box;
  /** The height that the figure has for a frame. */
  readonly room: number;
  readonly #rowCount: number;

  constructor(plot: Plot, figure: { width: number; height: number }) {
    const { rows, columns, isStretched } = plot;
    const [left, right] = sideMargins(plot, figure.width);
    let width = Math.max(figure.width - left - right, MIN_SIDE);
    let height = (this.room = Math.max(figure.height - MARGIN.top - MARGIN.bottom, MIN_SIDE));
    if (rows && !isStretched) {
      // A step along either axis is equally long.
      const aspect = Math.abs((columns.count * columns.step) / (rows.count * rows.step));
      [width, height] = [
        clamp(height * aspect, MIN_SIDE, width),
        clamp(width / aspect, MIN_SIDE, height),
      ];
    }
    this.plot = plot;
    this.frame = { left, top: MARGIN.top, width, height };
    this.#rowCount = rows?.count ?? 1;
  }

  /** The middle of a column, which may be a fraction. */
  x(column: number): number {
    return this.frame.left + ((column + 0.5) / this.plot.columns.count) * this.frame.width;
  }

  /** The middle of a row of a picture. */
  y(row: number): number {
    return this.frame.top + this.#flipped((row + 0.5) / this.#rowCount) * this.frame.height;
  }

  /** The height of a value on a line. */
  level(value: number): number {
    return this.frame.top + (1 - shareOf(value, this.plot.scale)) * this.frame.height;
  }

  contains(x: number, y: number): boolean {
    const { left, top, width, height } = this.frame;
    return left <= x && x <= left + width && top <= y && y <= top + height;
  }

  /** The sample that is nearest to a pixel of the figure. */
  cellAt(x: number, y: number): Cell {
    const { left, top, width, height } = this.frame;
    return this.inside({
      row: Math.floor(this.#flipped((y - top) / height) * this.#rowCount),
      column: Math.floor(((x - left) / width) * this.plot.columns.count),
    });
  }

  /** The sample that is nearest to a point of the array, whatever that says of the other axes. */
  cellNear(point: number[]): Cell {
    const { rows, columns } = this.plot;
    const row = rows ? sampleAt(rows, point[rows.axis]) : 0;
    return this.inside({ row, column: sampleAt(columns, point[columns.axis] ?? 0) });
  }

  inside({ row, column }: Cell): Cell {
    return {
      row: clamp(row, 0, this.#rowCount - 1),
      column: clamp(column, 0, this.plot.columns.count - 1),
    };
  }

  /** The position of a sample along each axis of the array. */
  pointOf({ row, column }: Cell): number[] {
    const { spans, rows, columns } = this.plot;
    return spans.map(({ start }, axis) => {
      if (axis === columns.axis) return positionOf(columns, column);
      return axis === rows?.axis ? positionOf(rows, row) : start;
    });
  }

  valueOf({ row, column }: Cell): number {
    return this.plot.values[row * this.plot.columns.count + column];
  }

  /** What the samples from one corner to the other cover. */
  boxOf(from: Cell, to: Cell): Box {
    const [width, height] = [
      this.frame.width / this.plot.columns.count,
      this.frame.height / this.#rowCount,
    ];
    return {
      left: Math.min(this.x(from.column), this.x(to.column)) - width / 2,
      top: Math.min(this.y(from.row), this.y(to.row)) - height / 2,
      width: (Math.abs(from.column - to.column) + 1) * width,
      height: (Math.abs(from.row - to.row) + 1) * height,
    };
  }

  #flipped(share: number): number {
    return this.plot.isFlipped ? 1 - share : share;
  }
}
