// Records one round. Its listeners exist only between `record` and `stop`.

const POINTER = ["mousemove", "mousedown", "mouseup", "dblclick", "wheel", "mouseover"];
const BUTTONS = ["left", "middle", "right"];

// Times are the browser's event timestamps, in milliseconds after `origin`.
export function record(box, origin, maxEvents) {
  const events = [], visits = [], held = new Map(), listening = new AbortController();
  const since = (event) => Math.round(10 * (event.timeStamp - origin)) / 10;
  const listen = (target, type, handle) => target.addEventListener(
    type, (event) => event.isTrusted && handle(event), { signal: listening.signal, passive: true });
  const keep = (event, details, limit = maxEvents) => {
    if (events.length < limit) events.push({ time: since(event), event: event.type, ...details });
  };

  listen(box, "keydown", (event) => {
    if (event.repeat) return;
    // Shift can change what a key prints before it is released, so it keeps its first name.
    held.set(event.code, /^\P{Cc}{1,32}$/u.test(event.key) ? event.key : "Unidentified");
    keep(event, { key: held.get(event.code) });
  });
  listen(document, "keyup", (event) => {
    if (held.has(event.code)) keep(event, { key: held.get(event.code) });
    held.delete(event.code);
  });
  for (const type of POINTER) {
    listen(document, type, (event) => {
      const button = (/down|up|click/.test(type) && BUTTONS[event.button]) || "none";
      // A restless pointer must leave room for the keys.
      keep(event, { x: event.clientX, y: event.clientY, button }, 0.8 * maxEvents);
    });
  }

  return {
    visit: (page, event) => visits.push({ time: since(event), page }),
    stop() {
      listening.abort();
      const { width, height, colorDepth: depth } = screen;
      const agent = navigator.userAgent.slice(0, 500) || "unknown";
      return { events, visits, browser: { agent, width, height, depth, history: history.length } };
    },
  };
}
