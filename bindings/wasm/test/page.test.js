// The viewer's files, lists and sequences. Its data comes from a second origin.

import assert from "node:assert/strict";
import { test } from "node:test";
import { gzipSync } from "node:zlib";
import { apexz, bases, bundle, fasta, listen, send, serve } from "./common.js";
import { choose, enter, page, see, visit } from "./viewer.js";

const markup = "<img/src=x/onerror=document.title='taken'>";
const chr2 = bases(4_000_000);
const genome = apexz("compress", fasta({ [markup]: "ACGT", chr2 }));
const haplotype = (/** @type {number} */ i) => "ACGT"[i % 4].repeat(i + 1).padEnd(700, "N");
const cohort = bundle({
  ...Object.fromEntries(
    Array.from({ length: 558 }, (_, i) => [
      `h${i}.fa`,
      fasta({ chr1: "ACGT", chr2: haplotype(i) }),
    ]),
  ),
  "notes.txt": "gemeinsam é\n".repeat(1000),
  "table.bin": Buffer.from([0, 1, 65, 255]),
});
// The last read repeats the first one's name.
const reads = Array.from({ length: 1e6 }, (_, i) => `@r${i % 999_999}\n${"ACGT"[i % 4]}C\n+\nFF\n`);
const run = apexz("compress", reads.join(""), "--profile=fast");
const plain = Buffer.from(fasta({ chr1: "ACGT" }));
const data = await serve({
  "genome.aet": genome,
  "cohort.apz": cohort,
  "run.aet": run,
  "plain.fa": plain,
});

const letters = () => page.textContent("#text");
const rows = (/** @type {string} */ list) =>
  page.locator(`${list} [role=option]`).allTextContents();

test("it shows a region of a genome at a URL, and names stay text", async () => {
  await visit();
  await enter("#url", `${data.url}/genome.aet`);
  await see("#note", `${markup} · 1–4 of 4`);
  await see("#about", "2 sequences · 4.07 MB · has checksums");
  await see("#records [role=option]", "chr2");
  assert.deepEqual(await rows("#records"), [`${markup}4`, "chr24,000,000"]);

  await enter("#part", "chr2:2,000,001-2,000,060");
  await see("#note", "2,000,001–2,000,060");
  assert.equal(await letters(), chr2.slice(2e6, 2e6 + 60));

  await enter("#part", `${markup}x`);
  await see("#error", "no sequence is named '<img");
  assert(await page.isHidden("#text"));
  assert.equal(await page.locator("img").count(), 0);
});

test("a bare name fetches one page, and the address keeps the view", async () => {
  data.sent.bytes = 0;
  await visit(`url=${data.url}/genome.aet&part=chr2`);
  await see("#note", "1–3,000 of 4,000,000");
  assert(data.sent.bytes < genome.length / 5);
  await page.click("#next");
  await see("#note", "3,001–6,000");
  await page.reload();
  await see("#note", "3,001–6,000");
  assert.equal(await letters(), chr2.slice(3000, 6000));
  await page.press("#page", "End");
  await see("#note", "3,999,001–4,000,000");
  assert.equal(await letters(), chr2.slice(-1000));
  await page.goBack();
  await see("#note", "1–3,000 of");
});

test("a chosen file replaces the URL, and is asked for after a reload", async () => {
  await visit(`url=${data.url}/genome.aet`);
  await see("#name", "genome.aet");
  const file = apexz("compress", fasta({ one: "AAAA", two: "CCGG" }));
  await choose("local.aet", file);
  await see("#note", "one");
  await enter("#part", "two");
  await page.click("#open button:not([type])");
  await see("#note", "two");
  assert.deepEqual(
    [await page.textContent("#name"), await page.inputValue("#url")],
    ["local.aet", ""],
  );
  await page.reload();
  await see("#note", "Choose this file again");
  await choose("local.aet", file);
  await see("#text", "CCGG");
});

test("the members of a cohort are searched and stepped through at one region", async () => {
  await visit(`url=${data.url}/cohort.apz&member=h400.fa&part=chr2:401-403`);
  await see("#text", "ANN");
  await see("#members [aria-selected=true]", "h400.fa");
  await see("#members [role=status]", "560 members");
  await page.press("#members-box", "ArrowDown");
  await see("#text", "CCN");
  await see("#name", "cohort.apz › h401.fa");

  await page.fill("#members input", "H55");
  await see("#members [role=status]", "9 of 560");
  await enter("#members input", "notes");
  await see("#text", "gemeinsam é");
  assert.equal(await page.textContent("#error"), "");
  await enter("#members input", "table");
  await see("#text", /00 01 41 ff\s+\.\.A\./);
});

test("a million reads are scrolled and searched", async () => {
  data.sent.bytes = 0;
  await visit(`url=${data.url}/run.aet`);
  await see("#records [role=status]", "1,000,000 reads");
  await see("#text", "ACFF");
  await page.press("#records-box", "End");
  await see("#text", "TCFF");
  assert.equal((await rows("#records")).at(-1), "r02");
  await page.locator("#records-box").evaluate((box) => box.scrollTo(0, box.scrollHeight / 2));
  await see("#records [role=option]", /^r500\d{3}2$/);
  assert((await rows("#records")).length < 50 && data.sent.bytes < run.length / 10);

  await page.fill("#records input", "r77777");
  await see("#records [role=status]", "1 of 1,000,000 reads, after searching 32,768");
  await page.click("#search-on");
  await see("#records [role=status]", /^11 of 1,000,000 reads$/);
  await page.click("#records [role=option]:has-text('r777779')");
  await see("#note", "r777779");
});

test("a read that stalls can be cancelled, and made again", async () => {
  /** @type {((value: unknown) => void) | undefined} */
  let onDropped;
  const url = await listen((request, response) => {
    if (onDropped) response.on("close", onDropped);
    else send(request, response, genome);
  });
  await visit(`url=${url}/genome.aet`);
  await see("#records [role=option]", "chr2");
  await see("#text", "ACGT");
  const dropped = new Promise((resolve) => (onDropped = resolve));
  await Promise.all([
    page.waitForRequest(`${url}/genome.aet`),
    enter("#part", "chr2:2000001-2000009"),
  ]);
  await page.click("#reading button");
  await see("#note", "Cancelled");
  await dropped;
  onDropped = undefined;
  await page.press("#part", "Enter");
  await see("#text", chr2.slice(2e6, 2e6 + 9));
});

test("a file that is damaged or not ours gets advice", async () => {
  await visit(`url=${data.url}/plain.fa`);
  await see("#error", /plain FASTA.*apexz compress plain\.fa -o plain\.fa\.apz/s);
  await choose("r.fq.gz", gzipSync(reads[0]));
  await see("#error", "apexz compress r.fq.gz --gunzip -o r.fq.apz");
  await choose("cut.aet", genome.subarray(0, 5000));
  await see("#error", /(truncated|cut short).*apexz decompress --salvage cut\.aet/s);
  await choose("cut.apz", cohort.subarray(0, 500));
  await see("#error", "--salvage cut.apz");
  await choose("empty.apz", Buffer.alloc(0));
  await see("#error", "The file is empty");
  await choose("a.nc", Buffer.from("\x89HDF\r\n\x1a\n", "latin1"));
  await see("#error", "not an .apz, .aet or .fsz file");
});

test("nothing sticks out of a window that becomes narrow", async () => {
  await visit(`url=${data.url}/genome.aet&part=chr2`);
  await see("#note", "1–3,000 of");
  await page.setViewportSize({ width: 380, height: 700 });
  await page.waitForFunction(() =>
    [...document.querySelectorAll("html, main")].every((it) => it.scrollWidth <= it.clientWidth),
  );
});
