// Records typing in the copying box: physical keys going down and up, and what soft ones type.

const NAMELESS = ["Process", "Unidentified", "Dead"];
const isName = (key) => /^[^\p{Cc}\p{Cs}]{1,32}$/u.test(key) && !NAMELESS.includes(key);
const place = ({ code, key }) => (isName(code) ? code : key); // a remote desktop may give no code

// The letters that were put into `short` at one place to make `long`, if that is all that changed.
function inserted(short, long) {
  const letters = [...long], old = [...short];
  const at = letters.findIndex((letter, index) => letter !== old[index]);
  const added = letters.splice(at, letters.length - old.length);
  return letters.join("") === short ? added : [];
}

// The one key that turns a text into another. A word that is suggested, swiped, corrected or
// converted by an input method has no name.
function keyBetween(before, after) {
  if (inserted(after, before).length) return "Backspace";
  const [key, ...more] = inserted(before, after);
  if (!key || more.length) return "Unidentified";
  return key === "\n" ? "Enter" : isName(key) ? key : "Unidentified";
}

export function recordKeys(box, isSoft, listen, keep) {
  const held = new Map(); // by place on the keyboard
  let isPhysical = false, pressed = null, text = "";

  listen(box, "keydown", (event) => {
    isPhysical = !isSoft && isName(place(event));
    pressed = event;
    if (!isPhysical || event.repeat) return;
    // Shift can change what a key prints before it is released, so it keeps its first name. An
    // input method gives all keys one name, so they go by their places.
    held.set(place(event), isName(event.key) ? event.key : event.code);
    keep(event, { key: held.get(place(event)) });
  });
  listen(document, "keyup", (event) => {
    if (held.has(place(event))) keep(event, { key: held.get(place(event)) });
    held.delete(place(event));
    pressed = null; // a key that typed nothing must not lend its time to a later suggestion
  });
  // Android names no key, but the text shows it.
  listen(box, "input", (event) => {
    if (box.value === text) return;
    if (!isPhysical) keep(pressed ?? event, { event: "softkey", key: keyBetween(text, box.value) });
    [pressed, text] = [null, box.value];
  });
}
