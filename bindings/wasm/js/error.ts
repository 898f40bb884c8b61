/**
 * What went wrong:
 * - `damaged`: the file is damaged, cut short or of another format.
 * - `invalid`: an argument cannot be used, such as an unknown name or a range past the end.
 * - `memory`: the job needs more memory than there is, or than `memoryLimit` allows.
 * - `read`: the source did not deliver its bytes.
 */
export type ErrorCode = "damaged" | "invalid" | "memory" | "read";

/** The error that every call rejects with. */
export class ApexzError extends Error {
  override readonly name = "ApexzError";
  readonly code: ErrorCode;
  /** The format's name for the rule that a damaged file breaks, such as `"H6"`. */
  readonly rule: string | undefined;

  constructor(code: ErrorCode, message: string, details: { rule?: string; cause?: unknown } = {}) {
    super(message, details);
    this.code = code;
    this.rule = details.rule;
  }
}

/** @internal */
export function checkCount(name: string, value: number): void {
  if (!Number.isSafeInteger(value) || value < 0) {
    throw new ApexzError("invalid", `${name} must be a whole number from 0, not ${String(value)}`);
  }
}

/** @internal */
export function checkText(name: string, value: string): void {
  if (typeof value !== "string") throw new ApexzError("invalid", `${name} must be a string`);
}

/** @internal */
export function allocate(length: number): Uint8Array<ArrayBuffer> {
  try {
    return new Uint8Array(length);
  } catch (cause) {
    throw new ApexzError("memory", `a result of ${length} bytes is too large`, { cause });
  }
}
