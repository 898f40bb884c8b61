// The viewer in headless Chromium, and the steps that its tests share.

import assert from "node:assert/strict";
import { readFileSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { afterEach } from "node:test";
import { newPage } from "./chromium.js";
import { root, serve } from "./common.js";

const home = join(root, "bindings/wasm");
const built = ["dist", "page/dist"].flatMap((folder) =>
  readdirSync(join(home, folder)).map((name) => `${folder}/${name}`),
);
const names = ["page/index.html", "page/style.css", ...built];
const site = await serve(
  Object.fromEntries(names.map((name) => [name, readFileSync(join(home, name))])),
);

export const page = await newPage();
/** @type {Error[]} */
const uncaught = [];
page.on("pageerror", (error) => uncaught.push(error));
afterEach(() => assert.deepEqual(uncaught.splice(0), []));

/** Loads the page afresh at this fragment. @param {string} fragment */
export async function visit(fragment = "") {
  await page.goto("about:blank");
  await page.goto(`${site.url}/page/index.html#${fragment}`);
}

/** Waits until the page shows an element with this text. @param {string} selector @param {string | RegExp} hasText */
export async function see(selector, hasText) {
  try {
    await page.locator(selector).filter({ hasText }).first().waitFor();
  } catch {
    assert.fail(`${selector} lacks ${hasText} in:\n${await page.innerText("body")}`);
  }
}

/** @param {string} field @param {string} text */
export async function enter(field, text) {
  await page.fill(field, text);
  await page.press(field, "Enter");
}

/** @param {string} name @param {Buffer} buffer */
export function choose(name, buffer) {
  return page.setInputFiles("#file", { name, mimeType: "application/octet-stream", buffer });
}
