// A list of any length. Only the rows in sight are loaded, and only they are in the document.

import { report } from "../activity.js";
import type { Step } from "../address.js";
import { find, html, input, position } from "../dom.js";
import { clamp } from "../numbers.js";

export interface Row {
  name: string;
  /** Its length, or the like. */
  detail: string;
  /** What it stands for. Rows of one list differ in it. */
  key: string | number;
}

export interface Rows {
  count: number;
  load(start: number, end: number): Row[] | Promise<Row[]>;
}

const ROW_HEIGHT = 26;
/** Browsers limit the height of an element. A longer list scrolls faster than its scroll bar. */
const MAX_HEIGHT = 8e6;

export class Listbox {
  readonly #box: HTMLElement;
  readonly #window = html("div", { class: "rows", role: "none" });
  readonly #spacer = html("div", { role: "none" });
  readonly #onChoose: (row: Row, step: Step) => void;
  #rows: Rows = { count: 0, load: () => [] };
  /** The rows that were loaded last, from number `start`. */
  #loaded = { start: 0, rows: [] as Row[] };
  #loading: Rows | undefined;
  /** The pixels of the whole list that are above the box, and the scroll position that stands for them. */
  #offset = 0;
  #scrollTop = 0;
  #selected: Row["key"] | undefined;
  /** The row that is kept in sight, until the user scrolls. */
  #revealed: number | undefined;
  /** The row that the keyboard has reached, until it is loaded and chosen. */
  #wanted: number | undefined;

  /** `section` holds the box, and a search field whose Down and Enter keys lead into it. */
  constructor(section: HTMLElement, onChoose: (row: Row, step: Step) => void) {
    this.#box = find("[role=listbox]", section);
    this.#onChoose = onChoose;
    this.#box.id = `${section.id}-box`;
    this.#box.append(this.#window, this.#spacer);
    this.#box.onscroll = () => {
      if (this.#box.scrollTop === this.#scrollTop) return;
      this.#scrollTop = this.#box.scrollTop;
      this.#offset = this.#scrollTop * this.#speed();
      this.#revealed = undefined;
      this.#draw();
    };
    this.#box.onkeydown = (event) => this.#onKey(event);
    input("input", section).onkeydown = (event) => {
      if (event.key !== "ArrowDown" && event.key !== "Enter") return;
      event.preventDefault();
      this.#box.focus();
      this.#reach(0);
    };
    new ResizeObserver(() =>
      this.#revealed === undefined ? this.#draw() : this.#reveal(this.#revealed),
    ).observe(this.#box);
  }

  /** Shows other rows, from their start. */
  set(rows: Rows): void {
    [this.#rows, this.#loaded] = [rows, { start: 0, rows: [] }];
    this.#wanted = this.#revealed = undefined;
    this.#scrollTo(0);
  }

  /** Tells that rows were added at the end. */
  grow(count: number): void {
    this.#rows.count = count;
    this.#scrollTo(this.#offset);
  }

  /** Marks the row with this key. Given its number too, this brings it into sight. */
  select(key: Row["key"] | undefined, number?: number): void {
    const isNew = key !== this.#selected;
    this.#selected = key;
    if (isNew && number !== undefined && number >= 0) this.#reveal(number);
    else this.#draw();
  }

  #onKey(event: KeyboardEvent): void {
    const page = Math.max(1, Math.floor(this.#box.clientHeight / ROW_HEIGHT) - 1);
    const moves = {
      ArrowUp: -1,
      ArrowDown: 1,
      PageUp: -page,
      PageDown: page,
      Home: -Infinity,
      End: Infinity,
    };
    const move = moves[event.key as keyof typeof moves];
    if (move === undefined) return;
    event.preventDefault();
    const found = this.#loaded.rows.findIndex((row) => row.key === this.#selected);
    const from = found >= 0 ? this.#loaded.start + found : Math.ceil(this.#offset / ROW_HEIGHT) - 1;
    this.#reach((this.#wanted ?? from) + move);
  }

  #reach(number: number): void {
    if (this.#rows.count === 0) return;
    this.#wanted = clamp(number, 0, this.#rows.count - 1);
    this.#reveal(this.#wanted);
  }

  #choose(row: Row, step: Step): void {
    [this.#selected, this.#wanted] = [row.key, undefined];
    this.#onChoose(row, step);
    this.#draw();
  }

  #reveal(number: number): void {
    const top = (this.#revealed = number) * ROW_HEIGHT;
    this.#scrollTo(clamp(this.#offset, top + ROW_HEIGHT - this.#box.clientHeight, top));
  }

  /** The pixels of the whole list that do not fit in the box. */
  #excess(): number {
    return Math.max(0, this.#rows.count * ROW_HEIGHT - this.#box.clientHeight);
  }

  #speed(): number {
    return Math.max(1, this.#excess() / MAX_HEIGHT);
  }

  #scrollTo(offset: number): void {
    this.#offset = offset;
    this.#draw();
    this.#box.scrollTop = this.#offset / this.#speed();
    this.#scrollTop = this.#box.scrollTop;
  }

  #draw(): void {
    const { start, rows } = this.#loaded;
    const wanted = rows[(this.#wanted ?? -1) - start];
    if (wanted) return this.#choose(wanted, "replace");

    position(this.#spacer, { height: this.#excess() / this.#speed() });
    this.#offset = clamp(this.#offset, 0, this.#excess());
    const first = Math.floor(this.#offset / ROW_HEIGHT);
    const end = Math.min(
      this.#rows.count,
      Math.ceil((this.#offset + this.#box.clientHeight) / ROW_HEIGHT),
    );
    this.#box.removeAttribute("aria-activedescendant");
    const options = Array.from({ length: end - first }, (_, i) =>
      this.#option(first + i, rows[first + i - start]),
    );
    if (options[0]) position(options[0], { "margin-top": first * ROW_HEIGHT - this.#offset });
    this.#window.replaceChildren(...options);
    if (first < end && (first < start || end > start + rows.length)) void this.#load(first, end);
  }

  #option(number: number, row: Row | undefined): HTMLElement {
    const isSelected = row !== undefined && row.key === this.#selected;
    const option = html(
      "div",
      {
        id: `${this.#box.id}-${number}`,
        role: "option",
        title: row?.name ?? "",
        "aria-selected": String(isSelected),
        "aria-posinset": number + 1,
        "aria-setsize": this.#rows.count,
      },
      html("span", {}, html("bdi", {}, row?.name ?? "…")),
      html("span", {}, row?.detail ?? ""),
    );
    position(option, { height: ROW_HEIGHT });
    if (row) option.onclick = () => this.#choose(row, "push");
    if (isSelected) this.#box.setAttribute("aria-activedescendant", option.id);
    return option;
  }

  /** Loads rows with a boxful on either side. One load runs at a time, so what scrolls past is skipped. */
  async #load(first: number, end: number): Promise<void> {
    const source = this.#rows;
    if (this.#loading === source) return;
    this.#loading = source;
    const start = Math.max(0, 2 * first - end);
    let rows;
    try {
      rows = await source.load(start, Math.min(source.count, 2 * end - first));
    } catch (error) {
      if (source === this.#rows) report(error);
    }
    if (source !== this.#rows) return;
    this.#loading = undefined;
    if (!rows) return;
    this.#loaded = { start, rows };
    this.#draw();
  }
}
