// Every fixture, on a 32-bit little-endian target and through the simd128 kernels.

import assert from "node:assert/strict";
import { createHash } from "node:crypto";
import { existsSync, readFileSync } from "node:fs";
import { delimiter, join } from "node:path";
import { test } from "node:test";
import { ApexzError, open } from "apexz";
import { apexz, root } from "./common.js";

const listed = (process.env.APEXZ_FIXTURES ?? "").split(delimiter).filter(Boolean);
const sha256 = (/** @type {Uint8Array} */ bytes) =>
  createHash("sha256").update(bytes).digest("hex");

/** @param {string} table */
function rows(table) {
  const lines = existsSync(table) ? readFileSync(table, "utf8").trimEnd().split("\n") : [];
  const [names, ...fields] = lines.map((line) => line.split("\t"));
  return fields.map((row) => Object.fromEntries(names.map((name, i) => [name, row[i]])));
}

/** Each file with the SHA-256 of its output, or the rule that it breaks. @param {string} folder */
function cases(folder) {
  const lossless = rows(join(folder, "acepx2/manifest.tsv"));
  const floats = rows(join(folder, "fsz/manifest.tsv"));
  return [
    ...lossless.map((row) => [`acepx2/${row.name}`, row.sha256_or_rule]),
    ...floats.map(({ name, rule = "-", output_sha256 }) => [
      `fsz/${name}.fsz`,
      rule === "-" ? output_sha256 : rule,
    ]),
  ];
}

/** @param {Uint8Array | Blob} source */
async function verdict(source) {
  try {
    const file = await open(source);
    const whole = file.codec === "float" ? (await file.slice()).values : await file.decompress();
    return sha256(new Uint8Array(whole.buffer));
  } catch (error) {
    if (error instanceof ApexzError && error.code === "damaged") return error.rule ?? "checksum";
    return String(error);
  }
}

for (const folder of [join(root, "spec/fixtures"), ...listed]) {
  test(`the fixtures in ${folder}`, async () => {
    const faults = [];
    assert.notEqual(cases(folder).length, 0);
    for (let [name, expected] of cases(folder)) {
      const bytes = readFileSync(join(folder, name));
      // The table hashes values as stored, and a slice comes in C order.
      if (name.endsWith(".fsz") && expected.length === 64 && bytes[13] & 2) {
        expected = sha256(apexz("get", bytes, "--slice", "..."));
      }
      for (const source of [bytes, new Blob([bytes])]) {
        const got = await verdict(source);
        if (got !== expected) faults.push(`${name}: expected ${expected}, got ${got}`);
      }
    }
    assert.deepEqual(faults, []);
  });
}
