// A page with `data-live` fetches itself again and again. If that attribute has an address, it
// asks there first whether anything has changed. results/updates.py is the other side.

import { morph } from "./morph.js";

const LEAST_PAUSE = 1500, LONGEST_PAUSE = 60_000; // milliseconds
const REST = 9; // times an update's length, so that the server is left to those who vote
const RESULTS_ARE_READY = 409;

class OutOfReach extends Error {}

const main = document.querySelector("main");
let shown = contentOf(main), pulse, isPressed = false;

addEventListener("pointerdown", () => (isPressed = true));
for (const type of ["pointerup", "pointercancel", "contextmenu", "blur"]) {
  addEventListener(type, () => (isPressed = false));
}

// All that a reader would see change. Messages come once, and a form's token is new each time.
function contentOf(page) {
  const copy = page.cloneNode(true);
  for (const node of copy.querySelectorAll(":scope > [role=status], [name=csrfmiddlewaretoken]")) {
    node.remove();
  }
  return copy.innerHTML.trim();
}

// Rows with ticks, as in the gallery, may change their order or leave the page.
function hasUnsentTicks() {
  const boxes = main.querySelectorAll("[type=checkbox][name]");
  return [...boxes].some((box) => box.checked !== box.defaultChecked);
}

async function get(address) {
  const response = await fetch(address, { headers: { "Page-Update": "1" }, cache: "no-store" });
  const asksToSignIn = response.redirected && new URL(response.url).searchParams.has("next");
  if (asksToSignIn || [403, 404].includes(response.status)) throw new OutOfReach();
  if (!response.ok && response.status !== RESULTS_ARE_READY) throw new Error(response.statusText);
  return response;
}

async function update() {
  const mark = main.querySelector("[data-live='']") ?? main.querySelector("[data-live]");
  const address = mark.dataset.live;
  const latest = address && await (await get(address)).text();
  if (address && latest === pulse) return;
  const response = await get(location.href);
  const page = new DOMParser().parseFromString(await response.text(), "text/html");
  const fresh = page.querySelector("main"), content = contentOf(fresh);
  if (response.status === RESULTS_ARE_READY) {
    for (const part of ["#heading", "#news"]) {
      morph(main.querySelector(part), fresh.querySelector(part));
    }
    return stop();
  }
  if (content !== shown) {
    // Figures are loaded first, so that they change with the numbers and nothing jumps.
    const figures = document.adoptNode(fresh).querySelectorAll(".chart img");
    await Promise.all([...figures].map((figure) => figure.decode()));
    if (isPressed || hasUnsentTicks()) return;
    const focused = document.activeElement;
    morph(main, fresh);
    if (focused !== document.activeElement) focused.focus({ preventScroll: true });
    shown = content;
  }
  pulse = latest;
}

function stop() {
  for (const mark of main.querySelectorAll("[data-live]")) mark.removeAttribute("data-live");
}

function sayThatItStopped() {
  const note = document.createElement("p");
  note.className = "note";
  note.textContent = "This page no longer updates. You may have been signed out: reload it to see.";
  (main.querySelector("#news") ?? main).prepend(note);
}

export async function keepUpToDate() {
  let pause = LEAST_PAUSE;
  while (main.querySelector("[data-live]")) {
    await new Promise((resolve) => setTimeout(resolve, pause));
    if (document.hidden) continue;
    const start = performance.now();
    let least = LEAST_PAUSE;
    try {
      await update();
    } catch (error) {
      least = 2 * pause;
      if (error instanceof OutOfReach) {
        stop();
        sayThatItStopped();
      }
    }
    pause = Math.min(Math.max(least, REST * (performance.now() - start)), LONGEST_PAUSE);
  }
}
