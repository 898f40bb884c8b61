// Regions, sequences and slices, against the original or the apexz command.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { ApexzError, open, openArchive, openArray } from "apexz";
import { apexz, bases, fasta, random, root } from "./common.js";

const records = { chr1: bases(1_300_000), "a:b": "ACGTN", empty: "" };
const genome = apexz("compress", fasta(records));

test("bytes of every profile", async () => {
  const files = [
    "spec/acepx2.md",
    "Cargo.lock",
    "samples/genome.fa",
    "samples/temperature_8x48x96.f32",
  ];
  const original = Buffer.concat(files.map((name) => readFileSync(join(root, name))));
  const next = random(1);
  for (const profile of ["default", "open", "fast", "dense"]) {
    for (const blockSize of ["4096", "1048576"]) {
      const stored = apexz("compress", original, "--profile", profile, "--block-size", blockSize);
      for (const source of [stored, new Blob([stored])]) {
        const archive = await openArchive(source);
        assert.deepEqual(
          [archive.size, archive.blockSize, archive.verified],
          [original.length, +blockSize, true],
        );
        const reads = Array.from({ length: 20 }, async () => {
          const offset = Math.floor(next() * original.length);
          const length = Math.floor(next() ** 4 * (original.length - offset));
          assert(
            original.subarray(offset, offset + length).equals(await archive.read(offset, length)),
          );
        });
        await Promise.all(reads);
        assert(original.equals(await archive.decompress()));
      }
    }
  }
});

test("regions of FASTA", async () => {
  const dense = apexz("compress", fasta(records), "--profile=dense");
  for (const source of [genome, new Blob([genome]), dense, new Blob([dense])]) {
    const sequences = await (await openArchive(source)).sequences();
    assert.deepEqual([sequences.format, sequences.count], ["fasta", 3]);
    const expected = Object.entries(records).map(([name, { length }]) => ({ name, length }));
    assert.deepEqual(await sequences.records(), expected);
    assert.deepEqual(await sequences.records(1, 99), expected.slice(1));
    assert.deepEqual(await sequences.region("chr1:1,001-1.1k"), {
      name: "chr1",
      start: 1000,
      end: 1100,
      bases: records.chr1.slice(1000, 1100),
      warnings: [],
    });
    assert((await sequences.region("chr1")).bases === records.chr1);
    assert.equal((await sequences.region("empty")).bases, "");
    const cut = await sequences.region("{a:b}:4-9");
    assert.deepEqual([cut.bases, cut.warnings.length], ["TN", 1]);
  }
});

test("reads of FASTQ", async () => {
  const reads = Array.from(
    { length: 5000 },
    (_, i) => `@r${i}é\nACGT${"A".repeat(i % 3)}\n+\n!#%I${"5".repeat(i % 3)}\n`,
  );
  const sequences = await (await openArchive(apexz("compress", reads.join("")))).sequences();
  const { bases, qualities } = await sequences.region("r4001é:2");
  assert.deepEqual([sequences.format, bases, qualities], ["fastq", "CGTAA", "#%I55"]);
  assert.deepEqual(
    (await sequences.records()).map(({ name }) => name),
    reads.map((read) => read.slice(1).split("\n")[0]),
  );
});

test("a record's description, by name or by number", async () => {
  const reads =
    "@a mate 1\r\nAC\r\n+\r\nII\r\n@a\tmate 2\r\nGT\r\n+\r\nII\r\n@b\r\nA\r\n+\r\nI\r\n";
  const sequences = await (await openArchive(new Blob([apexz("compress", reads)]))).sequences();
  const descriptions = await Promise.all(["a", 1, "b"].map((each) => sequences.description(each)));
  assert.deepEqual(descriptions, ["mate 1", "mate 2", ""]);
  for (const absent of ["c", "", 3, -1, 0.5]) {
    await assert.rejects(sequences.description(absent), { code: "invalid" });
  }
});

test("stray bytes behind an archive get a warning, and a lost trailer a refusal", async () => {
  const bare = apexz("compress", "plain text", "--no-trailer");
  for (const sound of [bare, genome]) assert.equal((await openArchive(sound)).warning, undefined);
  const { warning } = await openArchive(Buffer.concat([bare, Buffer.alloc(7)]));
  assert.match(warning ?? "", /^7 bytes follow/);

  const fast = apexz("compress", bases(400_000), "--profile=fast");
  await assert.rejects(open(fast.fill(0, fast.length - 4096)), { code: "damaged" });
});

test("a zstd frame may declare a window of 2^31 bytes, and no more", async () => {
  const stored = readFileSync(join(root, "spec/fixtures/acepx2/default_text_trailer.aet"));
  const original = await (await openArchive(stored)).decompress();
  // The magic number, and the flags of a frame that states its size in two bytes.
  const flags = stored.indexOf("28b52ffd60", "hex") + 4;
  assert(flags > 4);
  const withWindow = async (/** @type {number} */ exponent) => {
    // A window and a dictionary number of 0 take the place of the size.
    stored.set([0x01, (exponent - 10) << 3, 0], flags);
    return (await openArchive(stored)).decompress();
  };
  assert.deepEqual(await withWindow(31), original);
  await assert.rejects(withWindow(32), { code: "damaged", rule: "Z1" });
});

test("slices have the bits that the command gives, at every scale", async () => {
  const next = random(2);
  const field = Array.from({ length: 6 * 120 * 130 }, (_, i) =>
    i % 1013 < 40 ? NaN : Math.sin(i / 300) + (i % 4000 < 2000 ? next() / 50 : 0),
  );
  for (const [Type, scales] of /** @type {const} */ ([
    [Float32Array, [1e-36, 1, 1e30]],
    [Float64Array, [1e-300, 1e-85, 1, 1e300]],
  ])) {
    const type = Type === Float32Array ? "f32" : "f64";
    for (const scale of scales) {
      for (const [level, bound] of [
        [0, "1e-2"],
        [300, "1e-4"],
        [-1, "1e-6"],
      ]) {
        const values = new Type(field.map((value) => (value + +level) * scale));
        const stored = apexz(
          "compress",
          new Uint8Array(values.buffer),
          "--type",
          type,
          "--dims",
          "6x120x130",
          "--rel",
          `${bound}`,
        );
        const array = await openArray(new Blob([stored]));
        assert.deepEqual([array.type, array.shape, array.verified], [type, [6, 120, 130], true]);
        for (const text of scale === 1 ? ["...", "::-2,7:90:3,5", "-1,2,3", "2:2"] : ["..."]) {
          const got = new Uint8Array((await array.slice(text)).values.buffer);
          assert(
            apexz("get", stored, `--slice=${text}`).equals(got),
            `${type} ${scale} ${bound} ${text}`,
          );
        }
      }
    }
  }
});

test("an array tells its bound and its fill value", async () => {
  const values = new Uint8Array(Float32Array.of(1, 2, -999, 4, 5, 6).buffer);
  const array = await openArray(
    apexz("compress", values, "--type=f32", "--dims=2x3", "--abs=0.25", "--fill=-999"),
  );
  assert.deepEqual([array.bound, array.fill], [0.25, -999]);
  assert.deepEqual(await array.slice("0,2:"), { shape: [1], values: Float32Array.of(-999) });
  await assert.rejects(array.slice("2"), { code: "invalid", message: /outside axis 0/ });
  await assert.rejects(array.slice("x"), { code: "invalid" });
});

test("bad arguments are refused, and the archive goes on working", async () => {
  const archive = await openArchive(genome);
  const sequences = await archive.sequences();
  for (const [offset, length] of [
    [-1, 1],
    [0.5, 1],
    [0, NaN],
    [archive.size, 1],
    [1, 2 ** 53 - 1],
  ]) {
    await assert.rejects(archive.read(offset, length), { name: "ApexzError", code: "invalid" });
  }
  await assert.rejects(sequences.region("chr9"), { code: "invalid", message: /'chr9'/ });
  await assert.rejects(sequences.region("chr1:9-5"), { code: "invalid", message: /reversed/ });
  await assert.rejects(openArray(genome), { code: "invalid" });
  await assert.rejects(open("genome.aet"), { code: "invalid", message: /openAsBlob/ });
  await assert.rejects(open(/** @type {any} */ (null)), { code: "invalid" });
  await assert.rejects((await openArchive(apexz("compress", "plain text"))).sequences(), {
    code: "invalid",
    message: /no sequence index/,
  });
  assert.equal(Buffer.from(await archive.read(0, 5)).toString(), ">chr1");
});

test("each result is held to the memory limit", async () => {
  const memoryLimit = 1 << 20;
  const refused = { code: "memory", message: /memory limit/ };
  const gap = `>gap\n${"N".repeat(2 * memoryLimit)}`;
  const packed = apexz("compress", gap, "--profile=fast", "--block-size=4096");
  const archive = await openArchive(packed, { memoryLimit });
  assert.equal((await archive.read(0, memoryLimit)).length, memoryLimit);
  await assert.rejects(archive.read(0, memoryLimit + 1), refused);
  await assert.rejects(archive.decompress(), refused);
  await assert.rejects((await archive.sequences()).region("gap"), refused);
  await assert.rejects(open(packed, { memoryLimit: 100 }), refused);
  await assert.rejects(open(packed, { memoryLimit: -1 }), { code: "invalid" });

  const floats = apexz("compress", new Uint8Array(400), "--type=f32", "--abs=1");
  const array = await openArray(floats, { memoryLimit: 396 });
  assert.equal((await array.slice("1:")).values.length, 99);
  await assert.rejects(array.slice(), refused);
});

test("a small file is checked whole before it gives a huge result", async () => {
  const original = Buffer.alloc(48 << 20);
  original.write("only here", 40 << 20);
  const stored = apexz("compress", original, "--profile=open", "--block-size=1M");
  assert.equal((await (await openArchive(new Blob([stored]))).read(1, 39 << 20)).length, 39 << 20);

  stored[stored.indexOf("only here")] ^= 1;
  const archive = await openArchive(new Blob([stored]));
  assert.equal((await archive.read(1, 1 << 20)).length, 1 << 20);
  await assert.rejects(archive.read(1, 39 << 20), { code: "damaged" });
});

test("closing ends the calls that are under way", async () => {
  const archive = await openArchive(new Blob([genome]));
  const reading = archive.read(0, archive.size);
  archive.close();
  archive.close();
  await assert.rejects(reading, { code: "invalid", message: /closed/ });
});

test("a changed bit gives the right bytes or an error that blames the file", async () => {
  for (const name of ["default_fasta", "open_fasta", "fast_fasta"]) {
    const stored = readFileSync(join(root, `spec/fixtures/acepx2/${name}_trailer.aet`));
    const read = async (/** @type {Uint8Array} */ bytes) => {
      const archive = await openArchive(bytes);
      return [await archive.read(0, archive.size), await (await archive.sequences()).records()];
    };
    const expected = await read(stored);
    let refused = 0;
    for (let at = 0; at < stored.length; at += 7) {
      const bytes = Uint8Array.from(stored);
      bytes[at] ^= 1 << (at % 8);
      const got = await read(bytes).catch((error) => error);
      if (got instanceof ApexzError && got.code === "damaged") refused++;
      else assert.deepEqual(got, expected, `${name}, byte ${at}`);
    }
    assert(refused > stored.length / 14);
  }
});
