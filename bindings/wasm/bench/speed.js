// Prints how fast each file decodes from memory: node bench/speed.js FILE…

import { readFileSync } from "node:fs";
import { open } from "apexz";

const REPEATS = 12;

for (const path of process.argv.slice(2)) {
  const file = await open(readFileSync(path));
  let best = 0;
  for (let i = 0; i < REPEATS; i++) {
    const start = process.cpuUsage();
    const whole = file.codec === "float" ? (await file.slice()).values : await file.decompress();
    const { user, system } = process.cpuUsage(start);
    best = Math.max(best, whole.byteLength / (user + system));
  }
  console.log(`${path}: ${best.toFixed(0)} MB/s`);
}
