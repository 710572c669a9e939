// Confirmations, copying, and pages that follow running work.

document.addEventListener("click", (event) => {
  const button = event.target.closest("button");
  if (button?.dataset.confirm && !confirm(button.dataset.confirm)) event.preventDefault();
  if (button?.dataset.copy) {
    const field = document.getElementById(button.dataset.copy);
    field.select();
    navigator.clipboard?.writeText(field.value).then(() => (button.textContent = "Copied"));
  }
});

let latest = document.querySelector("main").textContent;

async function refresh() {
  const response = await fetch(location.href);
  const fresh = new DOMParser().parseFromString(await response.text(), "text/html");
  const main = fresh.querySelector("main");
  const isInUse = document.querySelector("main details:not(.note)[open]");
  if (!response.ok || isInUse || main.textContent === latest) return;
  latest = main.textContent;
  // Figures are loaded first, or the page would shrink under its reader until they came.
  const figures = document.adoptNode(main).querySelectorAll(".chart img");
  await Promise.allSettled([...figures].map((figure) => figure.decode()));
  document.querySelector("main").replaceWith(main);
}

while (document.querySelector("[data-live]")) {
  await new Promise((resolve) => setTimeout(resolve, 1500));
  if (!document.hidden) await refresh().catch(() => {});
}
