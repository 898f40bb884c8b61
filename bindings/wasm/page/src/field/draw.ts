// Draws the samples: as a picture, or as a line.

import { position, svg } from "../dom.js";
import { MISSING_COLOURS, css, paint } from "./colours.js";
import type { Layout } from "./plot.js";
import { type Missing, missingKind } from "./values.js";

/** The height of the marks for missing values, along the foot of a line plot. */
const RUG = 6;
/** Values that are at least so many pixels apart get a dot each. */
const DOT_SPACING = 10;

export function drawPicture(canvas: HTMLCanvasElement, { plot, frame }: Layout): void {
  const image = paint(plot.values, plot.columns.count, plot.scale, plot.facts);
  [canvas.width, canvas.height] = [image.width, image.height];
  canvas.getContext("2d")?.putImageData(image, 0, 0);
  canvas.style.scale = plot.isFlipped ? "1 -1" : "";
  position(canvas, frame);
}

/** The line breaks at missing values. */
export function drawLine(layout: Layout): SVGElement[] {
  const [{ values, facts }, { top, width, height }] = [layout.plot, layout.frame];
  const spacing = width / values.length;
  const isMissing = (column: number): boolean =>
    missingKind(values[column] ?? NaN, facts) !== undefined;
  const rugs = new Map<Missing, string>();
  let [line, dots] = ["", ""];
  values.forEach((value, column) => {
    const [kind, x] = [missingKind(value, facts), layout.x(column).toFixed(1)];
    if (kind) return rugs.set(kind, `${rugs.get(kind) ?? ""}M${x} ${top + height}v${-RUG}`);
    const point = `${x} ${layout.level(value).toFixed(1)}`;
    line += (isMissing(column - 1) ? "M" : "L") + point;
    const isAlone = isMissing(column - 1) && isMissing(column + 1);
    if (isAlone || spacing >= DOT_SPACING) dots += `M${point}h0`;
  });
  const style = (kind: Missing): string =>
    `stroke: ${css(MISSING_COLOURS[kind])}; stroke-width: ${Math.max(1, spacing)}`;
  return [
    ...Array.from(rugs, ([kind, d]) => svg("path", { d, style: style(kind) })),
    svg("path", { class: "line", d: line }),
    svg("path", { class: "line dots", d: dots }),
  ];
}
