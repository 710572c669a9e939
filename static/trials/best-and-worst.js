// The first pick marks the best, and the second answers the trial with the worst.

import { deafen } from "../slips.js";
import { answer, notePartialAnswer, run } from "../trial.js";

const question = document.getElementById("question");
const noPreference = document.getElementById("no-preference");
let best = null;

function markBest(button) {
  best?.classList.remove("best");
  best = button;
  if (best) {
    best.classList.add("best");
    best.dataset.label = question.dataset.label;
  }
  question.textContent = best ? question.dataset.worst : question.dataset.best;
  document.querySelector("header").classList.toggle("partly-answered", Boolean(best));
  if (noPreference) noPreference.disabled = Boolean(best);
}

function pick(button) {
  if (button === noPreference) return answer({ option: button.value });
  if (best && best !== button) return answer({ option: best.value, worst: button.value });
  markBest(best ? null : button); // picking it again takes it back
  notePartialAnswer(Boolean(best));
  deafen();
}

// This page may have been sent for a plain form's second pick. The script asks for both.
document.getElementById("ballot").elements.best?.remove();
run({ pick, reset: () => markBest(null) });
