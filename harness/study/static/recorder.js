// Records one round. Its listeners exist only between `record` and `stop`.

import { recordKeys } from "./keys.js";
import { recordPointing } from "./pointing.js";

const TABLET_PIXELS = 600; // across its narrow side

function device() {
  if (!matchMedia("(pointer: coarse)").matches) return "desktop";
  return Math.min(screen.width, screen.height) < TABLET_PIXELS ? "phone" : "tablet";
}

// Times are the browser's event timestamps, in milliseconds after `origin`.
export function record(box, origin, maxEvents) {
  const events = [], visits = [], listening = new AbortController();
  const since = (event) => Math.round(10 * (event.timeStamp - origin)) / 10;
  const listen = (target, type, handle) => target.addEventListener(
    type, (event) => event.isTrusted && handle(event), { signal: listening.signal, passive: true });
  const keeper = (limit) => (event, details) => {
    if (events.length < limit) events.push({ time: since(event), event: event.type, ...details });
  };
  recordKeys(box, device() !== "desktop", listen, keeper(maxEvents));
  // A restless pointer must leave room for the keys.
  const isStored = recordPointing(listen, keeper(0.8 * maxEvents));

  return {
    visit: (page, event) => visits.push({ time: since(event), page }),
    stop() {
      listening.abort();
      const { width, height, colorDepth: depth } = screen;
      const agent = navigator.userAgent.slice(0, 500) || "unknown";
      const browser = { agent, width, height, depth, history: history.length, device: device() };
      return { events: events.filter(isStored), visits, browser };
    },
  };
}
