// Records the mouse and the fingers, each as what it is.

const LEAST_MOVE_MS = 3.5; // thins a gaming mouse's 1,000 moves a second to 250
const BUTTONS = ["left", "middle", "right"];
const FINGERS = 10;

const rounded = (value, scale) => Math.round(scale * value) / scale; // null in JSON, if not measured

// Browsers measure on the page, so a pinch would shrink every later stroke.
function onGlass({ clientX, clientY, pageX, pageY }) {
  const { scale, pageLeft, pageTop } = visualViewport;
  return scale === 1 ? [clientX, clientY] : [scale * (pageX - pageLeft), scale * (pageY - pageTop)];
}

// Gives a test of whether a kept event is to be stored.
export function recordPointing(listen, keep) {
  const fingers = []; // the browser's id of each finger that is down
  let byFinger = false; // browsers follow a touch with mouse events
  const reported = []; // each finger's last event, which comes again for each element under another
  let byPen = false, penClicked = false, touched = false;
  let moved = -Infinity, over = null;

  for (const type of ["touchstart", "touchmove", "touchend", "touchcancel"]) {
    listen(document, type, (event) => {
      byFinger = touched = true;
      const down = [...event.touches].map((touch) => touch.identifier);
      for (const touch of event.changedTouches) {
        let finger = fingers.indexOf(touch.identifier);
        if (finger < 0 && type === "touchstart") {
          finger = [...fingers, null].findIndex((id) => !down.includes(id));
          fingers[finger] = touch.identifier;
        }
        const report = `${type} ${touch.identifier} ${event.timeStamp}`;
        if (finger < 0 || finger >= FINGERS || reported[finger] === report) continue;
        reported[finger] = report;
        const [x, y] = onGlass(touch);
        const radius = (value) => (visualViewport.scale === 1 ? rounded(value, 100) : null);
        keep(event, {
          finger, x: rounded(x, 10), y: rounded(y, 10),
          pressure: rounded(touch.force, 1000), size: radius(touch.radiusX),
          minor: radius(touch.radiusY), orientation: rounded(touch.rotationAngle, 10),
        });
        if (!down.includes(touch.identifier)) fingers[finger] = null;
      }
    });
  }

  function place(event, name, button = "none") {
    const [x, y] = onGlass(event).map(Math.floor);
    if (byFinger) return;
    penClicked ||= byPen && name === "mousedown";
    keep(event, { event: name, x, y, button, byPen: byPen || undefined });
  }
  // A pen on a touch screen gives touch events, and one on a graphics tablet does not.
  function note({ type, pointerType }) {
    byPen = pointerType === "pen";
    byFinger = pointerType === "touch" || (byPen && byFinger && type !== "pointerdown");
  }
  listen(document, "pointerdown", note);
  for (const type of ["mousedown", "mouseup", "dblclick"]) {
    listen(document, type, (event) => place(event, type, BUTTONS[event.button]));
  }
  listen(document, "wheel", (event) => place(event, "wheel"));
  listen(document, "pointermove", (event) => {
    note(event);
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
  return (kept) => !kept.byPen || penClicked || !touched; // or it only hovered over a touch screen
}
