import { Archive } from "./archive.js";
import { FloatArray } from "./array.js";
import type { HttpOptions } from "./download.js";
import { Engine } from "./engine.js";
import { ApexzError, checkCount } from "./error.js";
import { Handle } from "./handle.js";
import { openUrl } from "./http.js";
import { PageCache, type Reader, type Storage, inMemory, reading } from "./storage.js";

export type { Archive, Member } from "./archive.js";
export type { FloatArray, Slice, SliceOptions, Span } from "./array.js";
export type { HttpOptions } from "./download.js";
export { ApexzError, type ErrorCode } from "./error.js";
export type { Letters, Locus, Region, SequenceRecord, Sequences } from "./sequences.js";
export type { Reader } from "./storage.js";

/** A file's bytes, a `Blob` or `File`, the URL of a server that honours Range, or any reader. */
export type Source = ArrayBufferView | ArrayBuffer | Blob | string | URL | Reader;

export interface OpenOptions extends HttpOptions {
  /** The most bytes of one result, or of the decoder's scratch. More is a `memory` error. */
  memoryLimit?: number;
}

/** The first byte of an `.apz` file, and of no other that apexz reads. */
const DENSE_MARK = 0x89;

/**
 * Opens an archive or an array; `codec` tells which. An array is an `.fsz` file, or an `.apz` that is
 * one field. Only the framing is read.
 */
export async function open(source: Source, options?: OpenOptions): Promise<Archive | FloatArray> {
  const { array, archive } = await openAny(source, options);
  return array ?? archive!;
}

/** Like `open`, for a file that must be an `.aet` or `.apz` archive. A field is read as bytes. */
export async function openArchive(source: Source, options?: OpenOptions): Promise<Archive> {
  const { array, archive } = await openAny(source, options);
  if (archive) return archive;
  array!.close();
  throw new ApexzError("invalid", "the file is a float array, not a lossless archive");
}

/** Like `open`, for a file that must be an array. */
export async function openArray(source: Source, options?: OpenOptions): Promise<FloatArray> {
  const file = await open(source, options);
  if (file.codec === "float") return file;
  file.close();
  throw new ApexzError("invalid", "the file is a lossless archive, not a float array");
}

/** The file as all that it can be, which for a field is both. */
async function openAny(
  source: Source,
  options?: OpenOptions,
): Promise<{ array?: FloatArray; archive?: Archive }> {
  const memoryLimit = options?.memoryLimit;
  if (memoryLimit !== undefined) checkCount("memoryLimit", memoryLimit);
  const storage = await storageOf(source, options);
  const [cursor, first] = [storage.cursor(), new Uint8Array(Math.min(storage.size, 1))];
  while (!cursor.copy(first, 0)) await cursor.load(0, 1);
  const engine = await Engine.shared(first[0] === DENSE_MARK);
  const numbers = [storage.size, memoryLimit ?? -1];
  const { values } = await engine.run(cursor, { name: "open", numbers });
  const [pointer, isFloat] = [values.pop() as number, values[0] === "float"];
  const handle = new Handle(engine, storage, pointer, isFloat ? "close_array" : "close_archive");
  if (isFloat) return { array: new FloatArray(handle, values) };
  const field = await handle.prepare();
  const array = field.length > 0 ? new FloatArray(handle, field) : undefined;
  return { array, archive: new Archive(handle, values) };
}

async function storageOf(source: Source, options?: OpenOptions): Promise<Storage> {
  if (source instanceof ArrayBuffer) return inMemory(new Uint8Array(source));
  if (ArrayBuffer.isView(source)) {
    return inMemory(new Uint8Array(source.buffer, source.byteOffset, source.byteLength));
  }
  if (typeof source === "string" || source instanceof URL) {
    // The likely module downloads while the server answers. If it is needed, it reports its errors.
    Engine.shared(/\.apz\b/.test(String(source))).catch(() => {});
    return new PageCache(await reading(() => openUrl(source, options)));
  }
  if (source instanceof Blob) {
    const read = async (offset: number, length: number) =>
      new Uint8Array(await source.slice(offset, offset + length).arrayBuffer());
    return new PageCache({ size: source.size, read });
  }
  if (typeof source?.read !== "function") {
    throw new ApexzError("invalid", "the source must be bytes, a Blob, a URL or a reader");
  }
  checkCount("a reader's size", source.size);
  return new PageCache(source);
}
