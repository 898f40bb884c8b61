/** What a file or a URL is called. A URL's query is left out, since it may hold a signature. */
export function nameOf(source: string | File): string {
  if (source instanceof File) return source.name;
  const last =
    source
      .replace(/[?#].*/s, "")
      .split("/")
      .at(-1) || "The address";
  try {
    return decodeURIComponent(last);
  } catch {
    return last;
  }
}
