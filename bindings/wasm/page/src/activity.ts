// Runs one task at a time, with a progress bar and a button that cancels.

import { find } from "./dom.js";

/** What a task knows of its own run. */
export interface Task {
  /** Aborts when the task is cancelled or superseded. */
  signal: AbortSignal;
  onProgress(share: number): void;
  /** Whether no other task waits. If one does, the controls are already ahead of this one. */
  isLatest(): boolean;
}

/** A task may take so many milliseconds while another waits, so that a moving slider shows frames. */
const PATIENCE = 250;

/** Shows why something failed, unless it was called off. */
export function report(error: unknown): void {
  if (error instanceof DOMException && error.name === "AbortError") return;
  find("#error").textContent = error instanceof Error ? error.message : String(error);
}

export class Activity {
  readonly #root: HTMLElement;
  readonly #bar: HTMLProgressElement;
  #turn = 0;
  #running = new AbortController();
  #grace: Promise<unknown> | undefined;

  constructor(root: HTMLElement, onCancel: () => void) {
    this.#root = root;
    this.#bar = find("progress", root);
    const cancel = (): void => {
      this.stop();
      onCancel();
    };
    find("button", root).onclick = cancel;
    addEventListener("keydown", ({ key }) => key === "Escape" && !root.hidden && cancel());
  }

  /** Runs `work` in place of any earlier task, and reports its failure. */
  async run(work: (task: Task) => Promise<void>): Promise<void> {
    const turn = ++this.#turn;
    const isLatest = (): boolean => turn === this.#turn;
    await this.#grace;
    if (!isLatest()) return;

    this.#running.abort();
    const { signal } = (this.#running = new AbortController());
    this.#bar.removeAttribute("value");
    this.#root.hidden = false;
    const onProgress = (share: number): void => void (this.#bar.value = share);
    const done = work({ signal, onProgress, isLatest }).catch(
      (error) => isLatest() && report(error),
    );
    this.#grace = Promise.race([done, new Promise((resolve) => setTimeout(resolve, PATIENCE))]);
    await done;
    if (isLatest()) this.#root.hidden = true;
  }

  stop(): void {
    this.#turn++;
    this.#running.abort();
    this.#root.hidden = true;
  }
}
