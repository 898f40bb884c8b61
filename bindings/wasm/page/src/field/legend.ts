// The ends of the scale, its lock, and the key for missing data.

import { report } from "../activity.js";
import { change } from "../address.js";
import { find, html, input } from "../dom.js";
import { formatCount } from "../numbers.js";
import type { ArrayFacts } from "../worker/protocol.js";
import { MISSING_COLOURS, css } from "./colours.js";
import { type Scale, type Survey, describeMissing, describeValue, parseScale } from "./values.js";

const [low, high, lock] = [input("#low"), input("#high"), input("#lock")];

function lockScale(): void {
  const scale = parseScale(`${low.value},${high.value}`);
  if (scale) change({ scale: scale.join() });
  else report("The scale needs two numbers such as -1.5 and 2e3, the lower first.");
}

low.onchange = high.onchange = lockScale;
lock.onchange = () => (lock.checked ? lockScale() : change({ scale: undefined }));

export function showLegend(
  { range, missing }: Survey,
  locked: Scale | undefined,
  facts: ArrayFacts,
): void {
  [low.value, high.value] = locked?.map(String) ??
    range?.map((end) => describeValue(end, facts)) ?? ["", ""];
  lock.checked = locked !== undefined;
  const entries = Array.from(missing, ([kind, count]) =>
    html(
      "li",
      { style: `--swatch: ${css(MISSING_COLOURS[kind])}` },
      `${describeMissing(kind, facts)} (${formatCount(count)})`,
    ),
  );
  find("#key").replaceChildren(...entries);
}
