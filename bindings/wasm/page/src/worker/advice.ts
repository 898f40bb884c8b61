// What to do with a file that is damaged, or none of ours.

import { ApexzError } from "apexz";
import { nameOf } from "../source.js";

/** The patterns here are for a file's first bytes, read as Latin-1. */
const OURS = /^(\x89APZ|ACEPX2|FSZ)/;
/** What a familiar file is, and the flags that compressing it needs. */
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
  const response = await fetch(source, { headers, cache: "no-store" });
  if (response.status === 416) return new ArrayBuffer(0);
  if (!response.ok) throw new Error(`HTTP ${response.status}`);
  return response.arrayBuffer();
}

function advise(message: string, head: string, name: string): string {
  const word = /^\w[\w.+-]*$/.test(name) ? name : "FILE";
  if (head === "") return "The file is empty.";
  if (OURS.test(head)) {
    return `${message}\nTo recover what is intact:\napexz decompress --salvage ${word} -o recovered`;
  }
  const format = FORMATS.find(([pattern]) => pattern.test(head));
  if (!format) return "This is not an .apz, .aet or .fsz file, or its first bytes are damaged.";
  const [, what, flags] = format;
  const command = `apexz compress ${word}${flags} -o ${word.replace(/\.gz$/, "")}.apz`;
  return `This is ${what}, not an apexz file. Compress it, and open the result:\n${command}`;
}

/** The message of `error`. If that blames the file, this says what to do. */
export async function explain(error: unknown, source: string | File): Promise<string> {
  const message = error instanceof Error ? error.message : String(error);
  if (!(error instanceof ApexzError && error.code === "damaged")) return message;
  return headOf(source).then(
    (head) => advise(message, String.fromCharCode(...new Uint8Array(head)), nameOf(source)),
    () => message,
  );
}
