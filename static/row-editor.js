// Gives a list of rows buttons that add, move and remove, in place of typed positions.

function setUp(editor) {
  const list = editor.querySelector(".rows");
  const add = editor.querySelector("[data-add]");
  let nextNumber = list.children.length;

  function refresh() {
    for (const [index, row] of [...list.children].entries()) {
      row.querySelector("[name$=-position]").value = index + 1;
      row.querySelector("[data-number]").textContent = index + 1;
      row.querySelector("[data-by-hand]").hidden = true;
      row.querySelector("[data-by-script]").hidden = false;
      showWhatApplies(row);
    }
    add.hidden = list.children.length >= Number(editor.dataset.most);
  }

  add.addEventListener("click", () => {
    const html = editor.querySelector("template").innerHTML;
    list.insertAdjacentHTML("beforeend", html.replaceAll("NUMBER", nextNumber++));
    list.lastElementChild.open = true;
    refresh();
    list.lastElementChild.querySelector("input").focus();
  });
  list.addEventListener("click", ({ target }) => {
    if (!target.matches("button")) return;
    const row = target.closest("details");
    if (target.dataset.move === "up") row.previousElementSibling?.before(row);
    else if (target.dataset.move === "down") row.nextElementSibling?.after(row);
    else row.remove();
    refresh();
    (target.isConnected ? target : add).focus();
  });
  list.addEventListener("input", ({ target }) => {
    const row = target.closest("details");
    if (target.matches("[data-title]")) {
      row.querySelector("[data-summary]").textContent = target.value;
    }
    showWhatApplies(row);
  });
  for (const spare of list.querySelectorAll("[data-spare]")) spare.remove();
  refresh();
}

// `data-unless="kind=text"` hides an input, and keeps it from being sent, while that holds.
function showWhatApplies(row) {
  for (const label of row.querySelectorAll("[data-unless]")) {
    label.hidden = label.dataset.unless.split(" ").some((condition) => {
      const [key, value] = condition.split("=");
      const input = row.querySelector(`[name$=-${key}]`);
      return !input.disabled && input.value === value;
    });
    label.control.disabled = label.hidden;
  }
}

for (const editor of document.querySelectorAll(".row-editor")) setUp(editor);
