// The list of an archive's members.

import type { Member } from "apexz";
import { change } from "../address.js";
import { find, input } from "../dom.js";
import { formatCount, formatShape, formatSize, plural } from "../numbers.js";
import { Listbox, type Row } from "./listbox.js";

class MemberList {
  readonly #section = find("#members");
  readonly #search = input("input", this.#section);
  // The part and the scale stay, so that members can be compared.
  readonly #box = new Listbox(this.#section, ({ key }, step) =>
    change({ member: String(key), record: undefined }, step),
  );
  #members: readonly Member[] = [];
  #matches: readonly Member[] = [];

  constructor() {
    this.#search.oninput = () => this.#filter();
  }

  /** Lists `members`, if there is a choice. */
  open(members: readonly Member[]): void {
    this.#section.hidden = members.length < 2;
    this.#members = members;
    this.#search.value = "";
    this.#box.select(undefined);
    this.#filter();
  }

  select(name: string | undefined): void {
    this.#box.select(
      name,
      this.#matches.findIndex((member) => member.name === name),
    );
  }

  #filter(): void {
    const [members, text] = [this.#members, this.#search.value.trim().toLowerCase()];
    const all = { name: "", offset: 0, size: members.reduce((sum, { size }) => sum + size, 0) };
    const matches = text
      ? members.filter(({ name }) => name.toLowerCase().includes(text))
      : [all, ...members];
    this.#matches = matches;
    this.#box.set({
      count: matches.length,
      load: (start, end) => matches.slice(start, end).map(toRow),
    });
    const share = text && `${formatCount(matches.length)} of `;
    find("[role=status]", this.#section).textContent = share + plural(members.length, "member");
  }
}

function toRow({ name, size, shape }: Member): Row {
  return {
    key: name,
    name: name || "All, as one file",
    detail: shape ? formatShape(shape) : formatSize(size),
  };
}

export const memberList = new MemberList();
