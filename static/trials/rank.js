// Each pick takes the next place, and picking an option again takes its place back.

import { run } from "../trial.js";
import { nameOf, numbersNamed, options, say } from "./by-option.js";

const places = JSON.parse(document.getElementById("places").textContent);
let picked = [];

// The last place follows by itself.
function ranking() {
  const others = options().filter((option) => !picked.includes(option));
  return others.length === 1 ? [...picked, ...others] : picked;
}

const { update } = numbersNamed("rank", (option) => ranking().indexOf(option) + 1);

function setPicked(chosen) {
  picked = chosen;
  const ranked = ranking();
  for (const option of options()) {
    const place = places[ranked.indexOf(option)];
    option.dataset.place = place ?? "";
    option.setAttribute("aria-label", nameOf(option, place));
    option.setAttribute("aria-pressed", Boolean(place));
  }
  say(ranked.map((option) => option.getAttribute("aria-label")).join(". "));
  update();
}

function pick(option) {
  if (picked.includes(option)) setPicked(picked.filter((other) => other !== option));
  else if (ranking().includes(option)) update(); // it is last already
  else setPicked([...picked, option]);
}

const reset = () => setPicked([]);
run({ pick, begin: reset, reset, undo: () => setPicked(picked.slice(0, -1)) });
