// Shows a region of a genome or a slice of a field. Whatever comes from a file is set as text.

import { open } from "../dist/index.js";

/** @import { FloatArray, Sequences, Slice, Source } from "../dist/index.js" */

/**
 * What the page shows of an open file. `show` reads a part, and returns what puts it on the page.
 * @typedef {{about: string, label: string, first: string, names: string[],
 *   show(part: string): Promise<() => void>}} View
 */

const MAX_LETTERS = 100_000;
const MAX_NAMES = 200;
const MAX_SIDE = 2048;

const element = (/** @type {string} */ id) =>
  /** @type {HTMLElement} */ (document.getElementById(id));
const input = (/** @type {string} */ id) => /** @type {HTMLInputElement} */ (element(id));
const picture = /** @type {HTMLCanvasElement} */ (element("picture"));
const number = new Intl.NumberFormat("en").format;

/** @type {View | undefined} */
let view;
/** The latest request. An earlier one that ends after it is dropped. */
let turn = 0;

/** @param {Sequences} sequences @returns {Promise<View>} */
async function genomeView(sequences) {
  const records = await sequences.records(0, MAX_NAMES);
  const [{ name, length }] = records;
  return {
    about: `${sequences.format.toUpperCase()}, records: ${number(sequences.count)}`,
    label: "Region",
    first: length > 600 ? `${name}:1-600` : name,
    names: records.map((record) => record.name),
    async show(part) {
      const { name, start, end, bases, qualities, warnings } = await sequences.region(part);
      const lines = (/** @type {string} */ letters) =>
        letters.slice(0, MAX_LETTERS).match(/.{1,60}/g) ?? [];
      if (bases.length > MAX_LETTERS) warnings.push(`the first ${number(MAX_LETTERS)} are shown`);
      const text = [...lines(bases), ...(qualities ? ["+", ...lines(qualities)] : [])].join("\n");
      return () => {
        element("note").textContent = [`${name}:${start + 1}-${end}`, ...warnings].join("; ");
        element("text").textContent = text;
        element("text").hidden = false;
      };
    },
  };
}

/** @param {FloatArray} array @returns {View} */
function fieldView(array) {
  const { shape } = array;
  const fitted = (/** @type {number} */ length) =>
    length > MAX_SIDE ? `::${Math.ceil(length / MAX_SIDE)}` : ":";
  return {
    about: `${array.type} array of ${shape.join(" × ") || "one value"}, error bound ${array.bound}`,
    label: "Slice",
    first:
      shape.map((length, axis) => (axis < shape.length - 2 ? "0" : fitted(length))).join() || "...",
    names: [],
    async show(part) {
      const slice = await array.slice(part);
      if (slice.shape.length > 2 || slice.values.length === 0) {
        throw new Error(`a picture needs one or two axes, and this has ${slice.shape.join(" × ")}`);
      }
      return () => draw(slice, array.fill);
    },
  };
}

/** Draws from dark blue to yellow, and leaves missing values clear.
 * @param {Slice} slice @param {number | undefined} fill */
function draw({ shape, values }, fill) {
  const isData = (/** @type {number} */ value) => Number.isFinite(value) && value !== fill;
  let [low, high] = [Infinity, -Infinity];
  for (const value of values) {
    if (isData(value)) [low, high] = [Math.min(low, value), Math.max(high, value)];
  }
  picture.width = shape.at(-1) ?? 1;
  picture.height = shape.at(-2) ?? 1;
  const image = new ImageData(picture.width, picture.height);
  values.forEach((value, i) => {
    const t = (value - low) / (high - low || 1);
    if (isData(value)) image.data.set([20 + 235 * t * t, 30 + 200 * t, 110 - 50 * t, 255], 4 * i);
  });
  picture.getContext("2d")?.putImageData(image, 0, 0);
  picture.hidden = false;
  element("note").textContent =
    low > high ? "no data" : `from ${low.toPrecision(5)} (blue) to ${high.toPrecision(5)} (yellow)`;
}

/** Clears the result, and shows the one that `read` prepares, or its error.
 * @param {() => Promise<() => void>} read */
async function update(read) {
  const own = ++turn;
  element("text").hidden = picture.hidden = true;
  element("error").textContent = "";
  element("note").textContent = "Reading…";
  try {
    const present = await read();
    if (own === turn) present();
  } catch (error) {
    if (own !== turn) return;
    element("note").textContent = "";
    element("error").textContent = error instanceof Error ? error.message : String(error);
  }
}

function show() {
  const current = view;
  if (current) update(() => current.show(input("part").value));
}

/** @param {Source} source */
function load(source) {
  element("show").hidden = true;
  element("about").textContent = "";
  update(async () => {
    const file = await open(source);
    const opened =
      file.codec === "float" ? fieldView(file) : await genomeView(await file.sequences());
    return () => {
      view = opened;
      element("about").textContent =
        `${view.about}; ${file.verified ? "verified" : "no checksums"}`;
      element("part-label").textContent = view.label;
      element("names").replaceChildren(...view.names.map((name) => new Option(name)));
      input("part").value = view.first;
      element("show").hidden = false;
      show();
    };
  });
}

addEventListener("submit", (event) => event.preventDefault());
element("open").addEventListener("submit", () => load(input("url").value));
element("show").addEventListener("submit", show);
input("file").addEventListener("change", () => {
  const file = input("file").files?.[0];
  if (file) load(file);
});
