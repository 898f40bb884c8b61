import type { Task } from "./activity.js";
import type { Address } from "./address.js";

/** A way to show the contents of a file or a member. */
export interface View {
  /** What the contents are. */
  readonly about: string;
  /** The section of the page that it fills. */
  readonly section: HTMLElement;
  /** What the user types to choose a part. */
  readonly partLabel: string;
  /** How that is written. */
  readonly partHint: string;
  /** Lays out what is shown again, where CSS cannot. */
  readonly onResize?: () => void;
  /** Reads and shows the part that `address` names. */
  show(address: Address, task: Task): Promise<Shown>;
}

export interface Shown {
  /** The part, as the user could have typed it. */
  part: string;
  notes: string[];
}
