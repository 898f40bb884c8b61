// The list of the sequences or reads in a file.
//
// The index finds a whole name at once. A part of one is found only by going through the names, which
// for reads means decoding the file. So typing searches the start, and the rest is searched on request.

import { Activity } from "../activity.js";
import { change } from "../address.js";
import { find, input } from "../dom.js";
import { clamp, formatCount, plural } from "../numbers.js";
import type { Remote } from "../worker/client.js";
import type { NumberedRecord, SequenceFacts } from "../worker/protocol.js";
import { Listbox, type Row } from "./listbox.js";

/** The most records, and the most bytes of reads, that typing searches. */
const FIRST = { records: 32_768, bytes: 2 << 20 };
/** Each later call searches up to so many times that, and so reads far ahead. */
const MAX_GROWTH = 4;
/** A search pauses when it has found so many more. */
const MAX_MATCHES = 100_000;

interface Search {
  text: string;
  matches: NumberedRecord[];
  /** How many records were gone through. */
  done: number;
}

/** What one record is called. */
export function nounOf({ format }: SequenceFacts): string {
  return format === "fastq" ? "read" : "sequence";
}

class RecordList {
  readonly #section = find("#records");
  readonly #field = input("input", this.#section);
  readonly #more = find("#search-on");
  readonly #activity = new Activity(find(".activity", this.#section), () => this.#describe(false));
  readonly #box = new Listbox(this.#section, ({ key, name }, step) =>
    change({ part: name, record: String(Number(key) + 1), at: undefined }, step),
  );
  #remote!: Remote;
  #facts!: SequenceFacts;
  #search: Search | undefined;

  constructor() {
    this.#field.oninput = () => this.#filter();
    this.#more.onclick = () => {
      this.#field.focus();
      this.#searchOn(true);
    };
  }

  open(remote: Remote, facts: SequenceFacts): void {
    [this.#remote, this.#facts] = [remote, facts];
    find("h2", this.#section).textContent = facts.format === "fastq" ? "Reads" : "Sequences";
    this.#section.hidden = false;
    this.#field.value = "";
    this.#box.select(undefined);
    this.#filter();
  }

  close(): void {
    this.#activity.stop();
    this.#section.hidden = true;
  }

  select(record: number): void {
    this.#box.select(record, this.#search ? undefined : record);
  }

  #filter(): void {
    const [remote, text] = [this.#remote, this.#field.value.trim().replace(/^[>@]/, "")];
    this.#activity.stop();
    const search = (this.#search = text ? { text, matches: [], done: 0 } : undefined);
    const load = async (start: number, end: number): Promise<Row[]> =>
      (search?.matches.slice(start, end) ?? (await remote.call({}, "records", start, end, ""))).map(
        toRow,
      );
    this.#box.set({ count: search ? 0 : this.#facts.count, load });
    if (search) this.#searchOn(false);
    else this.#describe(false);
  }

  #searchOn(isToEnd: boolean): void {
    const [remote, search, { format, count, size }] = [this.#remote, this.#search!, this.#facts];
    const { text, matches } = search;
    const affordable = format === "fastq" ? Math.ceil((FIRST.bytes * count) / size) : Infinity;
    const first = Math.min(affordable, FIRST.records, count);
    const [end, enough] = [isToEnd ? count : first, matches.length + MAX_MATCHES];
    const add = (found: NumberedRecord[]): void => {
      // The record that the index gave comes first, and turns up again.
      for (const it of found) if (it.record !== matches[0]?.record) matches.push(it);
      this.#box.grow(matches.length);
      this.#describe(true);
    };
    this.#describe(true);
    void this.#activity.run(async (task) => {
      try {
        if (search.done === 0) add(await remote.call(task, "named", text));
        while (search.done < end && matches.length < enough) {
          const stop = Math.min(end, search.done + clamp(search.done, first, MAX_GROWTH * first));
          const found = await remote.call(task, "records", search.done, stop, text);
          search.done = stop;
          add(found);
          task.onProgress(stop / end);
        }
      } finally {
        if (task.isLatest()) this.#describe(false);
      }
    });
  }

  #describe(isSearching: boolean): void {
    const [search, { count }] = [this.#search, this.#facts];
    const isPartial = search !== undefined && search.done < count;
    const found = search ? `${formatCount(search.matches.length)} of ` : "";
    const reach = isPartial ? `, after searching ${formatCount(search.done)}` : "";
    find("[role=status]", this.#section).textContent =
      found + plural(count, nounOf(this.#facts)) + reach;
    this.#more.hidden = !isPartial || isSearching;
  }
}

function toRow({ record, name, length }: NumberedRecord): Row {
  return { key: record, name, detail: formatCount(length) };
}

export const recordList = new RecordList();
