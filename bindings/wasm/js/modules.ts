// Finds and compiles the WebAssembly modules. Bundlers find each by the very form of its `new URL`.

import { download, unreadable } from "./download.js";
import { reading } from "./storage.js";

/** The bit of the kind `field` in a set of kinds. */
export const FIELD = 1 << 5;

/** The modules that `./build` splits off `apz.wasm`, each with the bits of the kinds that it decodes. */
export const KINDS: [bits: number, url: () => URL][] = [
  [1 << 2, () => new URL("./apz-reads.wasm", import.meta.url)],
  [(1 << 3) | (1 << 4), () => new URL("./apz-bases.wasm", import.meta.url)],
  [FIELD, () => new URL("./apz-field.wasm", import.meta.url)],
  [1 << 6, () => new URL("./apz-planes.wasm", import.meta.url)],
];

/** The module for `.apz`, or that for `.aet` and `.fsz`. */
export function containerUrl(isDense: boolean): URL {
  return isDense
    ? new URL("./apz.wasm", import.meta.url)
    : new URL("./apexz.wasm", import.meta.url);
}

export function compile(url: URL): Promise<WebAssembly.Module> {
  return reading(async () => {
    if (url.protocol === "file:") {
      return WebAssembly.compile(await process.getBuiltinModule("node:fs/promises").readFile(url));
    }
    const { ok, status, body } = await download(url.href, Infinity, {});
    if (String.fromCharCode(...body.subarray(0, 4)) === "\0asm") return WebAssembly.compile(body);
    // A development server answers for a missing file with its front page.
    const why = ok ? "it is not WebAssembly" : `HTTP ${status}`;
    const advice = `Serve the module there or, in Vite, add "apexz" to optimizeDeps.exclude`;
    throw unreadable(url, `${why}. ${advice}`);
  });
}
