import type { Values } from "./engine.js";
import { ApexzError, checkCount, checkText } from "./error.js";
import type { Handle } from "./handle.js";

/** A sequence or a read. */
export interface SequenceRecord {
  /** The first word of its header line. It comes from the file: show it as text, never as HTML. */
  name: string;
  /** The number of bases. */
  length: number;
}

/** Where a region lies. `length` is that of its whole record. */
export interface Locus extends SequenceRecord {
  /** The record's number, from 0. */
  record: number;
  /** The first base, counted from 0. */
  start: number;
  /** One past the last. */
  end: number;
  /** What a user should know: the range was cut, or the name could have meant another record. */
  warnings: string[];
}

/** The content of a stretch of a record. */
export interface Letters {
  /** Without line ends. */
  bases: string;
  /** The quality scores, in FASTQ only. */
  qualities?: string;
}

/** A stretch of a record. */
export interface Region extends Omit<Locus, "record" | "length">, Letters {}

type LocusFacts = [
  record: number,
  name: string,
  length: number,
  start: number,
  end: number,
  ...warnings: string[],
];

/** The records of an archive. */
export class Sequences {
  readonly format: "fasta" | "fastq";
  /** The number of records, which is at least one. */
  readonly count: number;
  readonly #handle: Handle;

  /** @internal */
  constructor(handle: Handle, values: Values) {
    this.#handle = handle;
    [this.format, this.count] = values as ["fasta" | "fastq", number];
  }

  /** The records numbered `start..end` from 0, in file order. Numbers past the last give nothing. */
  async records(start = 0, end = this.count): Promise<SequenceRecord[]> {
    const BATCH = 4096;
    checkCount("start", start);
    checkCount("end", end);
    const [records, cursor] = [[] as SequenceRecord[], this.#handle.cursor()];
    for (let first = start; first < Math.min(end, this.count); first += BATCH) {
      const numbers = [first, Math.min(first + BATCH, end)];
      const values = await this.#handle.ask("records", numbers, "", cursor);
      for (let i = 0; i < values.length; i += 2) {
        records.push({ name: values[i] as string, length: values[i + 1] as number });
      }
    }
    return records;
  }

  /** What follows the name in the header line of a record, given by name or by number from 0. */
  async description(record: string | number): Promise<string> {
    const isName = typeof record === "string";
    if (!isName) checkCount("a record's number", record);
    const [description] = await (isName
      ? this.#handle.ask("description", [-1], record)
      : this.#handle.ask("description", [record]));
    if (description !== undefined) return description as string;
    throw new ApexzError("invalid", `there is no record ${JSON.stringify(record)}`);
  }

  /** Reads `name`, `name:start` or `name:start-end`. As in samtools, these count from 1. */
  async region(text: string): Promise<Region> {
    const { record, name, start, end, warnings } = await this.locate(text);
    return { name, start, end, warnings, ...(await this.#letters(record, start, end)) };
  }

  /** Where `region` would read. It reads no bases. */
  async locate(text: string): Promise<Locus> {
    checkText("a region", text);
    const values = await this.#handle.ask("locate", [], text);
    const [record, name, length, start, end, ...warnings] = values as LocusFacts;
    return { record, name, length, start, end, warnings };
  }

  /** Reads `start..end` of the record with this number. All count from 0. */
  async letters(record: number, start: number, end: number): Promise<Letters> {
    checkCount("start", start);
    checkCount("end - start", end - start);
    const [found] = await this.records(record, record + 1);
    if (end <= found?.length) return this.#letters(record, start, end);
    throw new ApexzError("invalid", `there is no record ${record} with ${end} bases`);
  }

  async #letters(record: number, start: number, end: number): Promise<Letters> {
    await this.#handle.ask("check_bytes", [0, end - start]);
    const read = async (areScores: number) => {
      const call = { name: "letters", numbers: [record, start, end, areScores] };
      return toText(await this.#handle.gather(call, end - start));
    };
    const bases = await read(0);
    return this.format === "fastq" ? { bases, qualities: await read(1) } : { bases };
  }
}

function toText(letters: Uint8Array): string {
  const tooLong = `${letters.length} letters do not fit in a string: read a part`;
  try {
    const text = new TextDecoder().decode(letters);
    if (text.length === letters.length) return text;
  } catch (cause) {
    throw new ApexzError("memory", tooLong, { cause });
  }
  throw new ApexzError("memory", tooLong);
}
