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

/** A stretch of a record. */
export interface Region {
  name: string;
  /** The first base, counted from 0. */
  start: number;
  /** One past the last. */
  end: number;
  /** Without line ends. */
  bases: string;
  /** The quality scores, in FASTQ only. */
  qualities?: string;
  /** What a user should know: the range was cut, or the name could have meant another record. */
  warnings: string[];
}

/** A named part of an `.apz` archive, such as one of the files that it was made from. */
export interface Member {
  /** It comes from the file: show it as text, and check it before you use it as a path. */
  name: string;
  /** Where it starts in the original. */
  offset: number;
  size: number;
  /** If it is an array: the type of its elements, such as `F32`, and its axes, slowest first. */
  type?: string;
  shape?: number[];
}

type Facts = [size: number, blockSize: number, verified: number, warning: string];
/** The axes follow. The rank of what is no array is negative. */
type MemberFacts = [name: string, offset: number, size: number, type: string, rank: number];

/** An open `.aet` or `.apz` archive, or one member of it. */
export class Archive {
  readonly codec = "lossless";
  /** The bytes of the original. */
  readonly size: number;
  /** The unit of decoding, in bytes. */
  readonly blockSize: number;
  /** Whether regions are checked against checksums. */
  readonly verified: boolean;
  /** What a user should be told although the file opened, such as that stray bytes follow it. */
  readonly warning: string | undefined;
  /** The named parts of the original, in order. Only an `.apz` archive has any. */
  readonly members: readonly Member[];
  readonly #handle: Handle;

  /** @internal */
  constructor(handle: Handle, values: Values) {
    const [, size, blockSize, verified, warning] = values as [string, ...Facts];
    this.#handle = handle;
    this.size = size;
    this.blockSize = blockSize;
    this.verified = verified === 1;
    this.warning = warning || undefined;
    const members: Member[] = (this.members = []);
    for (let at = 5; at < values.length;) {
      const [name, offset, size, type, rank] = values.slice(at, (at += 5)) as MemberFacts;
      const array = rank >= 0 && { type, shape: values.slice(at, (at += rank)) as number[] };
      members.push({ name, offset, size, ...array });
    }
  }

  /** The member with this name, as an archive of its own. It shares the source, and may outlive this. */
  async member(name: string): Promise<Archive> {
    checkText("a name", name);
    if (!this.#handle.isDense) throw new ApexzError("invalid", "an .aet archive has no members");
    return new Archive(...(await this.#handle.member(name)));
  }

  /** Bytes of the original. A range that passes the end is an error, never cut short. */
  async read(offset: number, length: number): Promise<Uint8Array<ArrayBuffer>> {
    checkCount("offset", offset);
    checkCount("length", length);
    await this.#handle.ask("check_bytes", [offset, length]);
    return this.#handle.gather({ name: "bytes", numbers: [offset, length] }, length);
  }

  /** The whole original, checked even if the archive is not `verified`. */
  async decompress(): Promise<Uint8Array<ArrayBuffer>> {
    // A member is a small part of its file, and every block of an `.apz` has a checksum.
    if (this.#handle.isDense) return this.read(0, this.size);
    await this.#handle.ask("check_bytes", [0, this.size]);
    return this.#handle.whole("decompress", this.size);
  }

  /** The records of FASTA or FASTQ. It rejects unless the archive stores an index, as apexz's do. */
  async sequences(): Promise<Sequences> {
    return new Sequences(this.#handle, await this.#handle.ask("sequences"));
  }

  /** Frees its memory now rather than when it is collected. Calls that are under way fail. */
  close(): void {
    this.#handle.close();
  }
}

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
    const records: SequenceRecord[] = [];
    for (let first = start; first < Math.min(end, this.count); first += BATCH) {
      const values = await this.#handle.ask("records", [first, Math.min(first + BATCH, end)]);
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
    checkText("a region", text);
    const values = await this.#handle.ask("region", [], text);
    const [name, start, end, ...warnings] = values as [string, number, number, ...string[]];
    const letters = async (areScores: number) =>
      toText(
        await this.#handle.gather({ name: "letters", numbers: [areScores], text }, end - start),
      );
    const region: Region = { name, start, end, bases: await letters(0), warnings };
    if (this.format === "fastq") region.qualities = await letters(1);
    return region;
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
