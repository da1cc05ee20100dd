// What the participant sees and clicks. The operator's words are only ever set as text.

const DOUBLE_MS = 400, DOUBLE_PIXELS = 24;

export const $ = (id) => document.getElementById(id);
export const make = (tag, properties) => Object.assign(document.createElement(tag), properties);
export const clicked = (element) => new Promise((resolve) => { element.onclick = resolve; });

export function show(id) {
  for (const section of document.querySelectorAll("section")) section.hidden = section.id !== id;
  $("running").hidden = ["loading", "consent", "welcome", "done"].includes(id);
  document.body.classList.toggle("running", !$("running").hidden);
  // The pressed button is gone, so the keyboard and screen readers go on from the heading.
  Object.assign($(id).querySelector("h1"), { tabIndex: -1 }).focus({ preventScroll: true });
  scrollTo(0, 0);
}

export function say(text) {
  Object.assign($("message"), { textContent: text, hidden: !text });
  if (text) scrollTo(0, 0);
}

// A button is off only with a reason, which stands below it.
export function bar(id, reason) {
  $(id).disabled = Boolean(reason);
  $(`${id}-why`).textContent = reason || "";
}

// The second half of a double click or tap must not work whatever has come under it since.
let last = null;
function ignoreSecond(event) {
  const isNear = last && event.timeStamp - last.timeStamp < DOUBLE_MS
    && Math.hypot(event.screenX - last.screenX, event.screenY - last.screenY) < DOUBLE_PIXELS;
  const isSecond = event.detail > 1 || (event.detail === 1 && isNear);
  if (isSecond && last?.target.closest("button")) {
    event.preventDefault();
    event.stopPropagation();
  } else if (event.type === "click") {
    last = { timeStamp: event.timeStamp, screenX: event.screenX, screenY: event.screenY, target: event.target };
  }
}
// On the way down it would also take the focus from the copying box.
for (const type of ["mousedown", "click"]) document.addEventListener(type, ignoreSecond, true);
