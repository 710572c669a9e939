// What ranking and rating share: each option gets a number, and Confirm sends them all.

import { label } from "../stage.js";
import { answer, canAnswer, notePartialAnswer } from "../trial.js";

const confirmation = document.getElementById("confirm");

export const options = () => [...document.querySelectorAll(".stage [name=option]")];

// An option's name for a screen reader, with what it has been given.
export const nameOf = (option, given) => label(Number(option.value)) + (given ? `: ${given}` : "");

export function say(text) {
  document.getElementById("said").textContent = text;
}

// `numberOf(option)` gives an option's number so far, if it has one. The fields are `name-1`, and
// so on. Returns `send`, and `update`, which is to be called after each change.
export function numbersNamed(name, numberOf) {
  function send() {
    const fields = options().map((option) => [`${name}-${option.value}`, numberOf(option)]);
    answer(Object.fromEntries(fields));
  }

  function update() {
    const numbers = options().map(numberOf);
    notePartialAnswer(numbers.some(Boolean));
    confirmation.disabled = !numbers.length || !numbers.every(Boolean);
    if (!confirmation.disabled) confirmation.focus({ preventScroll: true });
  }

  confirmation.addEventListener("click", () => canAnswer() && send());
  return { send, update };
}
