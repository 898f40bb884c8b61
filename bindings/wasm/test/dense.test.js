// `.apz` archives: their members, and what is fetched for them.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { ApexzError, open, openArchive, openArray } from "apexz";
import { apexz, bases, bundle, fasta, random, root, safetensors, serve } from "./common.js";

const chr1 = bases(3_000_000);
const reads = Array.from({ length: 4000 }, (_, i) => ({
  name: `r${i}`,
  bases: chr1.slice(100 * i, 100 * i + 100).toUpperCase(),
  qualities: "F".repeat(i % 90).padEnd(100, ":,F"),
}));
const files = {
  "notes é.txt": "written once, read in pieces\n".repeat(50),
  empty: "",
  "reads.fq": reads.map((it) => `@${it.name}\n${it.bases}\n+\n${it.qualities}\n`).join(""),
  "genome.fa": fasta({ chr1 }),
};
const original = Buffer.from(Object.values(files).join(""));
const stored = bundle(files, "--block-size=16384");
const text = (/** @type {Uint8Array} */ bytes) => Buffer.from(bytes).toString();

test("members are listed, and read alone or as one original", async () => {
  for (const source of [stored, new Blob([stored])]) {
    const archive = await openArchive(source);
    let offset = 0;
    const expected = Object.entries(files).map(([name, { length: size }]) => {
      offset += size;
      return { name, offset: offset - size, size };
    });
    assert.deepEqual(archive.members, expected);
    assert(original.equals(await archive.decompress()));
    assert(original.subarray(1400, 1500).equals(await archive.read(1400, 100)));
    for (const [name, content] of Object.entries(files)) {
      const member = await archive.member(name);
      assert.deepEqual(member.members, [{ name, offset: 0, size: content.length }]);
      assert(member.verified && text(await member.decompress()) === content);
      await assert.rejects(member.read(content.length, 1), { code: "invalid" });
    }
  }
});

test("a member that is an array tells its type and its shape", async () => {
  const { members } = await openArchive(readFileSync(join(root, "spec/fixtures/apz/members.apz")));
  const described = members.map(({ name, type, shape }) => [name, type, shape].join(" ").trim());
  assert.deepEqual(described, ["notes.txt", "reads.fq", "empty", "ramp U8 4,16"]);
});

test("a tensor of a safetensors file is a member, which is read whole or in part", async () => {
  const next = random(1);
  const weights = Float32Array.from({ length: 300 * 500 }, () => next() - next());
  const steps = BigInt64Array.from({ length: 3000 }, (_, i) => BigInt(7 * i));
  const tensors = {
    weights: { type: "F32", shape: [300, 500], values: Buffer.from(weights.buffer) },
    steps: { type: "I64", shape: [3000], values: Buffer.from(steps.buffer) },
  };
  const file = safetensors(tensors);
  const archive = await openArchive(new Blob([apexz("compress", file, "--profile=dense")]));
  assert(file.equals(await archive.decompress()));
  for (const [name, { type, shape, values }] of Object.entries(tensors)) {
    const listed = archive.members.find((member) => member.name === name);
    assert.deepEqual([listed?.type, listed?.shape, listed?.size], [type, shape, values.length]);
    const member = await archive.member(name);
    assert(values.equals(await member.decompress()));
    assert(values.subarray(20_001, 23_000).equals(await member.read(20_001, 2999)));
  }
});

test("a member has its own sequences, and outlives its archive", async () => {
  const archive = await openArchive(new Blob([stored]));
  const [first, second] = [await archive.member("reads.fq"), await archive.member("reads.fq")];
  archive.close();
  first.close();
  await assert.rejects(archive.member("empty"), { code: "invalid", message: /closed/ });
  const sequences = await second.sequences();
  const { name, bases, qualities } = await sequences.region("r3210");
  assert.deepEqual([sequences.count, { name, bases, qualities }], [reads.length, reads[3210]]);
});

test("a region is located without its bases, and read by the number of its record", async () => {
  const archive = await openArchive(stored);
  const genome = await (await archive.member("genome.fa")).sequences();
  const locus = { record: 0, name: "chr1", length: 3e6, start: 10, end: 3e6, warnings: [] };
  assert.deepEqual(await genome.locate("chr1:11"), locus);
  assert.deepEqual(await genome.letters(0, 3e6 - 5, 3e6), { bases: chr1.slice(-5) });
  for (const [record, start, end] of [
    [1, 0, 0],
    [0, 0, 3e6 + 1],
    [0, 5, 4],
    [-1, 0, 1],
    [0, 0.5, 1.5],
  ]) {
    await assert.rejects(genome.letters(record, start, end), { code: "invalid" });
  }
  const run = await (await archive.member("reads.fq")).sequences();
  const [bases, qualities] = [reads[77].bases.slice(70, 90), reads[77].qualities.slice(70, 90)];
  assert.deepEqual(await run.letters(77, 70, 90), { bases, qualities });
});

test("a name that is no member is refused", async () => {
  const [archive, joined] = [stored, Buffer.concat([stored, stored])];
  const refused = async (/** @type {Uint8Array} */ file, /** @type {any} */ name, message = /./) =>
    assert.rejects((await openArchive(file)).member(name), { code: "invalid", message });
  await refused(archive, "reads", /no member named 'reads'/);
  await refused(archive, 0, /must be a string/);
  await refused(joined, "empty", /several members/);
  await refused(apexz("compress", "text"), "text", /no members/);
  assert.deepEqual((await openArchive(apexz("compress", "text"))).members, []);
  await assert.rejects(openArray(archive), { code: "invalid" });
});

test("from a server, a member or a region fetches little else", async (t) => {
  const { url, sent } = await serve({ "all.apz": stored, unnamed: stored });
  for (const path of ["all.apz", "unnamed"]) {
    Object.assign(sent, { requests: 0, bytes: 0 });
    const archive = await openArchive(`${url}/${path}`);
    assert(sent.requests <= 2);
    const notes = await archive.member("notes é.txt");
    assert.equal(text(await notes.decompress()), files["notes é.txt"]);
    const sequences = await (await archive.member("genome.fa")).sequences();
    const region = await sequences.region("chr1:1500001-1501000");
    assert.equal(region.bases, chr1.slice(1.5e6, 1.5e6 + 1000));
    t.diagnostic(`${JSON.stringify(sent)} of ${stored.length}`);
    assert(sent.requests <= 6 && sent.bytes <= 100 << 10);
  }
});

test("a cut is damage, and an unfinished append gets a warning", async () => {
  for (const length of [1, 15, 5000, stored.length - 1]) {
    await assert.rejects(open(stored.subarray(0, length)), { code: "damaged" });
  }
  const archive = await openArchive(new Blob([stored, new Uint8Array(7)]));
  assert.match(archive.warning ?? "", /7 bytes/);
  assert.equal(archive.size, original.length);
});

test("a changed bit gives the right bytes or an error that blames the file", async () => {
  const parts = { notes: files["notes é.txt"], reads: files["reads.fq"].slice(0, 20_000) };
  const small = bundle(parts, "--block-size=4096");
  let refused = 0;
  for (let at = 0; at < small.length; at += 5) {
    const bytes = Uint8Array.from(small);
    bytes[at] ^= 1 << (at % 8);
    const read = openArchive(bytes).then((archive) => archive.decompress());
    const got = await read.then(text, (error) => error);
    if (got instanceof ApexzError && got.code === "damaged") refused++;
    else assert(got === parts.notes + parts.reads, `byte ${at}: ${String(got).slice(0, 99)}`);
  }
  assert(refused > small.length / 10);
});
