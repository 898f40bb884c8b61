// The viewer's pictures and lines.

import assert from "node:assert/strict";
import { test } from "node:test";
import { apexz, serve } from "./common.js";
import { choose, enter, page, see, visit } from "./viewer.js";

/** A value's digits are its position, as in 1,020,030 at `[1, 20, 30]`. */
const values = Float32Array.from({ length: 3 * 40 * 80 }, (_, i) => {
  return 1e6 * Math.floor(i / 3200) + 1e3 * (Math.floor(i / 80) % 40) + (i % 80);
});
values.set([NaN, NaN, -999, Infinity], 3200 + 1);
const compress = (/** @type {Float32Array} */ values, /** @type {string[]} */ ...flags) =>
  apexz("compress", new Uint8Array(values.buffer), "--abs=0.001", ...flags);
const flags = ["--dims=3x40x80", "--fill=-999"];
const data = await serve({
  "field.apz": compress(values, ...flags, "--profile=dense"),
  "wide.apz": compress(
    Float32Array.from({ length: 5000 * 30 }, (_, i) => i % 5000),
    "--dims=30x5000",
    "--profile=dense",
  ),
});

const frame = async () => (await page.locator("#picture").boundingBox()) ?? assert.fail();
/** Moves the pointer to a place in the picture, given as shares. @param {number} x @param {number} y */
async function point(x, y) {
  const box = await frame();
  await page.mouse.move(box.x + x * box.width, box.y + y * box.height);
}
const pixel = (/** @type {number} */ column, /** @type {number} */ row) =>
  page
    .locator("#picture")
    .evaluate(
      (/** @type {HTMLCanvasElement} */ canvas, [x, y]) =>
        [...(canvas.getContext("2d")?.getImageData(x, y, 1, 1).data ?? [])].slice(0, 3),
      [column, row],
    );
const ticks = (/** @type {string} */ id) => page.locator(`${id} text`).allTextContents();

test("a picture has its true aspect, axes, a colour bar and the value under the pointer", async () => {
  await visit();
  await choose("field.fsz", compress(values, ...flags));
  await see("#note", "Values from 0 to 39079");
  await see("#about", "f32 · 3 × 40 × 80 · error bound 0.001 · has checksums");
  const { width, height } = await frame();
  assert(Math.abs(width / height - 2) < 0.01);
  assert.deepEqual(
    [await pixel(0, 0), await pixel(79, 39)],
    [
      [68, 1, 84],
      [253, 231, 37],
    ],
  );
  assert.deepEqual((await ticks("#across")).slice(-2), ["70", "axis 2"]);
  assert((await ticks("#down")).includes("30") && (await ticks("#bar")).includes("30000"));

  await point(30.5 / 80, 10.5 / 40);
  await see("#value", /^\[0, 10, 30\] 10030$/);
  await page.check("#flip");
  await point(30.5 / 80, 10.5 / 40);
  await see("#value", /^\[0, 29, 30\] 29030$/);
});

test("missing values have a key, and a locked scale lasts through steps and a reload", async () => {
  await visit(`url=${data.url}/field.apz`);
  await see("#note", "to 39079");
  await page.check("#lock");
  await page.press("#steppers [type=range]", "ArrowRight");
  await see("#note", "from 1000000");
  assert.deepEqual(await page.locator("#key li").allTextContents(), [
    "NaN (2)",
    "fill value -999 (1)",
    "infinite (1)",
  ]);
  await page.waitForURL(/part=1,:,:/);
  await page.reload();
  await see("#note", "from 1000000");
  assert.deepEqual(
    [await pixel(0, 0), await pixel(1, 0)],
    [
      [253, 231, 37],
      [160, 160, 160],
    ],
  );
  await point(3.5 / 80, 0.5 / 40);
  await see("#value", "[1, 0, 3] fill value -999");

  await enter("#high", "1,5");
  await see("#error", "two numbers");
  await enter("#high", "2e6");
  await see("#bar text", "1000000");
  assert.deepEqual(await pixel(0, 0), [33, 145, 140]);
});

test("the keyboard marks a point, steps, zooms, and a line goes through the mark", async () => {
  await visit(`url=${data.url}/field.apz&part=0,:21,:41`);
  await see("#note", "to 20040");
  for (const key of ["ArrowDown", "Shift+ArrowRight"]) await page.press("#figure", key);
  await see("#value", "[0, 11, 30] 11030");
  await page.press("#figure", "PageDown");
  await see("#value", "[1, 11, 30] 1011030");
  await page.press("#figure", "+");
  await see("#note", "from 1006020 to 1016040");
  await page.selectOption("#axes", "0");
  await see("#note", "from 11030 to 2011030");
  assert.equal(await page.inputValue("#part"), ":,11,30");
  assert(await page.isHidden("#picture"));
  await page.press("#figure", "ArrowRight");
  await see("#value", "[2, 11, 30] 2011030");

  await enter("#part", "1,0,:8");
  await see("#note", "from 1000000 to 1000007");
  assert.match((await page.getAttribute("path.line", "d")) ?? "", /^M[^L]*M[^M]*L[^M]*L[^ML]*$/);
});

test("a large slice is sampled, and dragging zooms in to every value", async () => {
  await visit(`url=${data.url}/wide.apz&stretch=1`);
  await see("#note", "a sample of 30 × 1,000");
  await point(0.1005, 0.01);
  await page.mouse.down();
  await point(0.2005, 0.99);
  await page.mouse.up();
  await see("#note", /^Values from [\d.]+ to [\d.]+$/);
  assert.equal(await page.inputValue("#part"), ":,500:1001");
  await page.click("#whole");
  await see("#note", "a sample of");
});

test("any slice can be typed", async () => {
  await visit(`url=${data.url}/field.apz&part=2:`);
  await see("#note", "from 2000000 to 2039079");
  for (const [text, id, expected] of [
    ["2,3,4", "#note", "from 2003004 to 2003004"],
    ["0,::-2,9:2:-3", "#note", "from 1003 to 39009"],
    ["1,0,1:3", "#note", "All values are missing"],
    ["0,4:4", "#error", "empty"],
    ["3", "#error", "outside axis 0"],
  ]) {
    await enter("#part", text);
    await see(id, expected);
  }
  assert(await page.isHidden("#figure"));
});
