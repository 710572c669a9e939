// The first pick marks the best, and the second answers the trial with the worst.

import { answer, notePartialAnswer, run } from "../trial.js";

const question = document.getElementById("question");
let best = null;

function markBest(button) {
  best?.classList.remove("best");
  best = button;
  if (best) {
    best.classList.add("best");
    best.dataset.label = question.dataset.label;
  }
  question.textContent = best ? question.dataset.worst : question.dataset.best;
}

function pick(button) {
  if (best && best !== button) return answer({ option: best.value, worst: button.value });
  markBest(best ? null : button); // picking it again takes it back
  notePartialAnswer(Boolean(best));
}

// This page may have been sent for a plain form's second pick. The script asks for both.
document.getElementById("ballot").elements.best?.remove();
run({ pick, reset: () => markBest(null) });
