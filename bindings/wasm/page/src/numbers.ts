// Numbers, and how the page writes them.

export const formatCount = new Intl.NumberFormat("en").format;

export function plural(count: number, noun: string): string {
  return `${formatCount(count)} ${noun}${count === 1 ? "" : "s"}`;
}

export function formatSize(bytes: number): string {
  if (bytes < 1000) return plural(bytes, "byte");
  const rounded = Number(bytes.toPrecision(3));
  const power = Math.floor(Math.log10(rounded) / 3);
  return `${rounded / 1000 ** power} ${"kMGTPE"[power - 1]}B`;
}

export function formatShape(shape: readonly number[]): string {
  return shape.map(formatCount).join(" × ") || "one value";
}

/** `value` to at most so many significant digits, with an exponent if it is very large or small. */
export function formatValue(value: number, digits = 7): string {
  const rounded = Number(value.toPrecision(digits));
  const isPlain = rounded === 0 || (Math.abs(rounded) >= 1e-4 && Math.abs(rounded) < 1e7);
  return isPlain ? String(rounded) : rounded.toExponential().replace("+", "");
}

export function clamp(value: number, low: number, high: number): number {
  return Math.max(low, Math.min(value, high));
}
