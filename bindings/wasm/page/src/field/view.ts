// Shows an array: a picture of two of its axes, or a line along one.

import type { Slice, Span } from "apexz";
import type { Task } from "../activity.js";
import { type Address, type Step, change } from "../address.js";
import { find, input } from "../dom.js";
import { formatShape, formatValue, plural } from "../numbers.js";
import type { Shown, View } from "../view.js";
import type { Remote } from "../worker/client.js";
import type { ArrayFacts } from "../worker/protocol.js";
import { Figure } from "./figure.js";
import { showLegend } from "./legend.js";
import {
  type Track,
  between,
  firstView,
  fixedAt,
  plottable,
  thinned,
  through,
  toText,
  tracksOf,
  withTracks,
  zoomed,
} from "./spans.js";
import { Steppers } from "./steppers.js";
import { NO_SCALE, describeValue, parseScale, survey } from "./values.js";

/** The most samples that are read along a side of a picture, and along a line. */
const MAX_SAMPLES = { picture: 1200, line: 20_000 };

const [menu, whole] = [find<HTMLSelectElement>("#axes"), find("#whole")];
const switches = { flip: input("#flip"), stretch: input("#stretch") };
for (const [name, box] of Object.entries(switches)) {
  box.onchange = () => change({ [name]: box.checked ? "1" : undefined });
}

export class FieldView implements View {
  readonly about: string;
  readonly section = find("#field");
  readonly partLabel = "Slice";
  readonly partHint = "As in NumPy, such as 0,:,10:20";
  readonly #remote: Remote;
  readonly #facts: ArrayFacts;
  readonly #figure: Figure;
  readonly #steppers: Steppers;
  /** What the controls stand at, which may be ahead of the figure. */
  #spans: Span[] = [];
  /** The latest values, which a change of the scale or the like needs again. */
  #read: { text: string; values: Slice["values"] } | undefined;

  constructor(remote: Remote, facts: ArrayFacts) {
    const { storedType, shape, bound, pointwise } = facts;
    const error = pointwise
      ? `${formatValue(pointwise * 100, 4)}% of each value`
      : formatValue(bound, 4);
    const extent = shape.length === 1 ? plural(shape[0], "value") : formatShape(shape);
    this.about = `${storedType} · ${extent} · error bound ${error}`;
    this.#remote = remote;
    this.#facts = facts;
    this.#steppers = new Steppers(shape, (axis, position) =>
      this.#go(
        this.#spans.map((span, i) => (i === axis ? fixedAt(position) : span)),
        "replace",
      ),
    );
    this.#figure = new Figure({
      zoomTo: (from, to) => this.#zoom((it) => between(it, [from[it.axis], to[it.axis]])),
      zoomBy: (factor, centre) =>
        this.#zoom((it) => zoomed(it, shape[it.axis], centre[it.axis], factor)),
      step: (by) => this.#steppers.step(by),
    });
    menu.replaceChildren(...choices(shape));
    menu.onchange = () => this.#plot(menu.value.split(",").map(Number));
    whole.onclick = () => this.#plot(tracksOf(this.#spans).map(({ axis }) => axis));
  }

  async show(address: Address, task: Task): Promise<Shown> {
    const [facts, { shape }] = [this.#facts, this.#facts];
    const asked = address.part
      ? await this.#remote.call(task, "spans", address.part)
      : firstView(shape);
    if (asked.some(({ count }) => count === 0) || shape.includes(0))
      throw new Error("the slice is empty");
    const spans = plottable(asked);
    const tracks = tracksOf(spans);
    const sampled = tracks.map((it) =>
      thinned(it, tracks.length > 1 ? MAX_SAMPLES.picture : MAX_SAMPLES.line),
    );
    const values = await this.#values(toText(withTracks(spans, sampled), shape), task);

    const [found, locked] = [survey(values, facts), parseScale(address.scale)];
    const [isFlipped, isStretched] = [address.flip !== undefined, address.stretch !== undefined];
    this.section.hidden = false;
    showLegend(found, locked, facts);
    if (task.isLatest()) {
      this.#showControls(spans);
      [switches.flip.checked, switches.stretch.checked] = [isFlipped, isStretched];
    }
    // A single value is a line of one point.
    const columns = sampled.at(-1) ?? { axis: shape.length, start: 0, step: 1, count: 1 };
    const scale = locked ?? found.range ?? NO_SCALE;
    this.#figure.draw({
      facts,
      spans,
      rows: sampled.at(-2),
      columns,
      values,
      scale,
      isFlipped,
      isStretched,
    });

    const range = found.range?.map((end) => describeValue(end, facts));
    const notes = [range ? `Values from ${range[0]} to ${range[1]}` : "All values are missing"];
    const shown = sampled.map(({ count }) => count);
    if (shown.some((count, i) => count < tracks[i].count)) {
      notes.push(`a sample of ${formatShape(shown)}; zoom in to see every value`);
    }
    return { part: toText(spans, shape), notes };
  }

  async #values(text: string, task: Task): Promise<Slice["values"]> {
    if (text !== this.#read?.text) {
      this.#read = { text, values: (await this.#remote.call(task, "slice", text)).values };
    }
    return this.#read.values;
  }

  #showControls(spans: Span[]): void {
    const tracks = tracksOf(spans);
    this.#spans = spans;
    this.#steppers.show(spans);
    menu.value = tracks.map(({ axis }) => axis).join();
    whole.ariaDisabled = String(
      tracks.every(({ axis, count }) => count === this.#facts.shape[axis]),
    );
    for (const box of Object.values(switches)) box.parentElement!.hidden = tracks.length < 2;
  }

  /** Plots all of these axes. Those that were plotted until now are fixed at the mark. */
  #plot(axes: number[]): void {
    const point = this.#spans.map(({ start, count }, axis) =>
      count === undefined ? start : (this.#figure.mark?.[axis] ?? start),
    );
    if (this.#figure.mark) this.#figure.mark = point;
    this.#go(through(this.#facts.shape, axes, point));
  }

  #zoom(resize: (track: Track) => Track): void {
    this.#go(withTracks(this.#spans, tracksOf(this.#spans).map(resize)));
  }

  #go(spans: Span[], step?: Step): void {
    this.#spans = spans;
    change({ part: toText(spans, this.#facts.shape) }, step);
  }
}

/** A picture of each pair of axes, and a line along each. */
function choices(shape: readonly number[]): HTMLOptionElement[] {
  const axes = [...shape.keys()].filter((axis) => shape[axis] > 1);
  const pictures = axes.flatMap((down) =>
    axes
      .filter((across) => across > down)
      .map((across) => new Option(`Picture of axes ${down} and ${across}`, `${down},${across}`)),
  );
  const lines = axes.map((axis) => new Option(`Line along axis ${axis}`, String(axis)));
  return [...pictures, ...lines];
}
