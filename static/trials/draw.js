// The participant draws a box on the photo, adjusts it, and goes on with a button.

import { answer, canAnswer, notePartialAnswer, run } from "../trial.js";
import * as boxes from "./draw-box.js";

const $ = (id) => document.getElementById(id);
const easel = $("easel").content.firstElementChild.cloneNode(true);
const [desk, frame, result] = [".desk", ".frame", "canvas"].map((one) => easel.querySelector(one));
const REACH = { mouse: 12, other: 24 }; // on the screen, to each side of an edge
const LEAST_DRAG = 5; // on the screen. A mere tap changes nothing
const RESULT_SIDE = 800;
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
const ZOOMS = { "+": [1, 1], "=": [1, 1], "-": [-1, -1] };

let trial = null;
let photo = null;
let box = null; // none at first, so that nothing suggests a crop
let earlier = []; // the box before each drag, and before each run of keys
let drag = null;
let isKeying = false;

function show(newBox) {
  box = newBox;
  easel.classList.toggle("has-box", Boolean(box));
  $("next").disabled = !box;
  notePartialAnswer(Boolean(box));
  if (!box) return;
  const [left, top, width, height] = [...box.near, ...box.lengths].map((value, index) =>
    value / trial.size[index % 2]
  );
  for (const [name, part] of Object.entries({ left, top, width, height })) {
    frame.style.setProperty(`--box-${name}`, `${100 * part}%`);
  }
  const scale = RESULT_SIDE / Math.max(...box.lengths);
  [result.width, result.height] = box.lengths.map((length) => Math.ceil(length * scale));
  const [across, down] = [result.width / width, result.height / height];
  result.getContext("2d").drawImage(photo, -left * across, -top * down, across, down);
}

function build(itsTrial, { original }) {
  [trial, photo] = [itsTrial, original];
  photo.alt = "";
  frame.querySelector(".picture").replaceChildren(photo);
  easel.style.setProperty("--photo", trial.size[0] / trial.size[1]);
  const shape = $("shape");
  shape.textContent = trial.ratio ? `${shape.dataset.fixed} ${trial.aspect}` : shape.dataset.free;
  shape.classList.toggle("fixed", Boolean(trial.ratio));
  shape.style.setProperty("--shape", trial.ratio ?? 1);
  return [easel];
}

// A button that kept the focus would take Space and Enter for itself.
function begin() {
  if (document.activeElement.matches("button")) frame.focus({ preventScroll: true });
}

function reset() {
  earlier = [];
  drag = null;
  isKeying = false;
  show(null);
}

function undo() {
  drag = null;
  isKeying = false;
  show(earlier.pop() ?? null);
}

function goOn() {
  if (box && canAnswer()) answer(boxes.corners(box, trial));
}

// Where a pointer is in the photo's pixels, what it would take hold of, and the photo's scale.
function locate({ clientX, clientY, pointerType }) {
  const { left, top, width } = frame.getBoundingClientRect();
  const scale = trial.size[0] / width;
  const point = [(clientX - left) * scale, (clientY - top) * scale];
  const reach = (REACH[pointerType] ?? REACH.other) * scale;
  return { point, scale, grip: box && boxes.gripAt(box, point, reach) };
}

function cursorFor(grip) {
  if (!grip) return "crosshair";
  const side = `${["n", "", "s"][grip[1] + 1]}${["w", "", "e"][grip[0] + 1]}`;
  return side ? `${side}-resize` : "move";
}

function press(event) {
  if (event.button || !event.isPrimary) return;
  const { point, grip } = locate(event);
  drag = { pointer: event.pointerId, start: point, grip, box, hasMoved: false };
  desk.setPointerCapture(event.pointerId);
  frame.focus({ preventScroll: true });
}

function move(event) {
  const { point, scale, grip } = locate(event);
  if (!drag) desk.style.cursor = cursorFor(grip);
  if (drag?.pointer !== event.pointerId) return;
  const distance = point.map((value, axis) => value - drag.start[axis]);
  if (!drag.hasMoved) {
    if (Math.hypot(...distance) < LEAST_DRAG * scale) return;
    drag.hasMoved = true;
    isKeying = false;
    earlier.push(box);
  }
  show(
    drag.grip
      ? boxes.pulled(drag.box, drag.grip, distance, trial)
      : boxes.between(drag.start, point, trial),
  );
}

function letGo(event) {
  if (drag?.pointer === event.pointerId) drag = null;
}

// The box that a key asks for, if it asks for one.
function boxAfter({ key, shiftKey }) {
  if (!box) return key === " " ? boxes.largest(trial) : null;
  if (key in ZOOMS) return boxes.grown(box, ZOOMS[key], trial);
  if (!(key in ARROWS)) return null;
  const [across, down] = ARROWS[key];
  return shiftKey ? boxes.grown(box, [across, -down], trial) : boxes.moved(box, ARROWS[key], trial);
}

function key(event) {
  if ([" ", "Enter"].includes(event.key) && event.target.closest("a, button:enabled")) return false;
  if (event.key === "Enter" && !event.repeat) goOn();
  const wanted = drag ? null : boxAfter(event);
  if (wanted) {
    if (!isKeying) earlier.push(box);
    isKeying = true;
    show(wanted);
  }
  return Boolean(wanted) || [" ", "Enter"].includes(event.key);
}

desk.addEventListener("pointerdown", press);
desk.addEventListener("pointermove", move);
desk.addEventListener("lostpointercapture", letGo);
desk.addEventListener("contextmenu", (event) => event.preventDefault()); // a finger that rests
$("next").addEventListener("click", goOn);
run({ build, reset, undo, key, begin });
