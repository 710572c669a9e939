// Tells the server the window's size, and the participant whether it is large enough.

const form = document.querySelector("form");
const { width, height } = form.elements;

function measure() {
  width.value = innerWidth;
  height.value = innerHeight;
  const fits = innerWidth >= width.dataset.least && innerHeight >= height.dataset.least;
  document.getElementById("too-small").hidden = fits;
  form.querySelector("button").disabled = !fits;
}

addEventListener("resize", measure);
measure();
