// Keeps the planner's panel in step with the form, and hides the fields of other services.

const form = document.getElementById("study");
const panel = document.getElementById("plan");
const FIELDS_OF = {
  prolific: ["screened_out_code", "no_consent_code", "prolific_signed", "prolific_study"],
  sona: ["sona_url", "sona_experiment", "sona_token"],
};
let asking;

async function plan() {
  asking?.abort();
  asking = new AbortController();
  const body = new FormData(form);
  body.set("plan", "alone");
  panel.ariaBusy = "true";
  const response = await fetch(location.href, { method: "POST", body, signal: asking.signal })
    .catch(() => null);
  if (!response?.ok || response.redirected) return;
  panel.innerHTML = await response.text();
  panel.ariaBusy = "false";
}

function showServiceFields() {
  for (const [service, names] of Object.entries(FIELDS_OF)) {
    for (const name of names) {
      const field = form.querySelector(`[data-field=${name}]`);
      field.hidden = form.elements.recruitment.value !== service &&
        !field.querySelector(".errorlist");
    }
  }
}

form.addEventListener("change", () => (showServiceFields(), plan()));
form.addEventListener(
  "invalid",
  (event) => event.target.closest("details")?.setAttribute("open", ""),
  true,
);
form.querySelector("[name=plan]").addEventListener(
  "click",
  (event) => (event.preventDefault(), plan()),
);
// Enter would otherwise press the form's first button, which saves the draft.
form.querySelector(".aside").addEventListener("keydown", (event) => {
  if (event.key !== "Enter" || event.target.matches("button")) return;
  event.preventDefault();
  plan();
});
showServiceFields();
plan();
