// The page's side of the worker, which fetches and decodes.

import type { Calls, Control, Reply, Request, Target } from "./protocol.js";

interface Pending extends Control {
  resolve(result: unknown): void;
  reject(error: unknown): void;
}

const pending = new Map<number, Pending>();
let worker: Worker | undefined;
let lastId = 0;

function start(): Worker {
  const started = new Worker(new URL("./worker.js", import.meta.url), { type: "module" });
  started.onmessage = ({ data }: MessageEvent<Reply>) => {
    const call = pending.get(data.id);
    if ("share" in data) call?.onProgress?.(data.share);
    else if ("result" in data) call?.resolve(data.result);
    else call?.reject(new Error(data.error));
  };
  started.onerror = () =>
    stopWorker(new Error("The decoder did not load. Is ../dist built and served?"));
  return started;
}

function send(request: Request): void {
  (worker ??= start()).postMessage(request);
}

/** Ends all calls at once, with their downloads. The next call opens its file again. */
export function stopWorker(reason: Error = new DOMException("cancelled", "AbortError")): void {
  worker?.terminate();
  worker = undefined;
  for (const call of pending.values()) call.reject(reason);
}

/** Makes calls about one target. */
export class Remote {
  readonly #target: Target;

  constructor(target: Target) {
    this.#target = target;
  }

  member(member: string | undefined): Remote {
    return new Remote({ ...this.#target, member });
  }

  async call<Name extends keyof Calls>(
    { signal, onProgress }: Control,
    name: Name,
    ...args: Parameters<Calls[Name]>
  ): Promise<ReturnType<Calls[Name]>> {
    signal?.throwIfAborted();
    const id = ++lastId;
    const cancel = (): void => {
      pending.get(id)?.reject(signal?.reason);
      if (worker) send({ id, isCancelled: true });
    };
    signal?.addEventListener("abort", cancel);
    try {
      return (await new Promise((resolve, reject) => {
        pending.set(id, { resolve, reject, onProgress });
        send({ id, target: this.#target, name, args });
      })) as ReturnType<Calls[Name]>;
    } finally {
      pending.delete(id);
      signal?.removeEventListener("abort", cancel);
    }
  }
}
