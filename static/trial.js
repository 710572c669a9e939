// Runs the trials of any task without reloading the page. The forms beneath work without this.
//
// A task's script calls `run` with `pick(button)`, which is told of each option that is picked, and
// with `reset()` if it keeps part of an answer. It calls `answer` once it has a whole one.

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

const options = () => [...form.querySelectorAll("[name=option]")];
const nextTrial = () => trials.find((trial) => trial.step >= outbox.position.step);
const lastAnswered = () => trials.filter((trial) => trial.step < outbox.position.step).pop();
const canSee = () => current && !document.hidden && $("too-small").hidden;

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
  document.querySelector("header").classList.toggle("partly-answered", isPartial);
  offerUndo();
  deafen();
}

function startAfresh() {
  task.reset?.();
  notePartialAnswer(false);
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
  stage.show([]);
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
  stage.show(pictures);
  form.elements.step.value = trial.step;
  form.elements.undos.value = round.undos;
  $("number").textContent = trial.number;
  $("practice").hidden = !trial.practice;
  document.querySelector("progress").value = trial.number - 1;
  current = trial;
  Object.assign(clock, { total: 0, since: null });
  requestAnimationFrame(tick);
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
  if (canSee() && button && !isDeaf()) task.pick(button);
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
  if (isPartlyAnswered) return startAfresh();
  outbox.load();
  if (catchUp()) return; // the answer that this tab knows of is no longer the last
  if (outbox.held) outbox.takeBackHeld();
  else {
    const named = { step: lastAnswered().step, undos: outbox.position.undos, undo: "" };
    outbox.add({ ...Object.fromEntries(new FormData($("undoing"))), ...named });
  }
  advance(true);
}

addEventListener("submit", (event) => event.preventDefault());
form.addEventListener("click", (event) => pick(event.target.closest("[name=option]")));
$("undo").addEventListener("click", undo);
addEventListener("keydown", (event) => {
  if (event.repeat || event.ctrlKey || event.metaKey || event.altKey) return;
  if (event.key === "Backspace" && !stage.isEnlarged()) return undo();
  // By the key's place, because some layouts need Shift for digits.
  const [, place, digit] = /^(Digit|Numpad)(\d)$/.exec(event.code) ?? [];
  if (!digit || (place === "Numpad" && event.key !== digit)) return; // without Num Lock, an arrow
  if (event.shiftKey && event.key !== digit) stage.enlarge(Number(digit));
  else if (!stage.isEnlarged()) pick(options()[digit - 1]);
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
  if (history.state?.wasNotUndone) flash("not-undone");
  history.replaceState(null, "");
  checkWindow();
  advance();
  outbox.flush();
}
