// Leads a participant through the rounds of a visit, from wherever it had got to.

import { memory, remember } from "./memory.js";
import { record } from "./recorder.js";
import { $, clicked, say, show } from "./screen.js";
import { ask } from "./server.js";
import { shuffled, tasks } from "./tasks.js";

const TRIES = 2; // of a round that the server refuses

export async function takePart(study) {
  const { visit } = memory;
  show("loading"); // at once, or Start could be pressed again for a second participant
  for (const place of document.querySelectorAll(".code")) place.textContent = visit.code;
  $("leave").onclick = () => remember({});
  $("progress").max = study.rounds;
  let { ending } = memory;
  if (!ending) {
    // If it is refused, the progress tells why, or where the visit has got to.
    if (memory.unsaved) await ask("round", memory.unsaved);
    remember({ visit });
    const progress = await ask("progress", visit);
    ending = progress.error ? progress : await rounds(study, visit, progress);
    remember(ending.error ? { visit } : { visit, ending }); // after a refusal, a reload asks again
  }
  end(study, ending);
}

// Gives how the visit ended: the rounds saved, and any refusal.
async function rounds(study, visit, { saved, chosen, elapsed, isSoon }) {
  if (saved >= study.rounds) return { saved };
  $("progress").value = saved;
  $("begin").textContent = saved ? `Go on with round ${saved + 1}` : "Begin the tasks";
  $("soon").hidden = !isSoon;
  show("welcome");
  const begun = await clicked($("begin")), texts = shuffled(study.texts);
  let choice = [study.categories.find((each) => each.name === chosen), begun];
  let refusals = 0, isRunning = true;
  const stopped = new Promise((resolve) => {
    $("stop").onclick = () => {
      if (!confirm("Stop this visit? The round that is under way may be lost.")) return;
      isRunning = false;
      resolve();
    };
  });
  onbeforeunload = (event) => event.preventDefault();
  while (saved < study.rounds) {
    $("round").textContent = `Round ${saved + 1} of ${study.rounds}`;
    const recorder = record($("typed"), begun.timeStamp - elapsed, study.maxEvents);
    const finished = tasks(recorder, texts[saved % texts.length], study.categories, ...choice);
    choice = await Promise.race([finished, stopped]);
    const round = { ...visit, round: saved + 1, ...recorder.stop() };
    if (!choice) break;
    remember({ visit, unsaved: round }); // for a reload to send
    show("saving");
    const answer = await Promise.race([ask("round", round, () => isRunning), stopped]);
    if (!answer) return { saved, isUnsure: true };
    remember({ visit });
    refusals = answer.error ? refusals + 1 : 0;
    // Doing the round again can only cure a fault in the round.
    if (refusals === TRIES || answer.status > 400) return answer.status === 409 ? answer : { saved, ...answer };
    if (answer.error) say(`${answer.error} That round was not saved, so here it is again.`);
    else $("progress").value = ++saved;
  }
  return { saved };
}

function end(study, { saved, isUnsure, error, status }) {
  onbeforeunload = null;
  const isGone = status === 404;
  const advice = { 400: "Try another browser or device.", 404: "To take part again, start from the first page." };
  say(error && `This visit has ended. ${error} ${advice[status] ?? ""}`);
  const count = isGone || saved === undefined ? ""
    : `Rounds saved: ${saved} of ${study.rounds}${isUnsure ? ", and perhaps the last one" : ""}. `;
  $("saved").textContent = `${count}Nothing more is being recorded.`;
  $("progress").value = saved ?? 0;
  $("kept").hidden = isGone;
  show("done");
}
