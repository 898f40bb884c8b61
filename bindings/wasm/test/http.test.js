// What is fetched from a server, and what happens when it misbehaves.

import assert from "node:assert/strict";
import { test } from "node:test";
import { inspect } from "node:util";
import { open, openArchive, openArray } from "apexz";
import { apexz, bases, fasta, listen, random, send, serve } from "./common.js";

/** @import { ServerResponse } from "node:http" */

const chr1 = bases(12_000_000);
const next = random(3);
const field = Float32Array.from({ length: 40 * 200 * 200 }, (_, i) => Math.sin(i / 99) + next());
const files = {
  genome: apexz("compress", fasta({ chr1 })),
  field: apexz(
    "compress",
    new Uint8Array(field.buffer),
    "--type=f32",
    "--dims=40x200x200",
    "--abs=0.001",
  ),
  empty: new Uint8Array(),
};
const { url, sent } = await serve(files);

/** What the server sends while `read` runs. @param {() => Promise<unknown>} read */
async function traffic(read) {
  Object.assign(sent, { requests: 0, bytes: 0 });
  await read();
  return { ...sent };
}

test("a region fetches a few chunks, once", async (t) => {
  const opening = traffic(() => openArchive(`${url}/genome`));
  assert((await opening).requests <= 2 && sent.bytes <= 72 << 10);

  const sequences = await (await openArchive(`${url}/genome`)).sequences();
  const read = async () =>
    assert.equal(
      (await sequences.region("chr1:5000001-5001000")).bases,
      chr1.slice(5e6, 5e6 + 1000),
    );
  const first = await traffic(() => Promise.all([read(), read(), read()]));
  t.diagnostic(JSON.stringify(first));
  assert(first.requests <= 8 && first.bytes <= 64 << 10);
  assert.equal((await traffic(read)).requests, 0);
});

test("a long read takes few requests, and fetches nothing twice", async (t) => {
  const sequences = await (await openArchive(`${url}/genome`)).sequences();
  const all = await traffic(async () => assert((await sequences.region("chr1")).bases === chr1));
  t.diagnostic(JSON.stringify(all));
  assert(all.requests <= 45 && all.bytes <= files.genome.length);
});

test("a slice fetches its own groups", async (t) => {
  const array = await openArray(new URL("field", url));
  const level = await traffic(async () => {
    const { shape, values } = await array.slice("20");
    assert.deepEqual(shape, [200, 200]);
    assert(values.every((value, i) => Math.abs(value - field[20 * 200 * 200 + i]) <= 0.001));
  });
  t.diagnostic(JSON.stringify(level));
  assert(level.bytes <= files.field.length / 12);
});

test("a server that cannot serve the file is named as the cause", async () => {
  const plain = await listen((_, response) => response.end(files.genome));
  await assert.rejects(open(plain), { code: "read", message: /does not honour Range/ });
  await assert.rejects(open(`${url}/absent`), { code: "read", message: /HTTP 404/ });
  await assert.rejects(open(`${url}/empty`), { code: "damaged", rule: "H1" });

  const replaced = { genome: files.genome };
  const archive = await openArchive(`${(await serve(replaced)).url}/genome`);
  replaced.genome = Buffer.concat([files.genome, files.genome]);
  await assert.rejects(archive.read(6e6, 10), { code: "read", message: /has changed/ });
});

test("a small file may come whole, and requests carry the caller's headers", async () => {
  const small = apexz("compress", "hello");
  const guarded = await listen((request, response) => {
    response.statusCode = request.headers["x-reader"] === "test" ? 200 : 403;
    response.end(small);
  });
  await assert.rejects(open(guarded), { code: "read", message: /HTTP 403/ });
  assert.equal(
    (await openArchive(guarded, { request: { headers: { "X-Reader": "test" } } })).size,
    5,
  );
});

test("a read that failed can be tried again", async () => {
  /** @type {(bytes: Uint8Array) => Uint8Array} */
  let spoil = (bytes) => bytes;
  const archive = await openArchive({
    size: files.genome.length,
    read: (offset, length) => spoil(files.genome.subarray(offset, offset + length)),
  });
  spoil = () => assert.fail("offline");
  await assert.rejects(archive.read(6e6, 10), { code: "read", message: /offline/ });
  spoil = (bytes) => bytes.subarray(1);
  await assert.rejects(archive.read(6e6, 10), { code: "read", message: /did not give/ });
  spoil = (bytes) => bytes;
  assert.deepEqual(
    await archive.read(6e6, 10),
    await (await openArchive(files.genome)).read(6e6, 10),
  );
});

/** A server of the genome that first commits each of `faults` once.
 * @param {((response: ServerResponse) => unknown)[]} faults */
function faulty(faults) {
  return listen((request, response) => {
    const fault = faults.shift();
    return fault ? fault(response) : send(request, response, files.genome);
  });
}

/** @type {Record<string, (response: ServerResponse) => unknown>} */
const FAULTS = {
  "HTTP 503": (response) => response.writeHead(503).end(),
  "HTTP 429": (response) => response.writeHead(429, { "Retry-After": 1 }).end(),
  "fetch failed": (response) => response.destroy(),
  terminated: (response) =>
    response.writeHead(206, { "Content-Length": 99 }).write("A", () => response.destroy()),
  "nothing for 2000 ms": () => {},
  "sent nothing": (response) => response.writeHead(206, { "Content-Length": 99 }).write("A"),
};

test("a passing fault is outlasted, and a lasting one is named", async () => {
  const expected = await (await openArchive(files.genome)).read(6e6, 10);
  const checks = Object.entries(FAULTS).map(async ([message, fault]) => {
    const faults = [fault];
    const archive = await openArchive(await faulty(faults), { retries: 1, timeout: 2000 });
    faults.push(fault, fault, fault);
    await assert.rejects(archive.read(6e6, 10), { code: "read", message: new RegExp(message) });
    assert.equal(faults.length, 1, message);
    assert.deepEqual(await archive.read(6e6, 10), expected);
  });
  await Promise.all(checks);
});

test("a request is repeated three times, and a refusal never", async () => {
  for (const [status, requests] of [
    [502, 4],
    [403, 1],
  ]) {
    const faults = Array(9).fill((/** @type {ServerResponse} */ to) => to.writeHead(status).end());
    await assert.rejects(open(await faulty(faults)), { message: new RegExp(`HTTP ${status}`) });
    assert.equal(9 - faults.length, requests);
  }
  await assert.rejects(open(url, { retries: -1 }), { code: "invalid" });
  await assert.rejects(open(url, { timeout: NaN }), { code: "invalid" });
});

test("the caller's signal ends a request, and the pause before the next", async () => {
  for (const fault of [FAULTS["sent nothing"], FAULTS["HTTP 429"]]) {
    const [controller, cause] = [new AbortController(), new Error("no longer wanted")];
    const source = await faulty([
      (response) => {
        fault(response);
        setTimeout(() => controller.abort(cause), 100);
      },
    ]);
    const options = { request: { signal: controller.signal }, timeout: 0 };
    await assert.rejects(open(source, options), { code: "read", cause });
    await assert.rejects(open(source, options), { code: "read", cause });
  }
});

test("a body that never ends is not read for ever", async () => {
  const endless = await listen((_, response) => {
    const more = () => response.write(files.genome);
    response.writeHead(206).on("drain", more);
    more();
  });
  await assert.rejects(open(endless), { code: "read", message: /does not honour Range/ });
});

test("no error shows a URL's query or password", async () => {
  const sources = [
    `${url}/absent?signature=SECRET`,
    `${await faulty([FAULTS["fetch failed"]])}/?signature=SECRET#SECRET`,
    `${url.replace("//", "//user:SECRET@")}/genome`,
    "http://[/genome?signature=SECRET",
    "s3://bucket/genome?signature=SECRET",
  ];
  for (const source of sources) {
    await assert.rejects(open(source, { retries: 0 }), (error) => {
      assert.match(inspect(error), /ApexzError/);
      assert.doesNotMatch(inspect(error), /SECRET/);
      return true;
    });
  }
});
