// Axes with round ticks, and the colour bar.

import { svg } from "../dom.js";
import { formatCount, formatValue } from "../numbers.js";
import { RAMP, css } from "./colours.js";
import type { Box, Layout } from "./plot.js";
import { type Track, positionOf } from "./spans.js";
import { type Scale, shareOf } from "./values.js";

/** A pixel along an axis, and what is written there. */
type Tick = [at: number, label: string];

const TICK = 5;
/** The least pixels from one tick to the next. */
const SPACING = { across: 80, down: 36 };
const BAR = { gap: 18, width: 14, minHeight: 120 };

/** At most about `most` numbers from `low` to `high`, in steps of 1, 2 or 5 times a power of ten. */
function roundNumbers([low, high]: Scale, most: number, leastStep = 0): number[] {
  const rough = Math.max(high / Math.max(most, 2) - low / Math.max(most, 2), leastStep);
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = power * ([1, 2, 5].find((factor) => factor * power >= rough) ?? 10);
  const first = Math.ceil(low / step);
  const count = Math.floor(high / step) - first + 1;
  if (!Number.isSafeInteger(first) || !(count > 0)) return [low];
  return Array.from({ length: count }, (_, i) => (first + i) * step);
}

function positionTicks(track: Track, most: number, pixelOf: (sample: number) => number): Tick[] {
  const ends = [track.start, positionOf(track, track.count - 1)].sort((a, b) => a - b) as Scale;
  return roundNumbers(ends, most, 1).map((it) => [
    pixelOf((it - track.start) / track.step),
    formatCount(it + 0),
  ]);
}

function valueTicks(scale: Scale, { top, height }: Box): Tick[] {
  const values = roundNumbers(scale, height / SPACING.down).filter(Number.isFinite);
  const digits = values.length > 1 ? 14 : 7;
  return values.map((it) => [top + (1 - shareOf(it, scale)) * height, formatValue(it, digits)]);
}

function outline({ left, top, width, height }: Box): SVGElement {
  return svg("path", {
    d: `M${left - 0.5} ${top - 0.5}h${width + 1}v${height + 1}h${-width - 1}z`,
  });
}

/** Ticks that stand out from `x`, to the left if `side` is -1 and to the right if it is 1. */
function upright(ticks: Tick[], x: number, side: number): SVGElement[] {
  return ticks.flatMap(([y, label]) => [
    svg("path", { d: `M${x} ${y}h${side * TICK}` }),
    svg(
      "text",
      { x: x + side * (TICK + 3), y, dy: "0.35em", "text-anchor": side < 0 ? "end" : "start" },
      label,
    ),
  ]);
}

function title(label: string, x: number, y: number, angle: number): SVGElement {
  return svg(
    "text",
    { transform: `translate(${x} ${y}) rotate(${angle})`, "text-anchor": "middle" },
    label,
  );
}

function bottomAxis(layout: Layout): SVGElement {
  const [{ left, top, width, height }, { columns, spans }] = [layout.frame, layout.plot];
  const ticks = positionTicks(columns, width / SPACING.across, (column) => layout.x(column));
  const y = top + height;
  const marks = ticks.flatMap(([x, label]) => [
    svg("path", { d: `M${x} ${y}v${TICK}` }),
    svg("text", { x, y: y + 18, "text-anchor": "middle" }, label),
  ]);
  const name = columns.axis < spans.length ? `axis ${columns.axis}` : "";
  return svg("g", { id: "across" }, ...marks, title(name, left + width / 2, y + 36, 0));
}

function colourBar({ frame, room, plot }: Layout): SVGElement {
  const height = Math.max(frame.height, Math.min(room, BAR.minHeight));
  const bar = {
    left: frame.left + frame.width + BAR.gap,
    top: frame.top,
    width: BAR.width,
    height,
  };
  const stops = RAMP.map((colour, i) =>
    svg("stop", { offset: i / (RAMP.length - 1), "stop-color": css(colour) }),
  );
  return svg(
    "g",
    { id: "bar" },
    svg("linearGradient", { id: "ramp", x2: 0, y1: 1 }, ...stops),
    svg("rect", { x: bar.left, y: bar.top, width: bar.width, height, fill: "url(#ramp)" }),
    outline(bar),
    ...upright(valueTicks(plot.scale, bar), bar.left + bar.width, 1),
  );
}

/** All that surrounds the samples, and the grid behind a line. */
export function drawAxes(layout: Layout): SVGElement[] {
  const [{ left, top, width, height }, { rows, scale }] = [layout.frame, layout.plot];
  const ticks = rows
    ? positionTicks(rows, height / SPACING.down, (row) => layout.y(row))
    : valueTicks(scale, layout.frame);
  const side = svg("g", { id: "down" }, ...upright(ticks, left, -1));
  if (rows) side.append(title(`axis ${rows.axis}`, 12, top + Math.max(height, 20) / 2, -90));
  const extra = rows
    ? colourBar(layout)
    : svg("path", { class: "grid", d: ticks.map(([y]) => `M${left} ${y}h${width}`).join("") });
  return [extra, outline(layout.frame), side, bottomAxis(layout)];
}
