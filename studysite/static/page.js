// What holds on each of a participant's pages.

import { discardUnsent } from "./outbox.js";

// A page that Back takes from memory may be the last participant's, or out of date.
addEventListener("pageshow", (event) => event.persisted && location.reload());

if ("over" in document.body.dataset) discardUnsent();
