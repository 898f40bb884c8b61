// The view is kept in the fragment of the address, so it can be shared, reloaded and gone back to.

/** All that decides what the page shows. What is left out has its default. */
export interface Address {
  url?: string;
  /** The name of a local file. A page cannot open it again by itself. */
  file?: string;
  /** A member's name, or nothing but "" for all of them as one. */
  member?: string;
  /** A region or a slice, as the user may type it. */
  part?: string;
  /** The number of a sequence, from 1, since names may repeat. It overrides `part`. */
  record?: string;
  /** The first base or byte that is shown. */
  at?: string;
  /** The ends of a locked scale, with a comma between. */
  scale?: string;
  /** These two are on if they are there. */
  flip?: string;
  stretch?: string;
}

/** Whether a change is a step of its own for the Back button. */
export type Step = "push" | "replace";

/** Browsers ignore or refuse changes that come as fast as a slider makes them. */
const PAUSE = 350;

let current = parse();
let listener = (): void => {};
let timer: ReturnType<typeof setTimeout> | undefined;

function parse(): Address {
  return Object.fromEntries(new URLSearchParams(location.hash.slice(1)));
}

function fragment(): string {
  const entries = Object.entries(current).filter(([, value]) => value !== undefined);
  // These three may stand in a fragment, and regions, slices and URLs are full of them.
  return `#${String(new URLSearchParams(entries)).replace(/%(2C|2F|3A)/g, decodeURIComponent)}`;
}

function flush(): void {
  if (timer !== undefined) history.replaceState(null, "", fragment());
  clearTimeout(timer);
  timer = undefined;
}

export function address(): Readonly<Address> {
  return current;
}

/** Shows `next`. */
export function go(next: Address, step: Step = "push"): void {
  if (step === "push") flush();
  current = next;
  if (step === "replace") timer ??= setTimeout(flush, PAUSE);
  else if (fragment() !== location.hash) history.pushState(null, "", fragment());
  listener();
}

/** Shows the present view with some changes. */
export function change(changes: Address, step?: Step): void {
  go({ ...current, ...changes }, step);
}

/** Calls `show` now, and whenever the address changes. */
export function follow(show: () => void): void {
  listener = show;
  addEventListener("popstate", () => {
    current = parse();
    show();
  });
  show();
}
