// The controls that open a file or a URL.

import { type Address, address, go } from "./address.js";
import { find, input } from "./dom.js";
import type { Target } from "./worker/protocol.js";

export type Opening = Omit<Target, "member">;

const [chooser, url] = [input("#file"), input("#url")];
/** The local files that were opened, by name, for the Back button. */
const files = new Map<string, File>();
let latest: Opening | undefined;
let count = 0;

/** What `address` opens, if the page can reach it. It stays the same object until that changes. */
export function openingOf(address: Address): Opening | undefined {
  const source = address.url ? absolute(address.url) : files.get(address.file ?? "");
  if (source !== latest?.source) {
    latest = source ? { source, opening: ++count } : undefined;
    url.value = address.url ?? "";
  }
  return latest;
}

/** The worker would take a relative URL from its own folder. It reports one that is malformed. */
function absolute(text: string): string {
  return URL.canParse(text, location.href) ? new URL(text, location.href).href : text;
}

/** Opens a source afresh. If it is the one in the address, the view stays. */
function open(next: Pick<Address, "url" | "file">): void {
  latest = undefined;
  go(next.url === address().url && next.file === address().file ? address() : next);
}

function openFile(file: File | undefined): void {
  if (!file) return;
  files.set(file.name, file);
  open({ file: file.name });
}

find("#choose").onclick = () => chooser.click();
chooser.onchange = () => {
  openFile(chooser.files?.[0]);
  // Choosing the same file again is then a change too.
  chooser.value = "";
};
find("#open").onsubmit = (event) => {
  event.preventDefault();
  const [text, file] = [url.value.trim(), files.get(address().file ?? "")];
  if (text) open({ url: text });
  else if (file) openFile(file);
  else url.focus();
};
document.ondragover = (event) => {
  if (event.dataTransfer?.types.includes("Files")) event.preventDefault();
};
document.ondrop = (event) => {
  const file = event.dataTransfer?.files[0];
  if (file) event.preventDefault();
  openFile(file);
};
