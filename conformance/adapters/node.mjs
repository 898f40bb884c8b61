// The WebAssembly package as a decoder for `apexz-conformance judge --batch`, on a little-endian
// machine: node node.mjs DIST

import { join } from "node:path";
import { pathToFileURL } from "node:url";

const library = pathToFileURL(join(process.argv[2], "index.js")).href;
const { ApexzError, open, openArchive } = await import(library);

/** Values of `size` bytes, from C order to Fortran order.
 * @param {Buffer} values @param {number} size @param {number[]} shape */
function transposed(values, size, shape) {
  const out = Buffer.alloc(values.length);
  for (let to = 0; to * size < values.length; to++) {
    let [from, rest] = [0, to];
    for (const length of shape) {
      [from, rest] = [from * length + (rest % length), Math.floor(rest / length)];
    }
    values.copy(out, to * size, from * size, (from + 1) * size);
  }
  return out;
}

/** @param {Buffer} bytes @returns {Promise<Uint8Array>} */
async function decode(bytes) {
  // A third of the files go the way of files and URLs, through the cache of pages.
  const source = bytes.length % 3 === 0 ? new Blob([bytes]) : bytes;
  // The original of an `.apz` is bytes, even if it is a field.
  const file = await (bytes[0] === 0x89 ? openArchive(source) : open(source));
  try {
    if (file.codec === "lossless") return await file.decompress();
    const { values, shape } = await file.slice();
    const all = Buffer.from(values.buffer);
    // A slice comes in C order, however the file stores it.
    return bytes[13] & 2 ? transposed(all, values.BYTES_PER_ELEMENT, shape) : all;
  } finally {
    file.close();
  }
}

let pending = Buffer.alloc(0);
for await (const piece of process.stdin) {
  pending = Buffer.concat([pending, piece]);
  const start = pending.indexOf("\n") + 1;
  if (start === 0 || pending.length < start + Number(pending.subarray(0, start))) continue;
  try {
    const original = await decode(pending.subarray(start));
    process.stdout.write(`ok ${original.length}\n`);
    process.stdout.write(original);
  } catch (error) {
    if (!(error instanceof ApexzError) || error.code !== "damaged") throw error;
    process.stdout.write(`refused ${error.message}\n`);
  }
  pending = Buffer.alloc(0);
}
