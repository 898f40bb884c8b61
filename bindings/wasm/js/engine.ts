// The calls into the WebAssembly modules, which `src/lib.rs` describes.

import { ApexzError, type ErrorCode } from "./error.js";
import { KINDS, compile, containerUrl } from "./modules.js";
import { type Cursor, PAGE } from "./storage.js";

/** The numbers and strings that a call replies with. */
export type Values = (number | string)[];

export interface Call {
  name: string;
  numbers: number[];
  text?: string;
  /** Where the bytes that it replies with go. */
  out?: Uint8Array;
}

export interface Outcome {
  values: Values;
  /** The bytes written to `out`. */
  written: number;
  /** Whether it had to wait for the file. */
  hasWaited: boolean;
}

/** One try at a call. */
interface Attempt {
  cursor: Cursor;
  text: Uint8Array;
  out: Uint8Array | undefined;
  values: Values;
  written: number;
  /** The stretches of the file that it asked for in vain. */
  missing: [start: number, end: number][];
}

/** By the module's status, from 1. */
const CODES: ErrorCode[] = ["damaged", "invalid", "memory"];
const encoder = new TextEncoder();
const decoder = new TextDecoder("utf-8", { ignoreBOM: true });

function unloaded(): never {
  throw new Error("a decoder was called before it was loaded");
}

/** An instance of a module: that for `.apz`, or that for `.aet` and `.fsz`. Open files share it. */
export class Engine {
  static #shared = new Map<boolean, Promise<Engine>>();

  readonly isDense: boolean;
  #exports!: WebAssembly.Exports;
  #attempt: Attempt | undefined;
  readonly #kinds = new Map<number, Promise<unknown>>();
  /** A trap leaves the module's memory in an unknown state. */
  #trap: ApexzError | undefined;

  private constructor(isDense: boolean) {
    this.isDense = isDense;
  }

  static shared(isDense: boolean): Promise<Engine> {
    const engine =
      Engine.#shared.get(isDense) ??
      new Engine(isDense).#start().catch((error: unknown) => {
        Engine.#shared.delete(isDense);
        throw error;
      });
    Engine.#shared.set(isDense, engine);
    return engine;
  }

  async #start(): Promise<Engine> {
    const module = await compile(containerUrl(this.isDense));
    // These stand in the table until the module of their kind takes their place.
    const placeholder = new Proxy({}, { get: () => unloaded });
    const imports = { host: this.#imports(), placeholder };
    this.#exports = (await WebAssembly.instantiate(module, imports)).exports;
    return this;
  }

  /** Adds the decoders for these kinds of `.apz` block, given as bits, unless they are there. */
  async load(kinds: number): Promise<void> {
    const loads = KINDS.filter(([bits]) => kinds & bits).map(([bits, url]) => {
      const load =
        this.#kinds.get(bits) ??
        compile(url())
          .then((module) => WebAssembly.instantiate(module, { primary: this.#exports }))
          .catch((error: unknown) => {
            this.#kinds.delete(bits);
            throw error;
          });
      this.#kinds.set(bits, load);
      return load;
    });
    await Promise.all(loads);
  }

  #imports(): WebAssembly.ModuleImports {
    // Pointers arrive as signed numbers, and growing the memory replaces its buffer.
    const view = (at: number, length: number) =>
      new Uint8Array((this.#exports.memory as WebAssembly.Memory).buffer, at >>> 0, length >>> 0);
    const now = () => this.#attempt!;
    return {
      read_file(to: number, length: number, offset: number): boolean {
        const { cursor, missing } = now();
        if (cursor.copy(view(to, length), offset)) return true;
        const [last, end] = [missing.at(-1), offset + (length >>> 0)];
        // What lies close together is fetched together.
        if (last && last[0] <= offset && offset <= last[1] + PAGE) last[1] = Math.max(last[1], end);
        else missing.push([offset, end]);
        return false;
      },
      text_len: () => now().text.length,
      read_text: (to: number) => view(to, now().text.length).set(now().text),
      reply_number: (number: number) => now().values.push(number),
      reply_text: (at: number, length: number) =>
        now().values.push(decoder.decode(view(at, length))),
      reply_bytes(at: number, length: number): void {
        now().out!.set(view(at, length), now().written);
        now().written += length;
      },
    };
  }

  /** Calls the module until it has had all the bytes that it needs. `check` precedes each try. */
  async run(cursor: Cursor, call: Call, check?: () => void): Promise<Outcome> {
    const text = encoder.encode(call.text);
    for (let hasWaited = false; ; hasWaited = true) {
      check?.();
      const attempt: Attempt = { cursor, text, out: call.out, values: [], written: 0, missing: [] };
      const status = this.#enter(call.name, call.numbers, attempt);
      const { values, written, missing } = attempt;
      if (missing.length > 0) {
        await Promise.all(missing.map(([start, end]) => cursor.load(start, end - start)));
        continue;
      }
      cursor.release();
      if (status === 0) return { values, written, hasWaited };
      const [message, rule] = values.slice(-2) as string[];
      throw new ApexzError(CODES[status - 1], message, { rule: rule || undefined });
    }
  }

  free(name: string, pointer: number): void {
    if (!this.#trap) this.#enter(name, [pointer]);
  }

  #enter(name: string, numbers: number[], attempt?: Attempt): number {
    if (this.#trap) throw this.#trap;
    this.#attempt = attempt;
    try {
      return (this.#exports[name] as (...numbers: number[]) => number)(...numbers);
    } catch (cause) {
      Engine.#shared.delete(this.isDense);
      const message = "the decoder stopped, most likely out of memory: open the file again";
      throw (this.#trap = new ApexzError("memory", message, { cause }));
    } finally {
      this.#attempt = undefined;
    }
  }
}
