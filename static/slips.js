// Keeps a tap that was meant for something else from becoming an answer.

const DEAF_MILLISECONDS = 250; // nobody judges a trial this fast
const DOUBLE_TAP_MILLISECONDS = 500;
const SLOW_DOUBLE_CLICK_MILLISECONDS = 800;

let tappedAt = -Infinity;
let tapped = null; // the button
let changedAt = -Infinity;
let hearing = null; // the timer that ends the deafness
let press = null;

export const isDeaf = () => hearing !== null;

// Call this whenever something else has come under the finger.
export function deafen() {
  const buttons = () => document.querySelectorAll("header button, #ballot button");
  changedAt = performance.now();
  buttons().forEach((button) => button.setAttribute("aria-disabled", "true"));
  clearTimeout(hearing);
  hearing = setTimeout(
    () => {
      hearing = null;
      buttons().forEach((button) => button.removeAttribute("aria-disabled"));
    },
    Math.max(DEAF_MILLISECONDS, tappedAt + DOUBLE_TAP_MILLISECONDS - changedAt),
  );
}

// Phones give a near miss to the nearest button, so this goes by where the finger came down.
function isMiss(target) {
  const box = target.closest("[name=option]")?.getBoundingClientRect();
  if (!box || !press) return false;
  return press.x < box.left || press.x > box.right || press.y < box.top || press.y > box.bottom;
}

// A double tap would give a place and take it back, or rate two pictures at once.
function isSecondTap(target) {
  const button = target.closest("[name=option], [name=point]");
  return button && button === tapped && performance.now() - tappedAt < DOUBLE_TAP_MILLISECONDS;
}

function isSlip({ detail, target }) {
  if (!detail || target.closest("dialog")) return false; // a key, or nothing that answers
  const isSecondClick = detail > 1 &&
    performance.now() - changedAt < SLOW_DOUBLE_CLICK_MILLISECONDS;
  return isDeaf() || press?.wasDeaf || isSecondClick || isSecondTap(target) || isMiss(target);
}

function notePress({ clientX, clientY }) {
  press = { x: clientX, y: clientY, wasDeaf: isDeaf() };
}

function judgeClick(event) {
  if (isSlip(event) && event.target.closest("button")) {
    event.preventDefault();
    event.stopPropagation();
  } else if (event.detail) {
    tappedAt = performance.now();
    tapped = event.target.closest("button");
  }
  press = null;
}

addEventListener("pointerdown", notePress, true);
addEventListener("click", judgeClick, true);
