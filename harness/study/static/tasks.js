// The four tasks of a round. Each gives the click that ended it.

import { $, bar, clicked, make, show } from "./screen.js";

const NUMBERS = 8, COLUMNS = 5, ROWS = 4, PICTURES = 4;
const COPIED = 0.85; // of the text's pairs of letters
const PLAIN = { ø: "o", ł: "l", đ: "d", æ: "ae", œ: "oe", ς: "σ" }; // Unicode keeps these apart

export const shuffled = (items) =>
  items.map((item) => [Math.random(), item]).sort((a, b) => a[0] - b[0]).map((pair) => pair[1]);

// Without case, accents or punctuation, which not every keyboard has.
function pairs(text) {
  const found = text.normalize("NFKD").toUpperCase().toLowerCase().match(/(?!\p{Lm})[\p{L}\p{N}]/gu) ?? [];
  const letters = [...found.map((letter) => PLAIN[letter] ?? letter).join("")];
  return letters.slice(1).map((letter, index) => letters[index] + letter);
}

function lacking(text, copy) {
  if (!copy.trim()) return "Type the text to continue.";
  // Each typed pair counts once, or the start of a long or repetitive text would pass for all of it.
  const wanted = pairs(text), missing = [...wanted];
  for (const pair of pairs(copy)) {
    const at = missing.indexOf(pair);
    if (at >= 0) missing.splice(at, 1);
  }
  const share = wanted.length ? (wanted.length - missing.length) / wanted.length : 1;
  return share < COPIED && `Type the whole text to continue: ${Math.floor(100 * share)}% of it matches so far.`;
}

function copy(text) {
  const box = $("typed"), passage = $("passage");
  passage.textContent = text;
  box.dir = getComputedStyle(passage).direction;
  box.value = "";
  box.onpaste = box.ondrop = (event) => {
    event.preventDefault();
    $("copied-why").textContent = "Pasting is off. Please type the text.";
  };
  box.oninput = () => {
    bar("copied", lacking(text, box.value));
    // A long text scrolls along, so that the place in it and the box stay in view together.
    const share = box.value.normalize().length / text.normalize().length;
    passage.scrollTop = share * passage.scrollHeight - passage.clientHeight / 2;
  };
  show("copy");
  box.oninput();
  box.focus();
  return clicked($("copied"));
}

// Chromium takes a quick slide for a fling, though nothing scrolls, and spends the next tap on stopping it.
$("board").addEventListener("touchmove", (event) => {
  if (event.touches.length === 1 && event.cancelable) event.preventDefault();
}, { passive: false });

function point() {
  const cells = shuffled([...Array(COLUMNS * ROWS).keys()]).slice(0, NUMBERS);
  const targets = cells.map((cell, index) => {
    const target = make("span", { textContent: index + 1 });
    target.style.left = `${100 * (cell % COLUMNS + 0.5) / COLUMNS}%`;
    target.style.top = `${100 * (Math.floor(cell / COLUMNS) + 0.5) / ROWS}%`;
    return target;
  });
  let next = -1;
  function advance() {
    targets[next]?.classList.replace("next", "hit");
    targets[++next]?.classList.add("next");
    bar("pointed", next < NUMBERS && `Reach all ${NUMBERS} numbers to continue. The next is ${next + 1}.`);
  }
  // A finger's events all go to where it came down.
  $("board").onpointerdown = $("board").onpointermove = (event) => {
    if (document.elementFromPoint(event.clientX, event.clientY) === targets[next]) advance();
  };
  $("board").replaceChildren(...targets);
  advance();
  show("point");
  return clicked($("pointed"));
}

// The first round shows one picture of each category.
function view(categories, category) {
  const pictures = category?.pictures ?? categories.map((each) => shuffled(each.pictures)[0]);
  const shown = shuffled(pictures).slice(0, PICTURES);
  // Each gets the same area, whatever its shape.
  const onload = ({ target }) =>
    target.style.setProperty("--stretch", Math.sqrt(target.naturalWidth / target.naturalHeight) || 1);
  $("gallery").replaceChildren(...shown.map((src) => make("img", { src, alt: category?.name ?? "", onload })));
  show("view");
  return clicked($("viewed"));
}

function choose(categories) {
  $("categories").replaceChildren();
  show("choose");
  return Promise.race(categories.map((category) => {
    const button = $("categories").appendChild(make("button", { dir: "auto" }));
    button.append(make("img", { src: category.pictures[0], alt: "" }), category.name);
    return clicked(button).then((event) => [category, event]);
  }));
}

// Gives the chosen category and the click that chose it.
export async function tasks(recorder, text, categories, category, opened) {
  recorder.visit("copy", opened);
  recorder.visit("point", await copy(text));
  recorder.visit(category ? `view/${category.name}` : "view", await point());
  const viewed = await view(categories, category), choice = await choose(categories);
  recorder.visit(`choose/${choice[0].name}`, viewed);
  return choice;
}
