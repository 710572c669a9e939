// One scale rates the option that is marked, and the mark then moves to the next that is unrated.

import { canAnswer, digitOf, run } from "../trial.js";
import { nameOf, numbersNamed, options, say } from "./by-option.js";

const scale = document.getElementById("scale");
const points = [...scale.querySelectorAll("[name=point]")];
const isOneAtATime = "oneAtATime" in scale.dataset;
let given = []; // pairs of an option and a point, in order; a later one overrules an earlier
let marked = null;

const pointOf = (option) => new Map(given).get(option);
const { send, update } = numbersNamed("rating", (option) => pointOf(option)?.value);

function mark(chosen) {
  marked = chosen;
  for (const option of options()) {
    const point = pointOf(option);
    const caption = option.parentElement.querySelector(".caption span");
    caption.textContent = point?.textContent ?? "";
    caption.classList.toggle("rating", Boolean(point));
    option.setAttribute("aria-label", nameOf(option, point?.dataset.label));
    if (!isOneAtATime) option.setAttribute("aria-pressed", option === marked);
  }
  for (const point of points) point.setAttribute("aria-pressed", point === pointOf(marked));
  marked?.parentElement.scrollIntoView({ block: "nearest" });
  say(marked?.getAttribute("aria-label") ?? "");
}

function rate(point) {
  given.push([marked, point]);
  if (isOneAtATime) return send();
  mark(options().find((option) => !pointOf(option)) ?? marked);
  update();
}

function undo() {
  const [option] = given.pop();
  mark(option);
  update();
}

function reset() {
  given = [];
  mark(options()[0]);
  update();
}

function key(event) {
  const move = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
  if (move) {
    mark(options()[options().indexOf(marked) + move] ?? marked);
    return true;
  }
  const { digit, enlarges } = digitOf(event);
  if (enlarges || event.repeat) return false;
  const pressed = digit ?? event.key;
  const point = points.find((point) => point.getAttribute("aria-keyshortcuts") === pressed);
  if (point) rate(point);
  return Boolean(point || digit); // a digit never marks a picture here
}

scale.hidden = false;
scale.addEventListener("click", ({ target }) => {
  const point = target.closest("[name=point]");
  if (point && canAnswer()) rate(point);
});
run({ pick: mark, begin: reset, reset, undo, key });
