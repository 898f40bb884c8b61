// One HTTP request, which is tried again after a passing fault and given up when it stalls.

import { ApexzError } from "./error.js";

/** How to fetch from a URL. */
export interface HttpOptions {
  /** Added to every request: `headers`, `credentials`, `signal` and so on. */
  request?: RequestInit;
  /** How often a request is repeated after a passing fault, such as a 503. The default is 3. */
  retries?: number;
  /** The milliseconds that a request may go without a byte, or 0 for ever. The default is 30,000. */
  timeout?: number;
}

/** @internal */
export interface Answer {
  ok: boolean;
  status: number;
  headers: Headers;
  /** Empty unless it is `ok`. */
  body: Uint8Array<ArrayBuffer>;
}

const PASSING_STATUSES = [408, 429, 500, 502, 503, 504];
const FIRST_PAUSE = 250;
const LONGEST_PAUSE = 10_000;

/** @internal Cuts `text` at a URL's query and leaves out its password, since they may be secret. */
export function redact(text: string | URL): string {
  return String(text).replace(/(?<=\/\/)[^/?#]*@|[?#].*/gs, "");
}

/** @internal */
export function unreadable(url: string | URL, why: string, cause?: unknown): ApexzError {
  return new ApexzError("read", `cannot read ${redact(url)}: ${why}`, { cause });
}

/** @internal Fetches `url`, and stops reading its body once that is longer than `limit`. */
export async function download(
  url: string,
  limit: number,
  { request = {}, retries = 3, timeout = 30_000 }: HttpOptions,
): Promise<Answer> {
  for (let tries = 0, pause = 0; ; tries++) {
    const transfer = new Transfer(request.signal);
    try {
      if (tries > 0) {
        const backoff = FIRST_PAUSE * 2 ** (tries - 1) * (0.5 + Math.random());
        await transfer.sleep(Math.min(Math.max(pause, backoff), LONGEST_PAUSE));
      }
      const answer = await transfer.fetch(url, request, limit, timeout);
      if (tries === retries || !PASSING_STATUSES.includes(answer.status)) return answer;
      pause = 1000 * Number(answer.headers.get("Retry-After")) || 0;
    } catch (error) {
      if (tries < retries && !request.signal?.aborted) continue;
      const cause: unknown = transfer.signal.reason ?? error;
      throw unreadable(url, redact(cause instanceof Error ? cause.message : String(cause)), cause);
    } finally {
      transfer.end();
    }
  }
}

/** One try at a request. */
class Transfer extends AbortController {
  /** Oldest first. */
  static readonly #active = new Set<Transfer>();

  readonly #callersSignal: RequestInit["signal"];
  #lastProgress = 0;
  #timer: ReturnType<typeof setTimeout> | undefined;

  constructor(callersSignal: RequestInit["signal"]) {
    super();
    this.#callersSignal = callersSignal;
    Transfer.#active.add(this);
    // Adding the same listener again does nothing, so a long-lived signal gathers only one.
    callersSignal?.addEventListener("abort", Transfer.#passOnAborts);
    if (callersSignal?.aborted) this.abort(callersSignal.reason);
  }

  static #passOnAborts(): void {
    for (const transfer of Transfer.#active) {
      if (transfer.#callersSignal?.aborted) transfer.abort(transfer.#callersSignal.reason);
    }
  }

  sleep(milliseconds: number): Promise<unknown> {
    this.signal.throwIfAborted();
    return new Promise((resolve, reject) => {
      this.#timer = setTimeout(resolve, milliseconds);
      this.signal.addEventListener("abort", reject);
    });
  }

  async fetch(url: string, request: RequestInit, limit: number, timeout: number): Promise<Answer> {
    this.#lastProgress = performance.now();
    if (timeout > 0) this.#watch(timeout);
    const { ok, status, headers, body } = await fetch(url, { ...request, signal: this.signal });
    this.#noteProgress();
    const [reader, chunks] = [ok ? body?.getReader() : undefined, [] as BlobPart[]];
    for (let length = 0; reader && length <= limit;) {
      const { value } = await reader.read();
      if (!value) break;
      chunks.push(value);
      length += value.length;
      this.#noteProgress();
    }
    return { ok, status, headers, body: new Uint8Array(await new Blob(chunks).arrayBuffer()) };
  }

  /** Also drops what is left of the body. */
  end(): void {
    clearTimeout(this.#timer);
    Transfer.#active.delete(this);
    this.abort();
  }

  /** A browser queues requests for its few connections, so this counts for later ones too. */
  #noteProgress(): void {
    const now = performance.now();
    let isBehind = false;
    for (const transfer of Transfer.#active) {
      isBehind ||= transfer === this;
      if (isBehind) transfer.#lastProgress = now;
    }
  }

  #watch(timeout: number): void {
    const left = this.#lastProgress + timeout - performance.now();
    if (left <= 0) this.abort(new Error(`the server sent nothing for ${timeout} ms`));
    else this.#timer = setTimeout(() => this.#watch(timeout), Math.min(left, 2 ** 31 - 1));
  }
}
