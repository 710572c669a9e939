// Runs the trials of any task without reloading the page. The forms beneath work without this.
//
// A task's script calls `run` with those of these functions that it needs:
//
// - `build(trial, { original, options })` returns the elements of a stage of its own, in place of
//   the grid. It is given decoded images; `original` is null if the study does not show it. The
//   stage has the room's `--width` and `--height`. A trial has `aspect` ("16:9", or "" for a free
//   shape), `ratio` (1.78, or null), and `size`, the photo's width and height in its own pixels.
// - `begin(trial)` is called once a trial is on the screen.
// - `pick(button)` is told of each `name="option"` button that is picked, by a tap or its number.
// - `key(event)` is offered each key first, held ones too, and returns whether it took it.
// - `reset()` drops the part of an answer that it keeps, and `undo()` only the last piece of it.
//
// It calls `notePartialAnswer` while it keeps such a part, and `answer` once it has a whole one.
// Its own listeners ask `canAnswer()` first. Its template may put controls in the block `panel`.

import { Outbox, pause } from "./outbox.js";
import { deafen, isDeaf } from "./slips.js";
import * as stage from "./stage.js";

const $ = (id) => document.getElementById(id);
const visit = JSON.parse($("trials").textContent);
const trials = [visit.answered, ...visit.trials].filter(Boolean);
const form = $("ballot");
const isPreview = "csrfmiddlewaretoken" in form.elements;
const PRELOADED = 2;
const BETWEEN_MILLISECONDS = 250; // two trials of one photo could otherwise pass for one
const LAST_CHANCE_MILLISECONDS = 2500; // the last answer ends the visit, so it waits for an undo
const FLASH_MILLISECONDS = 5000;

let round = null; // the trial that is loading or on screen, with the visit's undos at the time
let current = null; // the trial that can be voted on
let task = null;
let isPartlyAnswered = false;
const clock = { total: 0, since: null };

const outbox = new Outbox(form.action, !isPreview, visit.position, {
  stored: catchUp,
  delayed: (isDelayed) => ($("saving").hidden = !isDelayed),
  refused(action) {
    round = {};
    current = null;
    if ("undo" in action) history.replaceState({ wasNotUndone: true }, "");
    location.reload();
  },
});

const nextTrial = () => trials.find((trial) => trial.step >= outbox.position.step);
const lastAnswered = () => trials.filter((trial) => trial.step < outbox.position.step).pop();
const canSee = () => current && !document.hidden && $("too-small").hidden;
export const canAnswer = () => Boolean(canSee()) && !isDeaf();

function tick() {
  const now = performance.now();
  clock.total += now - (clock.since ?? now);
  clock.since = canSee() ? now : null;
  return Math.round(clock.total);
}

// Shows this one in place of the pictures, or none.
function cover(shown) {
  for (const id of ["between", "rest", "finishing"]) $(id).hidden = id !== shown;
}

function offerUndo() {
  const hasAnswer = nextTrial() ? outbox.position.can_undo && lastAnswered() : outbox.held;
  $("undo").disabled = !isPartlyAnswered && !hasAnswer;
}

// Whether the task holds part of an answer, which is what an undo then takes back.
export function notePartialAnswer(isPartial) {
  isPartlyAnswered = isPartial;
  offerUndo();
}

function startAfresh() {
  task.reset?.();
  notePartialAnswer(false);
  deafen();
}

function flash(id) {
  $(id).hidden = false;
  setTimeout(() => ($(id).hidden = true), FLASH_MILLISECONDS);
}

// Another tab may have gone on, or taken an answer back. Returns whether one has.
function catchUp() {
  const wasUndone = outbox.position.undos !== round.undos;
  const hasMoved = wasUndone || nextTrial() !== round.trial;
  if (hasMoved) advance(wasUndone);
  return hasMoved;
}

async function advance(isAfterUndo = false) {
  const trial = nextTrial();
  const mine = (round = { trial, undos: outbox.position.undos });
  current = null;
  stage.clear();
  startAfresh();
  if (isAfterUndo) flash("undone");
  if (!trial) return finish(mine);
  $("between").textContent = `${trial.number} / ${$("between").dataset.total}`;
  cover("between");
  const slow = setTimeout(() => ($("loading").hidden = mine !== round), 1500);
  const [pictures] = await Promise.all([stage.load(trial), pause(BETWEEN_MILLISECONDS)]);
  clearTimeout(slow);
  if (mine !== round) return;
  $("loading").hidden = true;
  const index = trials.indexOf(trial);
  trials.slice(index + 1, index + 1 + PRELOADED).forEach(stage.load);
  trials.slice(0, Math.max(index - 1, 0)).forEach(stage.unload); // the last may yet be undone
  if (trial.rest && !isAfterUndo) await rest();
  if (mine === round) present(trial, pictures);
}

function present(trial, pictures) {
  cover(null);
  stage.show(trial, pictures, task.build);
  form.elements.step.value = trial.step;
  form.elements.undos.value = round.undos;
  $("number").textContent = trial.number;
  $("practice").hidden = !trial.practice;
  document.querySelector("progress").value = trial.number - 1;
  current = trial;
  Object.assign(clock, { total: 0, since: null });
  requestAnimationFrame(tick);
  task.begin?.(trial);
  deafen();
}

function rest() {
  const button = $("rest").querySelector("button");
  cover("rest");
  button.focus();
  return new Promise((resolve) => (button.onclick = resolve));
}

async function finish(mine) {
  cover("finishing");
  if (outbox.held) await pause(LAST_CHANCE_MILLISECONDS);
  if (mine !== round) return;
  await release();
  if (mine === round) location.replace(location.pathname + (isPreview ? "?page=end" : ""));
}

function release() {
  const sent = outbox.release();
  offerUndo();
  return sent;
}

function pick(button) {
  if (canAnswer() && button && !button.disabled) task.pick?.(button);
}

// Sends the task's fields as the answer to the trial on screen, and goes on.
export function answer(fields) {
  const vote = {
    ...Object.fromEntries(new FormData(form)),
    step: current.step,
    undos: round.undos,
    ...fields,
    milliseconds: tick(),
    window: `${innerWidth}x${innerHeight}@${Number(devicePixelRatio.toFixed(2))}`,
    displayed: stage.displayedSizes(),
  };
  outbox.add(vote, current === trials[trials.length - 1]);
  advance();
}

function undo() {
  if ($("undo").disabled || isDeaf()) return;
  if (isPartlyAnswered) return (task.undo ?? startAfresh)();
  outbox.load();
  if (catchUp()) return; // the answer that this tab knows of is no longer the last
  if (outbox.held) outbox.takeBackHeld();
  else {
    const named = { step: lastAnswered().step, undos: outbox.position.undos, undo: "" };
    outbox.add({ ...Object.fromEntries(new FormData($("undoing"))), ...named });
  }
  advance(true);
}

// A key's digit, if it has one, by its place, because some layouts need Shift for digits.
export function digitOf({ code, key, shiftKey }) {
  const [, place, digit] = /^(Digit|Numpad)(\d)$/.exec(code) ?? [];
  if (!digit || (place === "Numpad" && key !== digit)) return {}; // without Num Lock, an arrow
  return { digit, enlarges: shiftKey && key !== digit };
}

addEventListener("submit", (event) => event.preventDefault());
form.addEventListener("click", (event) => pick(event.target.closest("[name=option]")));
$("undo").addEventListener("click", undo);
addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  if (canAnswer() && !stage.isEnlarged() && task.key?.(event)) return event.preventDefault();
  if (event.repeat) return;
  if (event.key === "Backspace" && !stage.isEnlarged()) return undo();
  const { digit, enlarges } = digitOf(event);
  if (enlarges) stage.enlarge(Number(digit));
  else if (digit && !stage.isEnlarged()) {
    pick(form.querySelector(`[name=option][value="${digit === "0" ? "none" : digit}"]`));
  }
});

function checkWindow() {
  const fits = innerWidth >= visit.leastWindow[0] && innerHeight >= visit.leastWindow[1];
  $("too-small").hidden = fits;
  tick();
}

addEventListener("resize", checkWindow);
addEventListener("beforeunload", release); // before the next page can take a lab's cookie away
addEventListener("pagehide", release);
document.addEventListener("visibilitychange", () => {
  tick();
  if (document.hidden) release();
});

export function run(itsTask) {
  task = itsTask;
  document.body.classList.add("with-script");
  if (history.state?.wasNotUndone) flash("not-undone");
  history.replaceState(null, "");
  checkWindow();
  advance();
  outbox.flush();
}
