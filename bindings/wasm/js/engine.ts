// The WebAssembly modules, and the calls into them that `src/lib.rs` describes.

import { download, unreadable } from "./download.js";
import { ApexzError, type ErrorCode } from "./error.js";
import { type Cursor, reading } from "./storage.js";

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
  missing?: [offset: number, length: number];
}

/** By the module's status, from 1. */
const CODES: ErrorCode[] = ["damaged", "invalid", "memory"];
const encoder = new TextEncoder();
const decoder = new TextDecoder("utf-8", { ignoreBOM: true });

async function compile(isDense: boolean): Promise<WebAssembly.Module> {
  // Bundlers find a module by this very form.
  const url = isDense
    ? new URL("./apz.wasm", import.meta.url)
    : new URL("./apexz.wasm", import.meta.url);
  if (url.protocol === "file:") {
    return WebAssembly.compile(await process.getBuiltinModule("node:fs/promises").readFile(url));
  }
  const { ok, status, body } = await download(url.href, Infinity, {});
  if (decoder.decode(body.subarray(0, 4)) === "\0asm") return WebAssembly.compile(body);
  // A development server answers for a missing file with its front page.
  const why = ok ? "it is not WebAssembly" : `HTTP ${status}`;
  const advice = `Serve the module there or, in Vite, add "apexz" to optimizeDeps.exclude`;
  throw unreadable(url, `${why}. ${advice}`);
}

/** An instance of a module: that for `.apz`, or that for `.aet` and `.fsz`. Open files share it. */
export class Engine {
  static #shared = new Map<boolean, Promise<Engine>>();

  readonly isDense: boolean;
  #exports!: WebAssembly.Exports;
  #attempt: Attempt | undefined;
  /** A trap leaves the module's memory in an unknown state. */
  #trap: ApexzError | undefined;

  private constructor(isDense: boolean) {
    this.isDense = isDense;
  }

  static shared(isDense: boolean): Promise<Engine> {
    const engine =
      Engine.#shared.get(isDense) ??
      reading(() => new Engine(isDense).#start()).catch((error: unknown) => {
        Engine.#shared.delete(isDense);
        throw error;
      });
    Engine.#shared.set(isDense, engine);
    return engine;
  }

  async #start(): Promise<Engine> {
    const module = await compile(this.isDense);
    this.#exports = (await WebAssembly.instantiate(module, { host: this.#imports() })).exports;
    return this;
  }

  #imports(): WebAssembly.ModuleImports {
    // Pointers arrive as signed numbers, and growing the memory replaces its buffer.
    const view = (at: number, length: number) =>
      new Uint8Array((this.#exports.memory as WebAssembly.Memory).buffer, at >>> 0, length >>> 0);
    const now = () => this.#attempt!;
    return {
      read_file(to: number, length: number, offset: number): boolean {
        const isAtHand = now().cursor.copy(view(to, length), offset);
        if (!isAtHand) now().missing ??= [offset, length >>> 0];
        return isAtHand;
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
      const attempt: Attempt = { cursor, text, out: call.out, values: [], written: 0 };
      const status = this.#enter(call.name, call.numbers, attempt);
      const { values, written, missing } = attempt;
      if (missing) {
        await cursor.load(...missing);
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
