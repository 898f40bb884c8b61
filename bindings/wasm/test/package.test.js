// The package as its users get it.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { mkdtempSync, readFileSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { basename, join } from "node:path";
import { test } from "node:test";
import { gzipSync } from "node:zlib";
import { apexz, bundle, root } from "./common.js";

const home = join(root, "bindings/wasm");

/** @type {[modules: string[], limit: number][]} */
const DOWNLOADS = [
  [["apexz.wasm"], 100],
  [["apz.wasm", "apz-bases.wasm", "apz-reads.wasm"], 100],
  [["apz.wasm", "apz-planes.wasm"], 100],
  [["apz.wasm", "apz-field.wasm"], 136],
];
for (const [modules, limit] of DOWNLOADS) {
  test(`${modules.join(", ")} and the JavaScript are at most ${limit} KiB gzipped`, (t) => {
    const scripts = readdirSync(join(home, "dist")).filter((name) => name.endsWith(".js"));
    const files = [...modules, ...scripts].map((name) => readFileSync(join(home, "dist", name)));
    const total = files.reduce((sum, file) => sum + gzipSync(file, { level: 9 }).length, 0);
    t.diagnostic(`${total} bytes`);
    assert(total <= limit << 10, `${total} bytes`);
  });
}

test("it installs from its tarball with its licences, and runs the examples", (t) => {
  const cwd = mkdtempSync(join(tmpdir(), "apexz-"));
  t.after(() => rmSync(cwd, { recursive: true }));
  const run = (/** @type {string} */ program, /** @type {string[]} */ ...rest) =>
    execFileSync(program, rest, { cwd, encoding: "utf8" }).trim();
  writeFileSync(join(cwd, "package.json"), `{"type": "module"}`);
  const tarball = run("npm", "pack", "--silent", "--ignore-scripts", home);
  run("npm", "install", "--silent", "--offline", `./${tarball}`);
  for (const path of ["LICENSE-APACHE", "LICENSE-MIT", "licenses/THIRD-PARTY.txt"]) {
    const installed = readFileSync(join(cwd, "node_modules/apexz/dist", basename(path)));
    assert(installed.equals(readFileSync(join(root, path))), path);
  }

  const genome = readFileSync(join(root, "samples/genome.fa"), "utf8");
  const field = readFileSync(join(root, "samples/temperature_8x48x96.f32"));
  writeFileSync(join(cwd, "genome.aet"), apexz("compress", genome));
  writeFileSync(
    join(cwd, "temperature.fsz"),
    apexz("compress", field, "--abs=0.01", "--type=f32", "--dims=8x48x96"),
  );
  writeFileSync(join(cwd, "run.apz"), bundle({ "a.fq": "@r1\nACGT\n+\nIIII\n", "b.txt": "b" }));
  const runExample = (/** @type {string} */ page) => {
    const parts = readFileSync(join(root, page), "utf8").split(/```js\n|```\n/g);
    writeFileSync(join(cwd, "example.js"), parts.find((part) => part.startsWith("import")) ?? "");
    return run(process.execPath, "example.js");
  };

  const region = genome.split(">chr2 synthetic")[1].replaceAll("\n", "").slice(10000, 10060);
  assert.equal(runExample("docs/wasm.md"), `${region}\n[ 48, 96 ] 4608\na.fq 16\nb.txt 1\nACGT`);
  assert.equal(runExample("bindings/wasm/README.md"), region);
});
