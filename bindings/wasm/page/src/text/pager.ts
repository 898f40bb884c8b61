// Steps through a long stretch of bases or bytes, a page at a time.

import type { Task } from "../activity.js";
import { type Step, change } from "../address.js";
import { find, html, input } from "../dom.js";
import { clamp } from "../numbers.js";

/** From `start` up to, but without, `end`. */
export interface Stretch {
  start: number;
  end: number;
}

export const section = find("#pages");
export const text = find("#text");
const [slider, previous, next] = [input("#page"), find("#previous"), find("#next")];

/** The page of `whole` that starts at `at`, which is the user's text and may be anything. */
export function pageAt(whole: Stretch, at: number, length: number): Stretch {
  const start = clamp(Math.floor(at) || 0, whole.start, whole.end - 1);
  return { start, end: Math.min(start + length, whole.end) };
}

/** Shows the pager at `page` of `whole`. In the address, positions count from `origin`. */
export function showPager(
  whole: Stretch,
  page: Stretch,
  { length, origin }: { length: number; origin: number },
  task: Task,
): void {
  section.hidden = false;
  if (!task.isLatest()) return;
  const last = Math.max(0, Math.ceil((whole.end - whole.start) / length) - 1);
  find(".controls", section).hidden = page.start === whole.start && page.end === whole.end;
  slider.max = String(last);
  slider.valueAsNumber = Math.ceil((page.start - whole.start) / length);
  // A button that is really disabled would lose the keyboard's focus.
  previous.ariaDisabled = String(page.start === whole.start);
  next.ariaDisabled = String(page.end === whole.end);

  const turn = (pages: number, step: Step): void => {
    slider.valueAsNumber += pages;
    change({ at: String(origin + whole.start + slider.valueAsNumber * length) }, step);
  };
  slider.oninput = () => turn(0, "replace");
  previous.onclick = () => turn(-1, "push");
  next.onclick = () => turn(1, "push");
}

/** A line with `label` in the gutter, and its content in groups. */
export function line(label: string, groups: string[], className = ""): HTMLElement {
  return html(
    "div",
    { "data-at": label, class: className },
    ...groups.map((group) => html("span", {}, group)),
  );
}

/** Fills the page with lines whose gutter has room for `widest`. */
export function showLines(lines: HTMLElement[], widest: string): void {
  text.className = "";
  text.style.setProperty("--gutter", `${widest.length}ch`);
  text.replaceChildren(...lines);
}
