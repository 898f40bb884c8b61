// Shows what is neither sequences nor an array: as text, or else in hexadecimal.

import type { Task } from "../activity.js";
import type { Address } from "../address.js";
import { formatCount, formatSize } from "../numbers.js";
import type { Shown, View } from "../view.js";
import type { Remote } from "../worker/client.js";
import { line, pageAt, section, showLines, showPager, text } from "./pager.js";

const PAGING = { length: 4096, origin: 0 };
const ROW = 16;

export class BytesView implements View {
  readonly about: string;
  readonly section = section;
  readonly partLabel = "Offset";
  readonly partHint = "In bytes, from 0";
  readonly #remote: Remote;
  readonly #size: number;

  constructor(remote: Remote, size: number) {
    this.#remote = remote;
    this.#size = size;
    this.about = formatSize(size);
  }

  async show({ at, part }: Address, task: Task): Promise<Shown> {
    const offset = Number((at ?? part ?? "0").replaceAll(",", ""));
    if (!Number.isInteger(offset) || offset < 0 || offset >= Math.max(this.#size, 1)) {
      throw new Error(`an offset must be a whole number below ${formatCount(this.#size)}`);
    }
    const whole = { start: 0, end: this.#size };
    const page = pageAt(whole, offset, PAGING.length);
    const bytes = await this.#remote.call(task, "bytes", page.start, page.end - page.start);
    showPager(whole, page, PAGING, task);

    const decoded = new TextDecoder().decode(bytes);
    // The ends of a page may cut a character in two.
    if (/[\0-\b\ufffd]/.test(decoded.replace(/^\ufffd{1,3}|\ufffd$/g, "")))
      showHex(bytes, offset, this.#size);
    else Object.assign(text, { className: "wrapped", textContent: decoded });

    const notes = [`${formatCount(bytes.length)} of ${formatCount(this.#size)} bytes`];
    if (offset === 0 && /^[>@]/.test(decoded)) {
      notes.push(
        "No sequence index is stored. To list the sequences, decompress the file and compress it with apexz",
      );
    }
    return { part: formatCount(offset), notes };
  }
}

function showHex(bytes: Uint8Array, offset: number, size: number): void {
  const lines = [];
  for (let at = 0; at < bytes.length; at += ROW) {
    const row = [...bytes.subarray(at, at + ROW)];
    const hex = row.map((byte) => byte.toString(16).padStart(2, "0")).join(" ");
    const ascii = String.fromCharCode(...row).replace(/[^ -~]/g, ".");
    lines.push(line(formatCount(offset + at), [hex.padEnd(3 * ROW), ascii]));
  }
  showLines(lines, formatCount(size));
}
