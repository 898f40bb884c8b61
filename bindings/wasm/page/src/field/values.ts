// What the values of a slice are: data on a scale, or missing.

import type { Slice } from "apexz";
import { clamp, formatValue } from "../numbers.js";
import type { ArrayFacts } from "../worker/protocol.js";

export type Missing = "nan" | "fill" | "infinite";

/** The values at the two ends of the colour bar, or of a line's vertical axis. */
export type Scale = [low: number, high: number];

/** For a slice without data. It gets no ticks. */
export const NO_SCALE: Scale = [NaN, NaN];

export interface Survey {
  /** The least and the greatest value, unless all are missing. */
  range: Scale | undefined;
  missing: Map<Missing, number>;
}

export function missingKind(value: number, { fill }: ArrayFacts): Missing | undefined {
  if (value === fill) return "fill";
  if (Number.isFinite(value)) return undefined;
  return Number.isNaN(value) ? "nan" : "infinite";
}

export function survey(values: Slice["values"], facts: ArrayFacts): Survey {
  const missing = new Map<Missing, number>();
  let [low, high] = [Infinity, -Infinity];
  for (let i = 0; i < values.length; i++) {
    const kind = missingKind(values[i], facts);
    if (kind) {
      missing.set(kind, (missing.get(kind) ?? 0) + 1);
    } else {
      low = Math.min(low, values[i]);
      high = Math.max(high, values[i]);
    }
  }
  return { range: low <= high ? [low, high] : undefined, missing };
}

/** Where `value` lies on `scale`, from 0 to 1. Halving keeps the differences of huge values finite. */
export function shareOf(value: number, scale: Scale): number {
  const width = scale[1] / 2 - scale[0] / 2;
  if (width === 0) return 0.5 + Math.sign(value - scale[0]) / 2;
  return clamp((value / 2 - scale[0] / 2) / width, 0, 1);
}

/** The scale in the address, or in the two fields, if it is one. */
export function parseScale(text: string | undefined): Scale | undefined {
  const ends =
    text?.split(",").map((end) => (end.trim() ? Number(end.replace("−", "-")) : NaN)) ?? [];
  return ends.length === 2 && ends.every(Number.isFinite) && ends[0] <= ends[1]
    ? [ends[0], ends[1]]
    : undefined;
}

/** `value` with the digits that its type and its error bound give a meaning, and one or two more. */
export function describeValue(value: number, { storedType, bound, pointwise }: ArrayFacts): string {
  const digits = Math.ceil(Math.log10(pointwise ? 1 / pointwise : Math.abs(value) / bound)) + 2;
  return formatValue(value, clamp(digits || 0, 3, storedType === "f64" ? 16 : 7));
}

export function describeMissing(kind: Missing, { fill }: ArrayFacts): string {
  return { nan: "NaN", infinite: "infinite", fill: `fill value ${formatValue(fill ?? 0)}` }[kind];
}
