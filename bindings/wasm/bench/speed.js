// Times a whole decode from memory, in the form that bench/claims reads: node bench/speed.js FILE

import { readFileSync } from "node:fs";
import { open } from "apexz";

const REPEATS = 12;

const file = await open(readFileSync(process.argv[2]));
let [bytes, best] = [0, Infinity];
for (let i = 0; i < REPEATS; i++) {
  const start = process.cpuUsage();
  const whole = file.codec === "float" ? (await file.slice()).values : await file.decompress();
  const { user, system } = process.cpuUsage(start);
  [bytes, best] = [whole.byteLength, Math.min(best, user + system)];
}
console.log(`file/original ${bytes}\nfile/decompress ${best / 1e6}`);
