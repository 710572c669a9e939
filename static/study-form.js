// Keeps the planner's panel in step with the form, and hides the fields of other services.

const form = document.getElementById("study");
const panel = document.getElementById("plan");
const POLL_MS = 400;
let latestAsking;

// Sends the form as it is now until the plan is there, or a newer question takes over.
async function plan() {
  latestAsking?.abort();
  latestAsking = new AbortController();
  const { signal } = latestAsking;
  const body = new FormData(form);
  body.set("plan", "alone");
  panel.ariaBusy = "true";
  let answer = await fetchPanel(body, signal);
  while (answer.querySelector("[data-pending]")) {
    // The last plan stays, greyed, so that the fields below it don't jump at each change.
    if (!panel.querySelector(".help, [data-pending]")) panel.replaceChildren(answer);
    await new Promise((resolve) => setTimeout(resolve, POLL_MS));
    answer = await fetchPanel(body, signal);
  }
  if (signal.aborted) return;
  panel.replaceChildren(answer);
  panel.ariaBusy = "false";
}

async function fetchPanel(body, signal) {
  const template = document.createElement("template");
  template.innerHTML = '<p class="quiet">The planner did not answer. Press Plan to try again.</p>';
  try {
    const response = await fetch(location.href, { method: "POST", body, signal });
    if (response.ok && !response.redirected) template.innerHTML = await response.text();
  } catch {
    // The server can't be reached, or the question was superseded.
  }
  return template.content;
}

function showServiceFields() {
  for (const input of form.querySelectorAll("[data-services]")) {
    const field = input.closest("[data-field]");
    const applies = input.dataset.services.split(" ").includes(form.elements.recruitment.value);
    field.hidden = !applies && !field.querySelector(".errorlist");
  }
}

form.addEventListener("change", () => {
  showServiceFields();
  plan();
});
form.addEventListener(
  "invalid",
  (event) => event.target.closest("details")?.setAttribute("open", ""),
  true,
);
form.querySelector("[name=plan]").addEventListener("click", (event) => {
  event.preventDefault();
  plan();
});
// Enter would otherwise press the form's first button, which saves the draft.
form.querySelector(".aside").addEventListener("keydown", (event) => {
  if (event.key !== "Enter" || event.target.matches("button")) return;
  event.preventDefault();
  plan();
});
showServiceFields();
plan();
