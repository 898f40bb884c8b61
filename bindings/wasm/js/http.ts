// Files on a web server, read by Range requests.

import { type Answer, type HttpOptions, download, redact, unreadable } from "./download.js";
import { ApexzError, checkCount } from "./error.js";
import { PAGE, type Reader } from "./storage.js";

const NO_SIZE =
  "the server does not tell its size. It must send Content-Range and, to another origin, " +
  "Access-Control-Expose-Headers: Content-Range";

/** Asks for the first page, which tells the size too. */
export async function openUrl(source: string | URL, options: HttpOptions = {}): Promise<Reader> {
  checkCount("retries", options.retries ?? 0);
  checkCount("timeout", options.timeout ?? 0);
  const file = new RemoteFile(absolute(source), options);
  const first = await file.get(0, PAGE);
  const isWhole = first.status !== 206 || (first.body.length < PAGE && !totalOf(first));
  const size = isWhole ? first.body.length : totalOf(first) || (await file.findSize());

  return {
    size,
    async read(offset, length) {
      if (offset + length <= first.body.length) return first.body.subarray(offset, offset + length);
      const answer = await file.get(offset, length);
      const isResized = answer.status === 416 || (totalOf(answer) || size) !== size;
      if (isResized || answer.headers.get("ETag") !== first.headers.get("ETag")) {
        throw unreadable(source, "it has changed since it was opened");
      }
      return answer.body;
    },
  };
}

function absolute(source: string | URL): string {
  if (!globalThis.location && !/^https?:/i.test(String(source))) {
    const why = "is not an HTTP URL: for a path, use fs.openAsBlob";
    throw new ApexzError("invalid", `${redact(source)} ${why}`);
  }
  try {
    return new Request(source).url;
  } catch {
    // The error quotes the whole URL, so it is not kept as the cause.
    throw unreadable(source, "the URL is malformed, or holds a user name or password");
  }
}

class RemoteFile {
  readonly #url: string;
  readonly #options: HttpOptions;

  constructor(url: string, options: HttpOptions) {
    this.#url = url;
    this.#options = options;
  }

  /** The bytes of a range that the file has. If it has none, the status is 416. */
  async get(offset: number, length: number): Promise<Answer> {
    const answer = await this.#ask("GET", `${offset}-${offset + length - 1}`, length);
    const { ok, status, headers, body } = answer;
    if (status === 416) return answer;
    if (!ok) throw unreadable(this.#url, `HTTP ${status}`);
    // A server may answer a range that covers the whole file with 200.
    const isPlaced =
      status === 206
        ? (headers.get("Content-Range")?.startsWith(`bytes ${offset}-`) ?? true)
        : offset === 0;
    if (isPlaced && body.length <= length) return answer;
    throw unreadable(this.#url, "the server does not honour Range");
  }

  /**
   * The size, for when Content-Range is hidden across origins. Content-Length never is.
   *
   * A presigned URL refuses HEAD, and some hosts answer it with the length of a gzipped copy. Then
   * the file is asked for, and dropped after its headers. A size counts only if the file ends there.
   */
  async findSize(): Promise<number> {
    for (const method of ["HEAD", "GET"]) {
      // With a Range, `fetch` also asks the server not to compress.
      const asking = this.#ask(method, "0-", 0);
      const answer = await (method === "HEAD" ? asking.catch(() => undefined) : asking);
      const size = Number(answer?.ok && answer.headers.get("Content-Length"));
      if (isSize(size) && (await this.get(size - 1, 2)).body.length === 1) return size;
    }
    throw unreadable(this.#url, NO_SIZE);
  }

  #ask(method: string, range: string, limit: number): Promise<Answer> {
    const { request, timeout } = this.#options;
    const retries = method === "HEAD" ? 0 : this.#options.retries;
    const headers = new Headers(request?.headers);
    headers.set("Range", `bytes=${range}`);
    // Chromium's cache lets one request for a URL through at a time, and adds its own If-Range.
    const uncached: RequestInit = { cache: "no-store", ...request, method, headers };
    return download(this.#url, limit, { request: uncached, retries, timeout });
  }
}

function isSize(number: number): boolean {
  return Number.isSafeInteger(number) && number > 0;
}

/** The file's size by Content-Range, or 0. */
function totalOf(answer: Answer): number {
  const total = Number(answer.headers.get("Content-Range")?.split("/")[1]);
  return isSize(total) ? total : 0;
}
