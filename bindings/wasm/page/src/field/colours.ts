// The colours of a picture.

import type { Slice } from "apexz";
import type { ArrayFacts } from "../worker/protocol.js";
import { type Missing, type Scale, missingKind, shareOf } from "./values.js";

type Colour = [red: number, green: number, blue: number];

/** Evenly spaced points of the colour map viridis, which reads well in grey and to the colour-blind. */
export const RAMP: Colour[] = [
  [68, 1, 84],
  [71, 45, 123],
  [59, 82, 139],
  [44, 114, 142],
  [33, 145, 140],
  [40, 174, 128],
  [94, 201, 98],
  [173, 220, 48],
  [253, 231, 37],
];

/** None of these is near the ramp. */
export const MISSING_COLOURS: Record<Missing, Colour> = {
  nan: [160, 160, 160],
  fill: [216, 206, 192],
  infinite: [235, 60, 130],
};

export function css(colour: Colour): string {
  return `rgb(${colour.join(" ")})`;
}

/** One pixel for each value, in rows of `width`. */
export function paint(
  values: Slice["values"],
  width: number,
  scale: Scale,
  facts: ArrayFacts,
): ImageData {
  const pixels = new Uint8ClampedArray(4 * values.length).fill(255);
  for (let i = 0; i < values.length; i++) {
    const kind = missingKind(values[i], facts);
    const at = kind ? 0 : shareOf(values[i], scale) * (RAMP.length - 1);
    const from = kind ? MISSING_COLOURS[kind] : RAMP[Math.floor(at)];
    const to = RAMP[Math.ceil(at)];
    for (let c = 0; c < 3; c++) pixels[4 * i + c] = from[c] + (to[c] - from[c]) * (at % 1);
  }
  return new ImageData(pixels, width);
}
