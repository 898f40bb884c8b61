// The decoder reads synchronously, and a Blob or a server answers later. So a call that misses some
// bytes fails, and is made again once they are here.

import { ApexzError } from "./error.js";

/** Any storage that can be read at offsets. */
export interface Reader {
  /** The length of the file in bytes. */
  readonly size: number;
  /** Exactly `length` bytes from `offset`. It is never asked for bytes past `size`. */
  read(offset: number, length: number): Uint8Array | Promise<Uint8Array>;
}

/** @internal The unit of fetching. */
export const PAGE = 4096;
const CACHE_PAGES = (32 << 20) / PAGE;
const MAX_READ_AHEAD = (4 << 20) / PAGE;
/** Four streams and two tables are read side by side. */
const MAX_RUNS = 8;

/** @internal One request's access to a file. */
export interface Cursor {
  /** Fills `to` from `offset`, or returns false if those bytes are not at hand. */
  copy(to: Uint8Array, offset: number): boolean;
  /** Puts bytes at hand until `release`. */
  load(offset: number, length: number): Promise<void>;
  release(): void;
}

/** @internal */
export interface Storage {
  readonly size: number;
  cursor(): Cursor;
}

/** @internal */
export function inMemory(bytes: Uint8Array): Storage {
  const size = bytes.length;
  const cursor: Cursor = {
    copy(to, offset) {
      to.set(bytes.subarray(offset, offset + to.length));
      return bytes.length === size;
    },
    load: async () => {
      if (bytes.length !== size) throw new ApexzError("read", "the buffer was detached or resized");
    },
    release() {},
  };
  return { size, cursor: () => cursor };
}

/** @internal The pages of a reader that were used last, and those that are on their way. */
export class PageCache implements Storage {
  readonly size: number;
  readonly #reader: Reader;
  /** Least recently used first. */
  readonly #pages = new Map<number, Uint8Array>();
  readonly #coming = new Map<number, Promise<Uint8Array>>();

  constructor(reader: Reader) {
    this.size = reader.size;
    this.#reader = reader;
  }

  cursor(): Cursor {
    return new PageCursor(this);
  }

  get(number: number): Uint8Array | undefined {
    const page = this.#pages.get(number);
    if (page && this.#pages.delete(number)) this.#pages.set(number, page);
    return page;
  }

  /** Pages `first..end`, with one read for each stretch of those that nobody has asked for. */
  fetch(first: number, end: number): Promise<Uint8Array[]> {
    const isNew = (number: number) => !this.#pages.has(number) && !this.#coming.has(number);
    const pages = [];
    for (let number = first; number < end; number++) {
      let stop = number;
      while (stop < end && isNew(stop)) stop++;
      if (stop > number) this.#request(number, stop);
      pages.push(this.get(number) ?? this.#coming.get(number)!);
    }
    return Promise.all(pages);
  }

  #request(first: number, end: number): void {
    const reading = this.#read(first * PAGE, Math.min(end * PAGE, this.size) - first * PAGE);
    for (let number = first; number < end; number++) {
      const at = (number - first) * PAGE;
      // A copy, since a view would keep all that was read alive.
      const page = reading.then((bytes) => new Uint8Array(bytes.subarray(at, at + PAGE)));
      const kept = page.then((bytes) => this.#keep(number, bytes));
      this.#coming.set(
        number,
        kept.finally(() => this.#coming.delete(number)),
      );
    }
  }

  #keep(number: number, page: Uint8Array): Uint8Array {
    this.#pages.set(number, page);
    if (this.#pages.size > CACHE_PAGES) {
      // A Map is slow to find its first entry after many deletions, so they come in batches.
      for (const oldest of this.#pages.keys()) {
        if (this.#pages.delete(oldest) && this.#pages.size <= CACHE_PAGES - 256) break;
      }
    }
    return page;
  }

  async #read(offset: number, length: number): Promise<Uint8Array> {
    const bytes = await reading(() => this.#reader.read(offset, length));
    if (ArrayBuffer.isView(bytes) && bytes.length === length) return bytes;
    throw new ApexzError("read", `the source did not give ${length} bytes from offset ${offset}`);
  }
}

/** @internal Turns whatever a source throws into an error of ours. */
export async function reading<T>(read: () => T | Promise<T>): Promise<T> {
  try {
    return await read();
  } catch (cause) {
    if (cause instanceof ApexzError) throw cause;
    const why = cause instanceof Error ? cause.message : String(cause);
    throw new ApexzError("read", `cannot read: ${why}`, { cause });
  }
}

class PageCursor implements Cursor {
  readonly #cache: PageCache;
  /** What the call under way has used. The cache may drop pages, and a repeat must get further. */
  readonly #held = new Map<number, Uint8Array>();
  /** The latest stretches of pages that were loaded front to back. */
  #runs: { first: number; end: number }[] = [];

  constructor(cache: PageCache) {
    this.#cache = cache;
  }

  copy(to: Uint8Array, offset: number): boolean {
    for (let done = 0; done < to.length;) {
      const number = Math.floor((offset + done) / PAGE);
      const page = this.#held.get(number) ?? this.#cache.get(number);
      if (!page) return false;
      this.#held.set(number, page);
      const skip = (offset + done) % PAGE;
      to.set(page.subarray(skip, skip + to.length - done), done);
      done += page.length - skip;
    }
    return true;
  }

  /** A stretch that goes on grows by half each time, so a long read takes few round trips. */
  async load(offset: number, length: number): Promise<void> {
    const first = Math.floor(offset / PAGE);
    const run = this.#runs.find((run) => run.first <= first && first <= run.end + 1);
    const ahead = run ? run.end + Math.min((run.end - run.first) >> 1, MAX_READ_AHEAD) : 0;
    const wanted = Math.max(Math.ceil((offset + length) / PAGE), ahead);
    const end = Math.min(wanted, Math.ceil(this.#cache.size / PAGE));
    const others = this.#runs.filter((other) => other !== run).slice(1 - MAX_RUNS);
    this.#runs = [...others, { first: run?.first ?? first, end }];

    const pages = await this.#cache.fetch(first, end);
    pages.forEach((page, i) => this.#held.set(first + i, page));
  }

  release(): void {
    this.#held.clear();
  }
}
