// Keeps the planner's panel in step with the form, and hides the settings that don't apply.

const form = document.getElementById("study");
const panel = document.getElementById("plan");
const conditions = Object.entries(JSON.parse(form.dataset.conditions));
const POLL_MS = 400;
let latestAsking;

// Sends the form as it is now until the plan is there, or a newer question takes over.
async function plan() {
  latestAsking?.abort();
  latestAsking = new AbortController();
  const { signal } = latestAsking;
  const body = new FormData(form);
  body.set("plan", "alone");
  // Chosen pictures don't bear on the plan, and would be uploaded again at each change.
  for (const input of form.querySelectorAll("[type=file]")) body.delete(input.name);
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

// The conditions are those of studies/conditions.py.
function showWhatApplies() {
  for (const [name, [key, texts, isAmong]] of conditions) {
    const field = form.querySelector(`[data-field="${name}"]`);
    const applies = texts.includes(form.elements[key].value.trim()) === isAmong;
    field.hidden = !applies && !field.querySelector(".errorlist");
  }
}

function nameTickedMethods() {
  for (const group of form.querySelectorAll(".methods details")) {
    const titles = [...group.querySelectorAll(":checked")].map((box) => box.dataset.title);
    group.querySelector(".ticked").textContent = titles.join(", ");
  }
}

// A typed recipe can be the main method. Only a recipe has a colon in its name.
function offerRecipes() {
  const { primary, recipes } = form.elements;
  const chosen = primary.value;
  for (const option of [...primary.options]) if (option.value.includes(":")) option.remove();
  const typed = recipes.value.split("\n").map((line) => line.trim());
  for (const recipe of new Set([...typed, chosen].filter((name) => name.includes(":")))) {
    primary.add(new Option(recipe, recipe, false, recipe === chosen));
  }
}

// The main method is one of the methods, and a scale is either a named one or typed.
function keepConsistent({ name, value }) {
  if (name === "primary") {
    for (const box of form.querySelectorAll("[name=methods]")) box.checked ||= box.value === value;
  } else if (name === "recipes") {
    offerRecipes();
  } else if (name === "named_scale") {
    form.elements.scale.value = "";
  } else if (name === "scale") {
    for (const radio of form.elements.named_scale) radio.checked = false;
  }
}

// A browser sends no form with an invalid field, and can only say so at one that shows.
function reveal(control) {
  for (let parent = control; parent !== form; parent = parent.parentElement) {
    parent.hidden = false;
    if (parent.matches("details")) parent.open = true;
  }
}

form.addEventListener("change", (event) => {
  keepConsistent(event.target);
  nameTickedMethods();
  showWhatApplies();
  plan();
});
form.addEventListener("invalid", (event) => reveal(event.target), true);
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
nameTickedMethods();
showWhatApplies();
plan();
