// Test data, made by the apexz command, and a server for it on localhost.

import { execFileSync } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { tmpdir } from "node:os";
import { extname, join } from "node:path";
import { after } from "node:test";
import { fileURLToPath } from "node:url";

/** @import { AddressInfo } from "node:net" */
/** @import { IncomingMessage, RequestListener, ServerResponse } from "node:http" */

export const root = fileURLToPath(new URL("../../..", import.meta.url));
const tool = process.env.APEXZ ?? join(root, "target/debug/apexz");
const folder = mkdtempSync(join(tmpdir(), "apexz-"));
process.on("exit", () => rmSync(folder, { recursive: true }));

/** Runs `apexz COMMAND FILE ARGUMENTS…` on these bytes, and returns what it writes.
 * @param {string} command @param {Uint8Array | string} input @param {string[]} rest */
export function apexz(command, input, ...rest) {
  const [from, to] = [join(folder, "in"), join(folder, "out")];
  writeFileSync(from, input);
  rmSync(to, { force: true });
  execFileSync(tool, [command, from, "-o", to, ...rest], { stdio: "pipe" });
  return readFileSync(to);
}

/** An `.apz` archive with these members.
 * @param {Record<string, string | Uint8Array>} members @param {string[]} rest */
export function bundle(members, ...rest) {
  const cwd = mkdtempSync(join(folder, "members-"));
  for (const [name, text] of Object.entries(members)) writeFileSync(join(cwd, name), text);
  const command = ["compress", ...Object.keys(members), "-o", "all.apz", ...rest];
  execFileSync(tool, command, { cwd, stdio: "pipe" });
  return readFileSync(join(cwd, "all.apz"));
}

/** The same numbers in `0..1` on every run. @param {number} seed */
export function random(seed) {
  return () => (seed = (Math.imul(seed, 1664525) + 1013904223) >>> 0) / 2 ** 32;
}

/** Random bases with a repeat now and then. @param {number} length */
export function bases(length) {
  const next = random(length);
  const letters = Buffer.alloc(length);
  for (let i = 0; i < length; i++) {
    letters[i] = i % 5000 > 4700 ? letters[i - 3000] | 0x20 : "ACGT".charCodeAt(4 * next());
  }
  return letters.toString();
}

/** @param {Record<string, string>} records */
export function fasta(records) {
  const entries = Object.entries(records);
  return entries.map(([name, text]) => `>${name}\n${text.replace(/.{1,60}/g, "$&\n")}`).join("");
}

/** A safetensors file of these tensors.
 * @param {Record<string, {type: string, shape: number[], values: Uint8Array}>} tensors */
export function safetensors(tensors) {
  let end = 0;
  const entries = Object.entries(tensors).map(([name, { type, shape, values }]) => {
    return [name, { dtype: type, shape, data_offsets: [end, (end += values.length)] }];
  });
  const header = Buffer.from(JSON.stringify(Object.fromEntries(entries)));
  const length = Buffer.alloc(8);
  length.writeUInt32LE(header.length);
  return Buffer.concat([length, header, ...Object.values(tensors).map((it) => it.values)]);
}

/** Starts a server that lasts as long as the test file. @param {RequestListener} listener */
export async function listen(listener) {
  const server = createServer(listener);
  await new Promise((resolve) => server.listen(0, "127.0.0.1", () => resolve(server.unref())));
  after(() => server.close().closeAllConnections());
  return `http://127.0.0.1:${/** @type {AddressInfo} */ (server.address()).port}`;
}

/** Answers a request for `file`, or for a range of it, to any origin. Returns the body's length.
 * @param {IncomingMessage} request @param {ServerResponse} response @param {Uint8Array} file */
export function send(request, response, file) {
  const range = /^bytes=(\d+)-(\d+)?$/.exec(request.headers.range ?? "");
  const start = Number(range?.[1] ?? 0);
  const body = file.subarray(start, Number(range?.[2] ?? file.length) + 1);
  response.setHeader("Access-Control-Allow-Origin", "*");
  response.setHeader("Content-Length", body.length);
  if (start >= file.length) response.statusCode = 416;
  else if (range) {
    response.statusCode = 206;
    response.setHeader("Content-Range", `bytes ${start}-${start + body.length - 1}/${file.length}`);
  }
  response.end(body);
  return request.method === "HEAD" ? 0 : body.length;
}

/** Serves `files`, and counts what it sends. @param {Record<string, Uint8Array>} files */
export async function serve(files) {
  /** @type {Record<string, string>} */
  const types = { html: "text/html", js: "text/javascript", css: "text/css" };
  const sent = { requests: 0, bytes: 0, missing: 0 };
  const url = await listen((request, response) => {
    const name = request.url?.slice(1) ?? "";
    if (!Object.hasOwn(files, name)) {
      sent.missing += 1;
      return response.writeHead(404).end();
    }
    response.setHeader("Content-Type", types[extname(name).slice(1)] ?? "application/octet-stream");
    sent.requests += 1;
    sent.bytes += send(request, response, files[name]);
  });
  return { url, sent };
}
