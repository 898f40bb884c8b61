// The part of an array that is in view, as one span for each axis.

import type { Span } from "apexz";
import { clamp } from "../numbers.js";

/** The span of an axis that is plotted. */
export interface Track extends Span {
  axis: number;
  count: number;
}

/** A picture whose sides differ by more than this factor is too thin to start with. */
const MAX_ASPECT = 200;

/** The plotted axes, slowest first. */
export function tracksOf(spans: Span[]): Track[] {
  return spans.flatMap(({ start, step, count }, axis) =>
    count === undefined ? [] : { axis, start, step, count },
  );
}

/** `spans`, with each of `tracks` in the place of its axis. */
export function withTracks(spans: Span[], tracks: Track[]): Span[] {
  return spans.map((span, axis) => tracks.find((track) => track.axis === axis) ?? span);
}

export function fixedAt(start: number): Span {
  return { start, step: 1, count: undefined };
}

/** All of these axes, through `point`. */
export function through(shape: readonly number[], axes: number[], point: number[]): Span[] {
  return shape.map((count, axis) =>
    axes.includes(axis) ? { start: 0, step: 1, count } : fixedAt(point[axis] ?? 0),
  );
}

/** What is shown first: the last two axes that are longer than 1. */
export function firstView(shape: readonly number[]): Span[] {
  const axes = [...shape.keys()].filter((axis) => shape[axis] !== 1).slice(-2);
  const longest = Math.max(...axes.map((axis) => shape[axis]));
  return through(
    shape,
    axes.filter((axis) => shape[axis] === 0 || shape[axis] * MAX_ASPECT >= longest),
    [],
  );
}

/** Fixes all axes but the last two that are kept. */
export function plottable(spans: Span[]): Span[] {
  return withTracks(
    spans.map(({ start }) => fixedAt(start)),
    tracksOf(spans).slice(-2),
  );
}

/** Every so many positions of `track`, so that there are at most `most`. */
export function thinned(track: Track, most: number): Track {
  const factor = Math.ceil(track.count / most);
  return { ...track, step: track.step * factor, count: Math.ceil(track.count / factor) };
}

/** The position in the array of sample number `i`. */
export function positionOf(track: Track, i: number): number {
  return track.start + i * track.step;
}

/** The number of the sample that is nearest to `position`. It may lie outside the track. */
export function sampleAt(track: Track, position: number): number {
  return Math.round((position - track.start) / track.step);
}

/** The part of `track` between two positions, which come in any order. */
export function between(track: Track, ends: [number, number]): Track {
  const [a, b] = ends.map((end) => clamp(sampleAt(track, end), 0, track.count - 1));
  return { ...track, start: positionOf(track, Math.min(a, b)), count: Math.abs(a - b) + 1 };
}

/** `track` around `centre` with `factor` times its count, as far as an axis of `length` allows. */
export function zoomed(track: Track, length: number, centre: number, factor: number): Track {
  const stride = Math.abs(track.step);
  const count = clamp(Math.ceil(track.count * factor), 1, Math.ceil(length / stride));
  const reach = (count - 1) * stride;
  const least = clamp(Math.round(centre - reach / 2), 0, length - 1 - reach);
  return { ...track, start: track.step > 0 ? least : least + reach, count };
}

/** NumPy's syntax, at its shortest. */
export function toText(spans: Span[], shape: readonly number[]): string {
  const parts = spans.map(({ start, step, count }, axis) => {
    if (count === undefined) return String(start);
    const stop = start + step * count;
    const from = start === (step > 0 ? 0 : shape[axis] - 1) ? "" : start;
    const to = stop < 0 || stop >= shape[axis] ? "" : stop;
    return `${from}:${to}${step === 1 ? "" : `:${step}`}`;
  });
  return parts.join() || "...";
}
