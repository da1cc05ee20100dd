// Records one round. Its listeners exist only between `record` and `stop`.

const LEAST_MOVE_MS = 3.5; // thins a gaming mouse's 1,000 moves a second to 250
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
  // A restless pointer must leave room for the keys.
  const place = (event, name, button = "none") => keep(event,
    { event: name, x: Math.floor(event.clientX), y: Math.floor(event.clientY), button }, 0.8 * maxEvents);
  for (const type of ["mousedown", "mouseup", "dblclick"]) {
    listen(document, type, (event) => place(event, type, BUTTONS[event.button]));
  }
  listen(document, "wheel", (event) => place(event, "wheel"));
  let moved = -Infinity, over = null;
  listen(document, "pointermove", (event) => {
    // A busy browser merges moves into one event, but can still list them.
    const merged = event.getCoalescedEvents?.();
    for (const move of merged?.length ? merged : [event]) {
      if (Math.abs(move.timeStamp - moved) < LEAST_MOVE_MS) continue;
      moved = move.timeStamp;
      place(move, "mousemove");
    }
    // The browser's own mouseover also fires when the page changes under a resting pointer.
    if (event.target !== over) place(event, "mouseover");
    over = event.target;
  });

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
