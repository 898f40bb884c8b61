// A slider and a number for each axis that is not plotted.

import type { Span } from "apexz";
import { find, html } from "../dom.js";
import { formatCount } from "../numbers.js";

interface Stepper {
  row: HTMLElement;
  slider: HTMLInputElement;
  field: HTMLInputElement;
}

export class Steppers {
  readonly #steppers: Stepper[];
  /** The axis that was moved last. */
  #latest = 0;

  constructor(shape: readonly number[], onMove: (axis: number, position: number) => void) {
    this.#steppers = shape.map((length, axis) => {
      const [name, max] = [`Axis ${axis}`, length - 1];
      const [slider, field] = ["range", "number"].map((type) =>
        html("input", { type, min: 0, max, "aria-label": name }),
      );
      const move = ({ value, valueAsNumber, validity }: HTMLInputElement): void => {
        if (value === "" || !validity.valid) return;
        slider.value = field.value = value;
        onMove((this.#latest = axis), valueAsNumber);
      };
      slider.oninput = () => move(slider);
      field.oninput = () => move(field);
      field.onblur = () => (field.value = slider.value);
      const row = html(
        "label",
        {},
        html("span", {}, name),
        field,
        html("span", { class: "quiet" }, `of 0–${formatCount(max)}`),
        slider,
      );
      return { row, slider, field };
    });
    find("#steppers").replaceChildren(...this.#steppers.map(({ row }) => row));
  }

  show(spans: Span[]): void {
    this.#steppers.forEach(({ row, slider, field }, axis) => {
      row.hidden = spans[axis].count !== undefined || slider.max === "0";
      slider.valueAsNumber = field.valueAsNumber = spans[axis].start;
    });
  }

  /** Moves the slider that was moved last, or else the first. */
  step(by: number): void {
    const stepper = [this.#steppers[this.#latest], ...this.#steppers].find(
      (it) => it && !it.row.hidden,
    );
    stepper?.slider.stepUp(by);
    stepper?.slider.dispatchEvent(new Event("input"));
  }
}
