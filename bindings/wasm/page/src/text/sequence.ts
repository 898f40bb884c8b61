// Shows a region of a sequence or a read. Only the page in sight is fetched.

import type { Letters, Locus } from "apexz";
import type { Task } from "../activity.js";
import type { Address } from "../address.js";
import { nounOf, recordList } from "../lists/records.js";
import { formatCount, formatSize, plural } from "../numbers.js";
import type { Shown, View } from "../view.js";
import type { Remote } from "../worker/client.js";
import type { SequenceFacts } from "../worker/protocol.js";
import { line, pageAt, section, showLines, showPager } from "./pager.js";

const PAGING = { length: 3000, origin: 1 };
/** The letters in a line are the first of these that fit. */
const WIDTHS = [150, 100, 60];
const LEAST_WIDTH = 30;
/** In pixels, in the font of `#text`. */
const LETTER_WIDTH = 7.9;

export class SequenceView implements View {
  readonly about: string;
  readonly section = section;
  readonly partLabel = "Region";
  readonly partHint = "A name, or name:start-end";
  readonly #remote: Remote;
  onResize: (() => void) | undefined;

  constructor(remote: Remote, facts: SequenceFacts) {
    const { format, count, size } = facts;
    this.#remote = remote;
    this.about = `${format.toUpperCase()} · ${plural(count, nounOf(facts))} · ${formatSize(size)}`;
  }

  async show(address: Address, task: Task): Promise<Shown> {
    const locus = await this.#locate(address, task);
    const { record, name, length, warnings } = locus;
    if (task.isLatest()) recordList.select(record);
    const page = pageAt(locus, Number(address.at) - PAGING.origin, PAGING.length);
    const [letters, description] = await Promise.all([
      this.#remote.call(task, "letters", record, page.start, page.end),
      this.#remote.call(task, "description", record),
    ]);
    showPager(locus, page, PAGING, task);
    this.onResize = () => showLetters(letters, page.start, formatCount(length));
    this.onResize();

    const range =
      page.start < page.end ? `${formatCount(page.start + 1)}–${formatCount(page.end)}` : "none";
    const notes = [
      `${name} ${description}`.trim(),
      `${range} of ${formatCount(length)}`,
      ...warnings,
    ];
    return { part: address.part ?? name, notes };
  }

  async #locate({ part, record }: Address, task: Task): Promise<Locus> {
    if (part && !record) return this.#remote.call(task, "locate", part);
    const number = Number(record ?? 1);
    const [found] = await this.#remote.call(task, "records", number - 1, number, "");
    if (!found) throw new Error(`there is no record ${record}`);
    return { ...found, start: 0, end: found.length, warnings: [] };
  }
}

/** Lines of bases in groups of ten, each above its quality scores. */
function showLetters({ bases, qualities }: Letters, start: number, widest: string): void {
  const room = section.clientWidth / LETTER_WIDTH - widest.length - 2;
  const width = WIDTHS.find((letters) => letters + letters / 10 <= room) ?? LEAST_WIDTH;
  const lines = [];
  const groups = (letters: string, at: number): string[] =>
    letters.slice(at, at + width).match(/.{1,10}/gs) ?? [];
  for (let at = 0; at < bases.length; at += width) {
    lines.push(line(formatCount(start + at + 1), groups(bases, at)));
    if (qualities) lines.push(line("", groups(qualities, at), "scores"));
  }
  showLines(lines, widest);
}
