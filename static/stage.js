// A trial's pictures: loading them, laying them out at equal area, and enlarging one.

import { deafen } from "./slips.js";

const stage = document.querySelector(".stage");
const magnifier = document.getElementById("magnifier");
const dialog = document.getElementById("enlarged");
const words = magnifier.dataset;
const CAPTION_AND_GAP = 62;
const canEnlarge = "showModal" in dialog; // not before Safari 15.4
let shown = []; // the pictures in the grid; none on a stage that a task has built
let measured = []; // those whose sizes on the screen are stored
let extremes = [1, 1]; // the largest and the smallest root of those that have equal areas
let enlarged = 0;

// Resolves only when the picture can be drawn at once, however many tries that takes.
async function decoded([address, width, height]) {
  for (let tries = 1;; tries++) {
    const image = Object.assign(new Image(width, height), { src: address, draggable: false });
    const stalled = new Promise((_, reject) => setTimeout(reject, 15000 * tries));
    try {
      await Promise.race([image.decode(), stalled]);
      image.root = Math.sqrt(width / height);
      image.style.setProperty("--root", image.root);
      return image;
    } catch {
      image.removeAttribute("src");
      await new Promise((resolve) => setTimeout(resolve, Math.min(400 * tries, 3000)));
    }
  }
}

async function picturesOf({ reference, options }) {
  const [original, ...images] = await Promise.all([
    reference && decoded(reference),
    ...options.map(decoded),
  ]);
  if (original) original.position = 0;
  images.forEach((image, index) => (image.position = index + 1));
  return { original, options: images };
}

export function load(trial) {
  return (trial.pictures ??= picturesOf(trial));
}

export function unload(trial) {
  trial.pictures = null;
}

export const label = (position) => (position ? `${words.picture} ${position}` : words.original);

export function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

function cell(image) {
  const index = image.position;
  const zoom = magnifier.content.firstElementChild.cloneNode(true);
  zoom.setAttribute("aria-label", `${words.enlarge}: ${label(index)}`);
  zoom.hidden = !canEnlarge;
  zoom.onclick = () => enlarge(index);
  image.alt = label(index);
  const name = element("span", { ariaHidden: "true" }, index || words.original);
  const picture = index ? element("button", { name: "option", value: index }, image) : image;
  const caption = element("div", { className: "caption" }, name, zoom);
  const made = element("div", { className: index ? "cell" : "cell reference" }, picture, caption);
  made.style.setProperty("--root", image.root);
  return made;
}

export function clear() {
  shown = measured = [];
  if (dialog.open) dialog.close();
  stage.classList.add("scripted");
  stage.replaceChildren();
}

// Lays the pictures out in a grid, unless the task can `build` a stage of its own.
export function show(trial, pictures, build) {
  const { original, options } = pictures;
  shown = build ? [] : [original, ...options].filter(Boolean);
  measured = options.length ? options : [original];
  extremes = trial.extremes;
  stage.classList.toggle("own", Boolean(build));
  stage.replaceChildren(...(build ? build(trial, pictures) : shown.map(cell)));
  fit();
}

function setExtremes(target, roots) {
  target.style.setProperty("--widest", Math.max(...roots));
  target.style.setProperty("--narrowest", Math.min(...roots));
}

// Picks the number of columns that makes the pictures largest.
function fit() {
  const [widest, narrowest] = extremes;
  const { clientWidth, clientHeight } = stage.parentElement;
  setExtremes(stage, extremes);
  stage.style.setProperty("--width", `${clientWidth}px`);
  stage.style.setProperty("--height", `${clientHeight}px`);
  if (!shown.length) return;
  const rows = (columns) => Math.ceil(shown.length / columns);
  const unit = (columns) =>
    Math.min(
      (clientWidth / columns - 10) / widest,
      (clientHeight / rows(columns) - CAPTION_AND_GAP) * narrowest,
    );
  const leastCell = parseFloat(getComputedStyle(stage).getPropertyValue("--least-cell")) || 0;
  const columns = shown.map((_, index) => index + 1)
    .filter((count) => count === 1 || count * leastCell <= clientWidth)
    .reduce((a, b) => (unit(b) > unit(a) ? b : a));
  stage.style.setProperty("--columns", columns);
  stage.style.setProperty("--rows", rows(columns));
  if (shown[0].position) return;
  // The original takes the spare cells: a whole column, if that leaves the options in a block.
  const span = columns * rows(columns) - shown.length + 1;
  const isColumn = span === rows(columns) && span !== columns;
  stage.firstElementChild.style[isColumn ? "gridRow" : "gridColumn"] = `span ${span}`;
  stage.firstElementChild.style[isColumn ? "gridColumn" : "gridRow"] = "";
}

export function displayedSizes() {
  const boxes = measured.map((image) => image.getBoundingClientRect());
  return boxes.map((box) => `${Math.round(box.width)}x${Math.round(box.height)}`).join("|");
}

export const isEnlarged = () => dialog.open;

export function enlarge(position) {
  const index = shown.findIndex((image) => image.position === position);
  if (index >= 0 && canEnlarge) enlargeNth(index);
}

function enlargeNth(index) {
  enlarged = (index + shown.length) % shown.length;
  setExtremes(dialog, [...extremes, ...shown.map((image) => image.root)]);
  dialog.querySelector(".view").replaceChildren(shown[enlarged].cloneNode());
  dialog.querySelector("span").textContent = label(shown[enlarged].position);
  if (!dialog.open) dialog.showModal();
}

dialog.addEventListener("click", ({ target }) => {
  if (target.dataset.move) enlargeNth(enlarged + Number(target.dataset.move));
  else if ("close" in target.dataset || target.closest(".view")) {
    dialog.close();
    deafen();
  }
});
dialog.addEventListener("keydown", ({ key }) => {
  const move = { ArrowLeft: -1, ArrowRight: 1 }[key];
  if (move) enlargeNth(enlarged + move);
});
new ResizeObserver(fit).observe(stage.parentElement);
