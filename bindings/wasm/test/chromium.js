// Headless Chromium, for as long as the test file runs.

import { after } from "node:test";
import { chromium } from "playwright-core";

const executablePath = process.env.CHROMIUM ?? "/usr/bin/chromium";
const browser = await chromium.launch({ executablePath, args: ["--disable-gpu"] });
after(() => browser.close());

/** A page with a cache and connections of its own. */
export const newPage = () => browser.newPage();
