// What only a browser shows: headers that CORS hides, its cache, and its queue of requests.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { gzipSync } from "node:zlib";
import { newPage } from "./chromium.js";
import { apexz, bases, fasta, listen, root, safetensors, send, serve } from "./common.js";

/** @import { RequestListener } from "node:http" */

const original = bases(4_000_000);
const archive = apexz("compress", original, "--profile=fast", "--block-size=4096");
const dist = (/** @type {string} */ name) => readFileSync(join(root, "bindings/wasm/dist", name));
const site = await serve({
  "index.html": Buffer.from("<!doctype html>"),
  "index.js": dist("index.js"),
  "apexz.wasm": dist("apexz.wasm"),
});
const page = await newPage();
await page.goto(`${site.url}/index.html`);

/** Has the page make `count` reads at once from another origin, and checks them.
 * @param {RequestListener} host */
async function read(host, { count = 1, timeout = 30_000 } = {}) {
  const offsets = Array.from({ length: count }, (_, i) => 1e6 + 50_000 * i);
  const url = `${await listen(host)}/archive?signature=SECRET`;
  const texts = await page.evaluate(
    async ({ library, url, offsets, timeout }) => {
      const file = await (await import(library)).openArchive(url, { retries: 0, timeout });
      return Promise.all(
        offsets.map(async (offset) => new TextDecoder().decode(await file.read(offset, 9))),
      );
    },
    { library: "/index.js", url, offsets, timeout },
  );
  assert.deepEqual(
    texts,
    offsets.map((offset) => original.slice(offset, offset + 9)),
  );
}

const gzipped = gzipSync(archive);
const CORS = { "Access-Control-Allow-Origin": "*" };

/** @type {Record<string, RequestListener>} */
const ANSWERS_TO_HEAD = {
  "gzips it": (_, response) =>
    response
      .writeHead(200, { ...CORS, "Content-Encoding": "gzip", "Content-Length": gzipped.length })
      .end(),
  "overstates it": (_, response) =>
    response.writeHead(200, { ...CORS, "Content-Length": 1e9 }).end(),
  "refuses it": (_, response) => response.writeHead(403, CORS).end(),
  "refuses it without CORS": (_, response) => response.writeHead(403).end(),
};
for (const [what, head] of Object.entries(ANSWERS_TO_HEAD)) {
  test(`the size is found when the host hides Content-Range, gets a HEAD and ${what}`, () =>
    read((request, response) =>
      request.method === "HEAD" ? head(request, response) : send(request, response, archive),
    ));
}

test("when nothing tells the size, the error names the header to expose", async () => {
  const reading = read((request, response) => {
    if (request.headers.range === "bytes=0-") request.headers.range = "bytes=0-99999";
    send(request, response, archive);
  });
  await assert.rejects(reading, /\/archive: .*Access-Control-Expose-Headers: Content-Range/);
});

/** Whether a request is for a read's own block, rather than for the tables or the trailer.
 * @param {string | undefined} range */
function isForBlock(range) {
  const start = Number(range?.match(/\d+/));
  return start > archive.length / 8 && start < archive.length - (128 << 10);
}

test("reads of a cacheable file run side by side, and are not made conditional", async () => {
  /** @type {(() => unknown)[]} */
  const held = [];
  let isConditional = false;
  /** @type {RequestListener} */
  const host = (request, response) => {
    isConditional ||= "if-range" in request.headers;
    response.setHeader("ETag", '"1"').setHeader("Cache-Control", "max-age=3600");
    const answer = () => send(request, response, archive);
    if (!isForBlock(request.headers.range) || held.length === 4) answer();
    else if (held.push(answer) === 4) held.forEach((release) => release());
  };
  await read(host, { count: 4 });
  assert.deepEqual([held.length, isConditional], [4, false]);
});

test("waiting for a free connection is no stall", async () => {
  /** @type {RequestListener} */
  const slow = (request, response) => {
    setTimeout(send, isForBlock(request.headers.range) ? 500 : 0, request, response, archive);
  };
  // Six connections take five seconds for these.
  await read(slow, { count: 56, timeout: 3000 });
});

test("a page downloads only the modules that its file needs", async () => {
  const [letters, dense] = [original.slice(0, 100).toUpperCase(), "--profile=dense"];
  const reads = `@r\n${letters}\n+\n${"F".repeat(100)}\n`.repeat(500);
  const tensor = safetensors({ t: { type: "F32", shape: [1000], values: new Uint8Array(4000) } });
  /** @type {[name: string, input: string | Uint8Array, flags: string[], modules: string[]][]} */
  const cases = [
    ["text.aet", "some text", [], ["apexz.wasm"]],
    ["text.apz", "some text", [dense], ["apz.wasm"]],
    [
      "genome.apz",
      fasta({ one: original.slice(0, 50_000) }),
      [dense],
      ["apz.wasm", "apz-bases.wasm"],
    ],
    ["reads.apz", reads, [dense], ["apz.wasm", "apz-reads.wasm"]],
    ["tensor.apz", tensor, [dense], ["apz.wasm", "apz-planes.wasm"]],
    ["field.apz", new Uint8Array(4000), [dense, "--abs=1"], ["apz.wasm", "apz-field.wasm"]],
  ];
  for (const [name, input, flags, modules] of cases) {
    const { url, sent } = await serve({
      ...Object.fromEntries(["index.js", ...modules].map((file) => [file, dist(file)])),
      [name]: apexz("compress", input, ...flags),
    });
    const length = await page.evaluate(
      async ([library, file]) => {
        return (await (await (await import(library)).openArchive(file)).decompress()).length;
      },
      [`${url}/index.js`, `${url}/${name}`],
    );
    assert.deepEqual([length, sent.missing], [input.length, 0], name);
  }
});

test("a decoder that failed to download is asked for again", async () => {
  /** @type {Record<string, Uint8Array>} */
  const files = { "index.js": dist("index.js"), "apz.wasm": dist("apz.wasm") };
  files["field.apz"] = apexz("compress", new Uint8Array(40), "--profile=dense", "--abs=1");
  const { url } = await serve(files);
  const read = () =>
    page.evaluate(async (url) => {
      const array = await (await import(`${url}/index.js`)).openArray(`${url}/field.apz`);
      return (await array.slice()).shape;
    }, url);
  await assert.rejects(read(), /apz-field\.wasm/);
  files["apz-field.wasm"] = dist("apz-field.wasm");
  assert.deepEqual(await read(), [10]);
});

test("a module that a bundler left behind is named, with the remedy", async () => {
  const spa = await listen((request, response) => {
    if (request.url !== "/index.js") send(request, response, Buffer.from("<!doctype html>"));
    else send(request, response.setHeader("Content-Type", "text/javascript"), dist("index.js"));
  });
  await assert.rejects(
    page.evaluate(async (url) => (await import(url)).open(new Blob()), `${spa}/index.js`),
    /apexz\.wasm: it is not WebAssembly.*optimizeDeps\.exclude/,
  );
});
