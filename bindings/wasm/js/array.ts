import type { Values } from "./engine.js";
import { checkText } from "./error.js";
import type { Handle } from "./handle.js";

/** A part of an array. */
export interface Slice {
  shape: number[];
  /** In C order: the last axis varies fastest. Values of 16 bits come as the equal 32-bit ones. */
  values: Float32Array<ArrayBuffer> | Float64Array<ArrayBuffer>;
}

/** The positions that a slice takes along one axis. */
export interface Span {
  start: number;
  step: number;
  /** It is `undefined` if the slice drops the axis, and takes `start` alone. */
  count: number | undefined;
}

export interface SliceOptions {
  /** Stops the read after its present step. The call then rejects with the signal's reason. */
  signal?: AbortSignal;
  /** Is told the share that is done, up to 1, after each step. If it returns a promise, the read waits. */
  onProgress?: (share: number) => unknown;
}

type FloatType = "f16" | "bf16" | "f32" | "f64";

/** An open `.fsz` array, or a field in an `.apz` archive. */
export class FloatArray {
  readonly codec = "float";
  /** The type of the values that a slice gives. */
  readonly type: "f32" | "f64";
  /** The type in the file, which in a field may have 16 bits. */
  readonly storedType: FloatType;
  readonly shape: readonly number[];
  /** Whether reads are checked against checksums. */
  readonly verified: boolean;
  /** The absolute error bound. If the file is `verified`, its encoder checked every value. */
  readonly bound: number;
  /** If the bound is a share of each value's magnitude, that share. `bound` is then infinite. */
  readonly pointwise: number | undefined;
  /** The declared fill value, which returns exactly. */
  readonly fill: number | undefined;
  readonly #handle: Handle;

  /** @internal */
  constructor(handle: Handle, values: Values) {
    const [, type, verified, bound, fill, pointwise, ...shape] = values as [
      string,
      FloatType,
      ...number[],
    ];
    this.#handle = handle;
    this.type = type === "f64" ? "f64" : "f32";
    this.storedType = type;
    this.shape = shape;
    this.verified = verified === 1;
    this.bound = bound;
    this.pointwise = pointwise || undefined;
    this.fill = Number.isNaN(fill) ? undefined : fill;
  }

  /** What `slice` would take along each axis. It reads no values. */
  locate(text: string): Promise<Span[]> {
    return this.#select(text, false);
  }

  /** Reads a part in NumPy's syntax, such as `"10:20,:,5"`, or with no argument everything. */
  async slice(text = "...", { signal, onProgress }: SliceOptions = {}): Promise<Slice> {
    signal?.throwIfAborted();
    const shape = (await this.#select(text, true)).flatMap((span) => span.count ?? []);
    const count = shape.reduce((product, length) => product * length, 1);
    const Type = this.type === "f64" ? Float64Array : Float32Array;
    const [handle, width] = [this.#handle, Type.BYTES_PER_ELEMENT];
    const progress = async (share: number) => {
      await onProgress?.(share);
      signal?.throwIfAborted();
    };
    const bytes = await (handle.isDense
      ? handle.gatherTiles(text, count, width, progress)
      : handle.gather({ name: "values", numbers: [], text }, count, width, progress));
    return { shape, values: new Type(bytes.buffer) };
  }

  /** Frees its memory now rather than when it is collected. Calls that are under way fail. */
  close(): void {
    this.#handle.close();
  }

  async #select(text: string, isRead: boolean): Promise<Span[]> {
    checkText("a slice", text);
    const name = this.#handle.isDense ? "field_select" : "select";
    const values = (await this.#handle.ask(name, [Number(isRead)], text)) as number[];
    return this.shape.map(() => {
      const [start, step, count] = values.splice(0, 3);
      return { start, step, count: count < 0 ? undefined : count };
    });
  }
}
