// Answers the page's calls from the file that it has open.

import { ApexzError, type Archive, type FloatArray, type Sequences, open } from "apexz";
import type { Calls, Contents, Control, Target } from "./protocol.js";

type Answers = {
  [Name in keyof Calls]: (...args: Parameters<Calls[Name]>) => Promise<ReturnType<Calls[Name]>>;
};

/** Keeps what was opened last, unless that failed. The garbage collector closes the rest. */
class Latest<T> {
  #key: string | undefined;
  #value!: Promise<T>;

  get(key: string, make: () => Promise<T>): Promise<T> {
    if (key !== this.#key) {
      [this.#key, this.#value] = [key, make()];
      this.#value.catch(() => key === this.#key && (this.#key = undefined));
    }
    return this.#value;
  }
}

const files = new Latest<Archive | FloatArray>();
const members = new Latest<Archive | FloatArray>();

/** Gives nothing for a call that does not apply, such as one for the sequences of a text. */
function unlessInvalid(error: unknown): undefined {
  if (!(error instanceof ApexzError && error.code === "invalid")) throw error;
}

function openFile({ source, opening }: Target): Promise<Archive | FloatArray> {
  return files.get(String(opening), () => open(source));
}

async function openTarget(target: Target): Promise<Archive | FloatArray> {
  const [file, { opening, member }] = [await openFile(target), target];
  if (!member || file.codec === "float") return file;
  return members.get(
    `${opening} ${member}`,
    async () => (await file.array(member).catch(unlessInvalid)) ?? file.member(member),
  );
}

async function contentsOf(file: Archive | FloatArray): Promise<Contents> {
  if (file.codec === "float") return { kind: "array", ...file };
  const [sequences, { size }] = [await file.sequences().catch(unlessInvalid), file];
  return sequences ? { kind: "sequences", size, ...sequences } : { kind: "bytes", size };
}

/** The page makes only the calls that suit the contents. */
export function calls(target: Target, control: Control): Answers {
  const array = () => openTarget(target) as Promise<FloatArray>;
  const archive = () => openTarget(target) as Promise<Archive>;
  const sequences = async (): Promise<Sequences> => (await archive()).sequences();
  return {
    file: async () => ({ members: [], ...(await openFile(target)) }),
    contents: async () => contentsOf(await openTarget(target)),
    bytes: async (offset, length) => (await archive()).read(offset, length),
    async records(start, end, text) {
      const [records, wanted] = [await (await sequences()).records(start, end), text.toLowerCase()];
      return records.flatMap((it, i) =>
        it.name.toLowerCase().includes(wanted) ? { ...it, record: start + i } : [],
      );
    },
    async named(name) {
      const locus = await (await sequences()).locate(name).catch(unlessInvalid);
      return locus ? [locus] : [];
    },
    locate: async (region) => (await sequences()).locate(region),
    description: async (record) => (await sequences()).description(record),
    letters: async (record, start, end) => (await sequences()).letters(record, start, end),
    spans: async (slice) => (await array()).locate(slice),
    slice: async (slice) => (await array()).slice(slice, control),
  };
}
