// A file that is open inside the module.

import type { Call, Engine, Values } from "./engine.js";
import { ApexzError, allocate } from "./error.js";
import { FIELD } from "./modules.js";
import type { Cursor, Storage } from "./storage.js";

/** The elements that one call of a long read asks for. */
const LIMITS = { least: 1 << 8, first: 1 << 16, most: 1 << 20 };

/** Hears which share of a long read is done. The read waits for it, and fails if it throws. */
export type Progress = (share: number) => unknown;

const forgotten = new FinalizationRegistry<() => void>((free) => free());

export class Handle {
  readonly #engine: Engine;
  readonly #pointer: number;
  readonly #free: () => void;
  #storage: Storage | undefined;

  constructor(engine: Engine, storage: Storage, pointer: number, destructor: string) {
    this.#engine = engine;
    this.#storage = storage;
    this.#pointer = pointer;
    this.#free = engine.free.bind(engine, destructor, pointer);
    forgotten.register(this, this.#free, this);
  }

  /** Whether the file is an `.apz`. */
  get isDense(): boolean {
    return this.#engine.isDense;
  }

  /** Opens the member of an archive, which is closed apart from it. Gives what is said of it too. */
  async member(name: string): Promise<[Handle, Values]> {
    const storage = this.#open();
    const values = await this.ask("member", [], name);
    return [new Handle(this.#engine, storage, values.pop() as number, "close_archive"), values];
  }

  /** Loads the decoders that an `.apz` needs. If it is one field, this gives what is said of that. */
  async prepare(): Promise<Values> {
    const [kinds] = this.isDense ? ((await this.ask("kinds")) as number[]) : [0];
    await this.#engine.load(kinds);
    return kinds & FIELD ? this.ask("field") : [];
  }

  close(): void {
    if (forgotten.unregister(this)) this.#free();
    this.#storage = undefined;
  }

  /** Calls that share a cursor read ahead if they go through the file in order. */
  cursor(): Cursor {
    return this.#open().cursor();
  }

  /** The reply to one call. */
  async ask(
    name: string,
    numbers: number[] = [],
    text?: string,
    cursor = this.cursor(),
  ): Promise<Values> {
    return (await this.#run(cursor, { name, numbers, text })).values;
  }

  /** `count` elements of `width` bytes, from as many calls as that takes. */
  async gather(
    call: Call,
    count: number,
    width = 1,
    progress?: Progress,
  ): Promise<Uint8Array<ArrayBuffer>> {
    const [cursor, out] = [this.cursor(), allocate(count * width)];
    for (let done = 0, limit = LIMITS.first; done < count;) {
      const numbers = [...call.numbers, done, limit];
      const part = await this.#run(cursor, { ...call, numbers, out: out.subarray(done * width) });
      if (part.written === 0) throw new ApexzError("read", "the file has changed while open");
      done += part.written / width;
      // A call that waits is repeated from its start, so calls shrink while they wait.
      limit = part.hasWaited ? Math.max(limit / 2, LIMITS.least) : Math.min(limit * 2, LIMITS.most);
      await progress?.(done / count);
    }
    return out;
  }

  /** The same for a slice of a field, which jobs in the module fill tile by tile. */
  async gatherTiles(
    text: string,
    count: number,
    width: number,
    progress: Progress,
  ): Promise<Uint8Array<ArrayBuffer>> {
    const out = allocate(count * width);
    for (let done = 0; done < count;) {
      const [job, length] = (await this.ask("field_start", [done], text)) as number[];
      const step = { name: "field_step", numbers: [job], out: out.subarray(done * width) };
      try {
        for (let share = 0; share < 1;) {
          // A cursor that lasted would read ahead, into tiles that are not wanted.
          [share] = (await this.#run(this.cursor(), step)).values as number[];
          await progress((done + share * length) / count);
        }
      } finally {
        this.#engine.free("field_end", job);
      }
      done += length;
    }
    return out;
  }

  /** `length` bytes from one call that needs the whole file. */
  async whole(name: string, length: number): Promise<Uint8Array<ArrayBuffer>> {
    const [storage, out] = [this.#open(), allocate(length)];
    const cursor = storage.cursor();
    await cursor.load(0, storage.size);
    await this.#run(cursor, { name, numbers: [], out });
    return out;
  }

  #run(cursor: Cursor, call: Call) {
    const numbers = [this.#pointer, ...call.numbers];
    return this.#engine.run(cursor, { ...call, numbers }, () => this.#open());
  }

  #open(): Storage {
    if (!this.#storage) throw new ApexzError("invalid", "the file is closed");
    return this.#storage;
  }
}
