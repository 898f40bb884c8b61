// The worker: takes calls from the page, and replies with their progress and results.

import { explain } from "./advice.js";
import { calls } from "./calls.js";
import type { Reply, Request } from "./protocol.js";

/** The milliseconds between reports of progress. */
const INTERVAL = 50;

const running = new Map<number, AbortController>();
const reply: (message: Reply) => void = postMessage;

onmessage = async ({ data }: MessageEvent<Request>) => {
  const { id } = data;
  if ("isCancelled" in data) return running.get(id)?.abort();

  const controller = new AbortController();
  let reported = performance.now();
  const onProgress = async (share: number): Promise<void> => {
    if (performance.now() - reported < INTERVAL) return;
    reply({ id, share });
    // Decoding from the cache never waits, so a request to cancel would not be heard.
    await new Promise((resolve) => setTimeout(resolve));
    reported = performance.now();
  };
  running.set(id, controller);
  try {
    const call = calls(data.target, { signal: controller.signal, onProgress })[data.name];
    reply({ id, result: await (call as (...args: unknown[]) => unknown)(...data.args) });
  } catch (error) {
    reply({ id, error: await explain(error, data.target.source) });
  } finally {
    running.delete(id);
  }
};
