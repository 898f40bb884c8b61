// The page, in headless Chromium. Its data comes from a second origin.

import assert from "node:assert/strict";
import { readFileSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { newPage } from "./chromium.js";
import { apexz, bases, fasta, root, serve } from "./common.js";

const markup = "<img/src=x/onerror=document.title='taken'>";
const chr2 = bases(4_000_000);
const genome = apexz("compress", fasta({ [markup]: "ACGT", chr2 }));
const data = await serve({ "genome.aet": genome });

const home = join(root, "bindings/wasm");
const names = ["page", "dist"].flatMap((folder) =>
  readdirSync(join(home, folder)).map((name) => `${folder}/${name}`),
);
const site = await serve(
  Object.fromEntries(names.map((name) => [name, readFileSync(join(home, name))])),
);

const page = await newPage();
await page.goto(`${site.url}/page/index.html`);

/** Submits `text` in a field, and waits for the result. @param {string} field @param {string} text */
async function enter(field, text) {
  await page.fill(field, text);
  await page.press(field, "Enter");
  await page.waitForFunction(() => document.getElementById("note")?.textContent !== "Reading…");
}

test("it shows a region of a genome at a URL, and names stay text", async () => {
  await enter("#url", `${data.url}/genome.aet`);
  assert.equal(await page.textContent("#error"), "");
  assert.equal(await page.textContent("#note"), `${markup}:1-4`);
  assert.deepEqual(await page.locator("#names option").allTextContents(), [markup, "chr2"]);

  await enter("#part", "chr2:2,000,001-2,000,060");
  assert.equal(await page.innerText("#text"), chr2.slice(2e6, 2e6 + 60));
  assert(data.sent.bytes < genome.length / 4);

  await enter("#part", `${markup}x`);
  assert.match(await page.innerText("#error"), /no sequence is named '<img/);
  assert.equal(await page.locator("img").count(), 0);
});

test("it draws a slice of a field in a file", async () => {
  const values = Float32Array.from({ length: 2 * 3 * 4 }, (_, i) => (i === 13 ? NaN : i));
  const buffer = apexz(
    "compress",
    new Uint8Array(values.buffer),
    "--type=f32",
    "--dims=2x3x4",
    "--abs=1e-5",
  );
  await page.setInputFiles("#file", {
    name: "field.fsz",
    mimeType: "application/octet-stream",
    buffer,
  });
  await page.waitForSelector("#picture");
  await enter("#part", "1");
  assert.equal(await page.textContent("#note"), "from 12.000 (blue) to 23.000 (yellow)");
  const pixels = await page
    .locator("#picture")
    .evaluate((/** @type {HTMLCanvasElement} */ canvas) =>
      Array.from(
        canvas.getContext("2d")?.getImageData(0, 0, canvas.width, canvas.height).data ?? [],
      ),
    );
  assert.equal(pixels.length, 4 * 3 * 4);
  assert.deepEqual(pixels.slice(0, 8), [20, 30, 110, 255, 0, 0, 0, 0]);
  assert.deepEqual(pixels.slice(-4), [255, 230, 60, 255]);
});
