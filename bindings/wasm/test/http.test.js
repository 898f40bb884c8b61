// What is fetched from a server, and what happens when it misbehaves.

import assert from "node:assert/strict";
import { test } from "node:test";
import { open, openArchive, openArray } from "apexz";
import { apexz, bases, fasta, listen, random, serve } from "./common.js";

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
