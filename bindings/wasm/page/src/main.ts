// The viewer. Each control only changes the address, and the page then shows what that names.

import { Activity, type Task } from "./activity.js";
import { type Address, address, change, follow } from "./address.js";
import { find, input } from "./dom.js";
import { FieldView } from "./field/view.js";
import { memberList } from "./lists/members.js";
import { recordList } from "./lists/records.js";
import { plural } from "./numbers.js";
import { type Opening, openingOf } from "./opener.js";
import { nameOf } from "./source.js";
import { BytesView } from "./text/bytes.js";
import { SequenceView } from "./text/sequence.js";
import type { View } from "./view.js";
import { Remote, stopWorker } from "./worker/client.js";
import type { FileFacts } from "./worker/protocol.js";

interface OpenFile extends FileFacts {
  opening: Opening;
  /** What was shown of it last. */
  last?: Pick<Address, "member" | "part" | "at"> & Pick<View, "partLabel">;
}

/** The file, and the member of it, that the page is set up for. */
let file: OpenFile | undefined;
let shown: { member: string | undefined; view: View } | undefined;

const activity = new Activity(find("#reading"), () => {
  stopWorker();
  if (shown) shown.view.section.hidden = true;
  find("#note").textContent = "Cancelled.";
});

function setTitle(name: string, member?: string): void {
  const title = member ? `${name} › ${member}` : name;
  find("#name").textContent = title;
  document.title = title ? `${title} · apexz viewer` : "apexz viewer";
}

function closeView(): void {
  if (shown) shown.view.section.hidden = true;
  shown = undefined;
  recordList.close();
  find("#show").hidden = true;
  find("#about").textContent = find("#note").textContent = "";
}

async function openView(remote: Remote, task: Task): Promise<View> {
  const contents = await remote.call(task, "contents");
  switch (contents.kind) {
    case "array":
      return new FieldView(remote, contents);
    case "sequences":
      recordList.open(remote, contents);
      return new SequenceView(remote, contents);
    case "bytes":
      return new BytesView(remote, contents.size);
  }
}

/** Sets the page up for the file that `address` names. */
async function enterFile(address: Address, task: Task): Promise<OpenFile | undefined> {
  const opening = openingOf(address);
  if (opening && opening === file?.opening) return file;
  file = undefined;
  closeView();
  memberList.open([]);
  setTitle(opening ? nameOf(opening.source) : (address.file ?? ""));
  find("#welcome").hidden = Boolean(opening ?? address.file);
  if (opening) {
    file = { opening, ...(await new Remote(opening).call(task, "file")) };
    memberList.open(file.members);
  } else if (address.file) {
    find("#note").textContent = "Choose this file again to return to the view.";
  }
  return file;
}

/** Sets the page up for a member of the file, or for all of it. */
async function enterMember(
  { opening, members, verified, warning }: OpenFile,
  member: string | undefined,
  task: Task,
): Promise<View> {
  if (task.isLatest()) memberList.select(member);
  if (shown && shown.member === member) return shown.view;
  closeView();
  setTitle(nameOf(opening.source), member);
  const view = await openView(new Remote(opening).member(member), task);
  const whole = member === "" && plural(members.length, "member");
  const facts = [whole, view.about, verified ? "has checksums" : "no checksums", warning];
  find("#about").textContent = facts.filter(Boolean).join(" · ");
  find("#part-label").textContent = view.partLabel;
  input("#part").placeholder = input("#part").title = view.partHint;
  find("#show").hidden = false;
  shown = { member, view };
  return view;
}

async function show(address: Address, task: Task): Promise<void> {
  find("#error").textContent = "";
  const file = await enterFile(address, task);
  if (!file) return;
  const member = address.member ?? (file.members.length > 1 ? file.members[0].name : undefined);
  const view = await enterMember(file, member, task);

  // A part that was chosen in another member is kept only if it suits this one.
  const { last } = file;
  const isInherited =
    last &&
    last.member !== member &&
    (address.part ?? address.at) !== undefined &&
    last.part === address.part &&
    last.at === address.at;
  const dropPart = (): void =>
    void (task.isLatest() && change({ part: undefined, at: undefined }, "replace"));
  if (isInherited && last.partLabel !== view.partLabel) return dropPart();
  try {
    const { part, notes } = await view.show(address, task);
    if (task.isLatest()) input("#part").value = part;
    find("#note").textContent = notes.join(" · ");
    file.last = { member, part: address.part, at: address.at, partLabel: view.partLabel };
  } catch (error) {
    if (task.signal.aborted || !task.isLatest()) return;
    if (isInherited) return dropPart();
    // What is left on the page would pass for the part that was asked for.
    view.section.hidden = true;
    find("#note").textContent = "";
    input("#part").value = address.part ?? "";
    throw error;
  }
}

find("#show").onsubmit = (event) => {
  event.preventDefault();
  change({ part: input("#part").value.trim() || undefined, record: undefined, at: undefined });
};
addEventListener("resize", () => shown?.view.onResize?.());
follow(() => void activity.run((task) => show(address(), task)));
