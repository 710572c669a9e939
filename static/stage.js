// A trial's pictures: loading them, laying them out at equal area, and enlarging one.

import { deafen } from "./slips.js";

const stage = document.querySelector(".stage");
const magnifier = document.getElementById("magnifier");
const dialog = document.getElementById("enlarged");
const words = magnifier.dataset;
const CAPTION_AND_GAP = 62;
const canEnlarge = "showModal" in dialog; // not before Safari 15.4
let shown = [];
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

export function load(trial) {
  return (trial.pictures ??= Promise.all([trial.reference, ...trial.options].map(decoded)));
}

export function unload(trial) {
  trial.pictures = null;
}

const label = (index) => (index ? `${words.picture} ${index}` : words.original);

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

function cell(image, index) {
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

export function show(pictures) {
  shown = pictures;
  if (dialog.open) dialog.close();
  stage.classList.add("scripted");
  stage.replaceChildren(...pictures.map(cell));
  fit();
}

function setExtremes(target, pictures) {
  const roots = pictures.map((image) => image.root);
  const [widest, narrowest] = [Math.max(...roots), Math.min(...roots)];
  target.style.setProperty("--widest", widest);
  target.style.setProperty("--narrowest", narrowest);
  return [widest, narrowest];
}

// Picks the number of columns that makes the pictures largest.
function fit() {
  if (!shown.length) return;
  const [widest, narrowest] = setExtremes(stage, shown.slice(1));
  const { clientWidth, clientHeight } = stage.parentElement;
  stage.style.setProperty("--width", `${clientWidth}px`);
  stage.style.setProperty("--height", `${clientHeight}px`);
  const rows = (columns) => Math.ceil(shown.length / columns);
  const unit = (columns) =>
    Math.min(
      (clientWidth / columns - 10) / widest,
      (clientHeight / rows(columns) - CAPTION_AND_GAP) * narrowest,
    );
  const columns = shown.map((_, index) => index + 1).reduce((a, b) => (unit(b) > unit(a) ? b : a));
  stage.style.setProperty("--columns", columns);
  stage.style.setProperty("--rows", rows(columns));
  // The original takes the spare cells: a whole column, if that leaves the options in a block.
  const span = columns * rows(columns) - shown.length + 1;
  const isColumn = span === rows(columns) && span !== columns;
  stage.firstElementChild.style[isColumn ? "gridRow" : "gridColumn"] = `span ${span}`;
  stage.firstElementChild.style[isColumn ? "gridColumn" : "gridRow"] = "";
}

export function displayedSizes() {
  const boxes = shown.slice(1).map((image) => image.getBoundingClientRect());
  return boxes.map((box) => `${Math.round(box.width)}x${Math.round(box.height)}`).join("|");
}

export const isEnlarged = () => dialog.open;

export function enlarge(index) {
  if (!shown.length || !canEnlarge) return;
  enlarged = (index + shown.length) % shown.length;
  setExtremes(dialog, shown);
  dialog.querySelector(".view").replaceChildren(shown[enlarged].cloneNode());
  dialog.querySelector("span").textContent = label(enlarged);
  if (!dialog.open) dialog.showModal();
}

dialog.addEventListener("click", ({ target }) => {
  if (target.dataset.move) enlarge(enlarged + Number(target.dataset.move));
  else if ("close" in target.dataset || target.closest(".view")) {
    dialog.close();
    deafen();
  }
});
dialog.addEventListener("keydown", ({ key }) => {
  const move = { ArrowLeft: -1, ArrowRight: 1 }[key];
  if (move) enlarge(enlarged + move);
});
new ResizeObserver(fit).observe(stage.parentElement);
