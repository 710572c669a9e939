// Each file is a request of its own, so their number has no limit, and a cut costs one file.

const form = document.getElementById("upload");
const bar = form.querySelector("progress");
const status = form.querySelector("[role=status]");
const sent = new Map(); // bytes, by file
const stored = new Set();
const AT_ONCE = 3;

function send(file, url) {
  const data = new FormData();
  data.set("csrfmiddlewaretoken", form.elements.csrfmiddlewaretoken.value);
  data.set("path", file.webkitRelativePath || file.name);
  if (form.elements.replace?.checked) data.set("replace", "");
  data.set("files", file);
  return new Promise((resolve) => {
    const request = new XMLHttpRequest(); // fetch can't report the progress of an upload
    const advance = (bytes) => {
      bar.value += bytes - (sent.get(file) ?? 0);
      sent.set(file, bytes);
    };
    request.upload.onprogress = (event) => advance(Math.min(event.loaded, file.size));
    request.onloadend = () => {
      advance(request.status === 204 ? file.size : 0);
      resolve(request.status);
    };
    request.open("POST", url);
    request.send(data);
  });
}

function cause(code) {
  const causes = {
    0: "the connection was lost",
    200: "you have been signed out, or the set is gone",
    403: "you have been signed out",
    404: "the set has been deleted",
    413: "it is too large",
    503: "the server's storage is full or out of reach",
  };
  return causes[code] ?? `the server failed (status ${code})`;
}

form.addEventListener("submit", async (event) => {
  event.preventDefault();
  const files = [...form.querySelectorAll("[type=file]")].flatMap((input) => [...input.files]);
  if (!files.length) return void (status.textContent = "Choose some files first.");
  const waiting = files.filter((file) => !stored.has(file)).reverse();
  const failures = [];
  event.submitter.disabled = true;
  bar.hidden = false;
  bar.max = files.reduce((total, file) => total + file.size, 0) || 1;
  window.onbeforeunload = (leaving) => leaving.preventDefault();
  const sender = async () => {
    for (let file; (file = waiting.pop());) {
      const code = await send(file, location.href);
      if (code === 204) stored.add(file);
      else failures.push(`${file.name}, because ${cause(code)}`);
      status.textContent = `${stored.size} of ${files.length} files are uploaded.`;
    }
  };
  await Promise.all(Array.from({ length: AT_ONCE }, sender));
  window.onbeforeunload = null;
  if (!failures.length) return location.assign(form.dataset.next);
  status.textContent += ` ${failures.length} failed, such as ${
    failures[0]
  }. Upload sends the rest.`;
  event.submitter.disabled = false;
});
