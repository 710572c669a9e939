// Confirmations, copying, and pages that follow running work.

import { keepUpToDate } from "./live.js";

document.addEventListener("click", (event) => {
  const button = event.target.closest("button");
  if (button?.dataset.confirm && !confirm(button.dataset.confirm)) event.preventDefault();
  if (button?.dataset.copy) {
    const field = document.getElementById(button.dataset.copy);
    field.select();
    navigator.clipboard?.writeText(field.value).then(() => (button.textContent = "Copied"));
  }
});

keepUpToDate();
