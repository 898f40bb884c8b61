// What to do with a file that is none of ours.

import { nameOf } from "../source.js";

/** A pattern for the first bytes, read as Latin-1, what such a file is, and the flags that it needs. */
const FORMATS: [head: RegExp, what: string, flags: string][] = [
  [/^(\xef\xbb\xbf)?\s*>/, "plain FASTA", ""],
  [/^(\xef\xbb\xbf)?\s*@/, "plain FASTQ", ""],
  [/^\x1f\x8b/, "gzip data", " --gunzip"],
  [/^\x93NUMPY/, "a NumPy array", " --rel 1e-3"],
];
const HEAD_LENGTH = 64;

async function headOf(source: string | File): Promise<ArrayBuffer> {
  if (source instanceof File) return source.slice(0, HEAD_LENGTH).arrayBuffer();
  // Opening has shown that the server honours a range, or that the file is tiny.
  const headers = { Range: `bytes=0-${HEAD_LENGTH - 1}` };
  return (await fetch(source, { headers, cache: "no-store" })).arrayBuffer();
}

/** The command that makes `source` fit for the viewer, if its format is a familiar one. */
export async function advise(source: string | File): Promise<string | undefined> {
  const head = String.fromCharCode(...new Uint8Array(await headOf(source)));
  const format = FORMATS.find(([pattern]) => pattern.test(head));
  if (!format) return undefined;
  const [[, what, flags], name] = [format, nameOf(source)];
  const word = /^\w[\w.+-]*$/.test(name) ? name : "FILE";
  const command = `apexz compress ${word}${flags} -o ${word.replace(/\.gz$/, "")}.apz`;
  return `This is ${what}, not an apexz file. Compress it, and open the result:\n${command}`;
}
