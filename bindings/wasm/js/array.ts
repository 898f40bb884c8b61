import type { Values } from "./engine.js";
import { checkText } from "./error.js";
import type { Handle } from "./handle.js";

/** A part of an array. */
export interface Slice {
  shape: number[];
  /** In C order: the last axis varies fastest. */
  values: Float32Array<ArrayBuffer> | Float64Array<ArrayBuffer>;
}

/** An open `.fsz` array. */
export class FloatArray {
  readonly codec = "float";
  readonly type: "f32" | "f64";
  readonly shape: readonly number[];
  /** Whether reads are checked against checksums. */
  readonly verified: boolean;
  /** The absolute error bound. If the file is `verified`, its encoder checked every value. */
  readonly bound: number;
  /** The declared fill value, which returns exactly. */
  readonly fill: number | undefined;
  readonly #handle: Handle;

  /** @internal */
  constructor(handle: Handle, values: Values) {
    const [, type, verified, bound, fill, ...shape] = values as [
      string,
      "f32" | "f64",
      ...number[],
    ];
    this.#handle = handle;
    this.type = type;
    this.shape = shape;
    this.verified = verified === 1;
    this.bound = bound;
    this.fill = Number.isNaN(fill) ? undefined : fill;
  }

  /** Reads a part in NumPy's syntax, such as `"10:20,:,5"`, or with no argument everything. */
  async slice(text = "..."): Promise<Slice> {
    checkText("a slice", text);
    const shape = (await this.#handle.ask("select", [], text)) as number[];
    const count = shape.reduce((product, length) => product * length, 1);
    const Type = this.type === "f32" ? Float32Array : Float64Array;
    const call = { name: "values", numbers: [], text };
    const bytes = await this.#handle.gather(call, count, Type.BYTES_PER_ELEMENT);
    return { shape, values: new Type(bytes.buffer) };
  }

  /** Frees its memory now rather than when it is collected. Calls that are under way fail. */
  close(): void {
    this.#handle.close();
  }
}
