// What holds on each of a participant's pages.

import { discardUnsent, withStorage } from "./outbox.js";

// A page that Back takes from memory may be the last participant's, or out of date.
addEventListener("pageshow", (event) => event.persisted && location.reload());

// At a lab's handover, the last participant's other tabs must show and take nothing more.
const HANDOVER = "cropstudy-handover";
if ("handover" in document.body.dataset) {
  withStorage((storage) => {
    storage.setItem(HANDOVER, "");
    storage.removeItem(HANDOVER);
  });
} else {
  addEventListener("storage", ({ key }) => {
    if (key !== HANDOVER) return;
    document.body.hidden = true;
    location.reload();
  });
}

if ("over" in document.body.dataset) discardUnsent();
