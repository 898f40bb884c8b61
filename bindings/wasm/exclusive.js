// Lists the functions of a module that match a pattern, and all that can be reached only through them:
// wasm-dis FILE | node exclusive.js PATTERN

import { text } from "node:stream/consumers";

const isEntry = RegExp.prototype.test.bind(new RegExp(process.argv[2]));
const names = (/** @type {string} */ part, /** @type {RegExp} */ pattern) =>
  Array.from(part.matchAll(pattern), (match) => match[1]);

const [head, ...functions] = (await text(process.stdin)).split(/^ \(func (?=\$)/m);
const callees = new Map(
  functions.map((body) => [names(body, /^\$(\S+)/g)[0], names(body, /\(call \$([^\s)]+)/g)]),
);
if (![...callees.keys()].some(isEntry)) throw new Error(`no function matches ${process.argv[2]}`);

// Whatever is exported or in the table can be called from anywhere.
const roots = head.match(/^ \((export|elem) .*/gm)?.join("\n") ?? "";
const kept = new Set(names(roots, /\$([^\s)]+)/g).filter((name) => !isEntry(name)));
for (const name of kept) {
  for (const callee of callees.get(name) ?? []) if (!isEntry(callee)) kept.add(callee);
}
console.log([...callees.keys()].filter((name) => !kept.has(name)).join("\n"));
