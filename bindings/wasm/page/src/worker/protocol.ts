// What the page and its worker say to each other.

import type {
  FloatArray,
  Locus,
  Member,
  SequenceRecord,
  SliceOptions,
  Letters,
  Slice,
  Span,
} from "apexz";

/** A file, or one member of it. */
export interface Target {
  source: string | File;
  /** Tells one opening of a source from the next. */
  opening: number;
  member?: string;
}

export interface FileFacts {
  members: readonly Member[];
  verified: boolean;
  warning?: string;
}

export type ArrayFacts = Pick<FloatArray, "storedType" | "shape" | "bound" | "pointwise" | "fill">;

export interface SequenceFacts {
  format: "fasta" | "fastq";
  count: number;
  size: number;
}

export type Contents =
  | ({ kind: "array" } & ArrayFacts)
  | ({ kind: "sequences" } & SequenceFacts)
  | { kind: "bytes"; size: number };

export interface NumberedRecord extends SequenceRecord {
  record: number;
}

/** All that the worker does. */
export interface Calls {
  file(): FileFacts;
  contents(): Contents;
  bytes(offset: number, length: number): Uint8Array;
  /** Those of the records `start..end` whose names contain `text`, in either case. */
  records(start: number, end: number, text: string): NumberedRecord[];
  /** The first record that has exactly this name, if any. It asks the index, and reads no others. */
  named(name: string): NumberedRecord[];
  locate(region: string): Locus;
  description(record: number): string;
  letters(record: number, start: number, end: number): Letters;
  spans(slice: string): Span[];
  slice(slice: string): Slice;
}

/** How a call is followed and stopped. */
export type Control = SliceOptions;

export type Request =
  | { id: number; target: Target; name: keyof Calls; args: unknown[] }
  | { id: number; isCancelled: true };

export type Reply = { id: number } & ({ share: number } | { result: unknown } | { error: string });
