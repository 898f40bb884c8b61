// Fields in `.apz` archives. The command's slices are the right answers.

import assert from "node:assert/strict";
import { test } from "node:test";
import { open, openArchive, openArray } from "apexz";
import { apexz, bundle, random, serve } from "./common.js";

const bytesOf = (/** @type {ArrayBufferView} */ values) => Buffer.from(values.buffer);
const field = (/** @type {Uint8Array} */ input, /** @type {string[]} */ ...flags) =>
  apexz("compress", input, "--profile=dense", "--level=1", ...flags);

const noise = random(1);
const values = Float32Array.from({ length: 120 * 200 * 300 }, (_, i) =>
  i % 9973 === 0
    ? [NaN, -999, Infinity][i % 3]
    : Math.sin(i / 60_000) + Math.cos((i % 300) / 30) + noise() / 50,
);
const stored = field(bytesOf(values), "--dims=120x200x300", "--abs=1e-3", "--fill=-999");

test("a field opens as an array, and its slices are the command's", async () => {
  for (const source of [stored, new Blob([stored])]) {
    const array = await open(source);
    assert(array.codec === "float");
    const facts = { type: "f32", shape: [120, 200, 300], bound: 1e-3, fill: -999, verified: true };
    assert.deepEqual(
      { ...array },
      { codec: "float", storedType: "f32", pointwise: undefined, ...facts },
    );
    for (const [text, shape] of Object.entries({
      7: [200, 300],
      ":,199,0": [120],
      "::-7,50:3:-2,100:": [18, 24, 200],
      "1,2,3": [],
      "5:5": [0, 200, 300],
    })) {
      const slice = await array.slice(text);
      assert.deepEqual(slice.shape, shape);
      assert(bytesOf(slice.values).equals(apexz("get", stored, `--slice=${text}`)), text);
    }
    await assert.rejects(array.slice("120"), { code: "invalid", message: /outside axis 0/ });
  }
});

test("the whole keeps the bound, and equals the archive's bytes", async () => {
  const restored = (await (await openArray(stored)).slice()).values;
  assert(values.every((it, i) => Math.abs(it - restored[i]) <= 1e-3 || Object.is(it, restored[i])));
  assert(bytesOf(restored).equals(await (await openArchive(stored)).decompress()));
});

test("a result that takes several jobs is in order", async () => {
  const ramp = Float64Array.from({ length: 9 << 20 }, (_, i) => i + (i % 3));
  const array = await openArray(
    field(bytesOf(ramp), "--type=f64", "--dims=3072x3072", "--abs=0.25"),
  );
  const restored = (await array.slice("::-1,::-1")).values.reverse();
  assert(ramp.every((it, i) => Math.abs(it - restored[i]) <= 0.25));
});

test("values of 16 bits come as the equal f32", async () => {
  for (const [type, bits] of Object.entries({
    f16: [0xc000, 0x3e00, 0x7e00],
    bf16: [0xc000, 0x3fc0, 0x7fc0],
  })) {
    const input = Uint16Array.from({ length: 9000 }, (_, i) => bits[i % 3]);
    const array = await openArray(field(bytesOf(input), `--type=${type}`, "--abs=1e-6"));
    const expected = Float32Array.from(input, (_, i) => [-2, 1.5, NaN][i % 3]);
    assert.deepEqual([array.type, array.storedType], ["f32", type]);
    assert.deepEqual([...(await array.slice()).values], [...expected]);
  }
});

test("a pointwise bound is told, and an empty field has empty slices", async () => {
  const array = await openArray(field(bytesOf(values.slice(1, 99)), "--pointwise=0.01"));
  assert.deepEqual([array.pointwise, array.bound], [0.01, Infinity]);
  const empty = await openArray(field(new Uint8Array(), "--abs=1"));
  assert.deepEqual(await empty.slice(), { shape: [0], values: new Float32Array() });
});

test("a member opens as an array if it is a field", async () => {
  const members = {
    a: bytesOf(new Float32Array(50).fill(3)),
    b: bytesOf(new Float32Array(9).fill(4)),
  };
  const archive = await open(bundle(members, "--abs=0.1"));
  assert(archive.codec === "lossless");
  const array = await archive.array("b");
  archive.close();
  assert.deepEqual([...(await array.slice("-2:")).values], [4, 4]);
  const lossless = await openArchive(bundle(members));
  await assert.rejects(lossless.array("b"), { code: "invalid", message: /lossless/ });
  await assert.rejects(lossless.array("c"), { code: "invalid", message: /no member/ });
});

test("a slice is located without being read, in either container", async () => {
  const fsz = apexz(
    "compress",
    new Uint8Array(4 * 120 * 200 * 300),
    "--dims=120x200x300",
    "--abs=1",
  );
  for (const source of [stored, fsz]) {
    const array = await openArray(source, { memoryLimit: 20 << 20 });
    assert.deepEqual(await array.locate("-1,10:3:-3"), [
      { start: 119, step: 1, count: undefined },
      { start: 10, step: -3, count: 3 },
      { start: 0, step: 1, count: 300 },
    ]);
    assert.equal((await array.locate("..."))[0].count, 120);
    await assert.rejects(array.slice("..."), { code: "memory" });
  }
});

test("from a server, a slice fetches little but its tiles, in few requests", async (t) => {
  const { url, sent } = await serve({ "field.apz": stored });
  for (const [text, share] of Object.entries({ "60,100,150": 0.03, ":,100,150": 0.08, 60: 0.45 })) {
    const array = await openArray(`${url}/field.apz`);
    Object.assign(sent, { requests: 0, bytes: 0 });
    assert(
      bytesOf((await array.slice(text)).values).equals(apexz("get", stored, `--slice=${text}`)),
    );
    t.diagnostic(`${text}: ${JSON.stringify(sent)} of ${stored.length}`);
    assert(sent.bytes < share * stored.length && sent.requests <= 12);
  }
});

test("a slice tells its progress, and stops when it is told to", async () => {
  const array = await openArray(stored);
  /** @type {number[]} */
  const shares = [];
  await array.slice("::2", { onProgress: (share) => shares.push(share) });
  assert(shares.length > 1 && shares.every((share, i) => share > (shares[i - 1] ?? 0)));
  assert.equal(shares.at(-1), 1);

  const controller = new AbortController();
  const stop = { signal: controller.signal, onProgress: () => controller.abort() };
  await assert.rejects(array.slice("...", stop), { name: "AbortError" });
  const closing = array.slice("...", { onProgress: () => array.close() });
  await assert.rejects(closing, { code: "invalid", message: /closed/ });
});

test("damage to a tile fails the slices that touch it, and no others", async () => {
  const damaged = Uint8Array.from(stored);
  damaged[20_000] ^= 1;
  const array = await openArray(new Blob([damaged]));
  await assert.rejects(array.slice(), { code: "damaged" });
  assert(bytesOf((await array.slice("-1")).values).equals(apexz("get", stored, "--slice=-1")));
});
