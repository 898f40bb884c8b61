import { FloatArray } from "./array.js";
import type { Values } from "./engine.js";
import { ApexzError, checkCount, checkText } from "./error.js";
import type { Handle } from "./handle.js";
import { Sequences } from "./sequences.js";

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
    return new Archive(...(await this.#member(name)));
  }

  /** The same for a member that was compressed with an error bound. */
  async array(name: string): Promise<FloatArray> {
    const [handle] = await this.#member(name);
    const values = await handle.prepare();
    if (values.length > 0) return new FloatArray(handle, values);
    handle.close();
    throw new ApexzError("invalid", "the member is lossless, not a float array");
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

  #member(name: string): Promise<[Handle, Values]> {
    checkText("a name", name);
    if (!this.#handle.isDense) throw new ApexzError("invalid", "an .aet archive has no members");
    return this.#handle.member(name);
  }
}
