// Files on a web server, read by Range requests.

import { ApexzError } from "./error.js";
import { PAGE, type Reader } from "./storage.js";

/** Asks for the first page, which tells the size too. `request` is added to every request. */
export async function openUrl(url: string | URL, request: RequestInit = {}): Promise<Reader> {
  const refuse = (why: string) => new ApexzError("read", `cannot read ${url}: ${why}`);

  async function get(offset: number, length: number): Promise<Response> {
    const headers = new Headers(request.headers);
    headers.set("Range", `bytes=${offset}-${offset + length - 1}`);
    const response = await fetch(url, { ...request, headers });
    const range = response.headers.get("Content-Range");
    // A server may answer a range that covers the whole file with 200.
    const isWhole = response.status === 200 && offset === 0 && lengthOf(response) <= length;
    if (isWhole || (response.status === 206 && (range?.startsWith(`bytes ${offset}-`) ?? true))) {
      return response;
    }
    await response.body?.cancel();
    if (response.status === 416 && offset === 0) return new Response();
    throw refuse(response.ok ? "the server does not honour Range" : `HTTP ${response.status}`);
  }

  const first = await get(0, PAGE);
  const head = new Uint8Array(await first.arrayBuffer());
  let size = first.status === 200 ? head.length : totalOf(first);
  // Across origins Content-Range is hidden unless the server exposes it, and Content-Length is not.
  if (Number.isNaN(size)) {
    const response = await fetch(url, { ...request, method: "HEAD" });
    if (response.ok) size = lengthOf(response);
  }
  if (!Number.isSafeInteger(size)) throw refuse("the server does not tell its size");

  return {
    size,
    async read(offset, length) {
      if (offset + length <= head.length) return head.subarray(offset, offset + length);
      const response = await get(offset, length);
      const bytes = new Uint8Array(await response.arrayBuffer());
      const isResized = (totalOf(response) || size) !== size;
      if (isResized || response.headers.get("ETag") !== first.headers.get("ETag")) {
        throw refuse("it has changed since it was opened");
      }
      return bytes;
    },
  };
}

function lengthOf(response: Response): number {
  return Number(response.headers.get("Content-Length") ?? NaN);
}

function totalOf(response: Response): number {
  return Number(response.headers.get("Content-Range")?.split("/")[1]);
}
