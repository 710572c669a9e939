// Votes and undos wait here, and in the browser's storage, until the server says that it has them.

const PREFIX = `cropstudy ${location.pathname} `; // the path holds the visit's token
const TIMEOUT_MILLISECONDS = 15000;

export const pause = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));

export function withStorage(use) {
  try {
    use(localStorage, Object.keys(localStorage).filter((key) => key.startsWith(PREFIX)));
  } catch {
    // Storage is blocked or full. Votes still wait in memory.
  }
}

export function discardUnsent() {
  withStorage((storage, keys) => keys.forEach((key) => storage.removeItem(key)));
}

// An action has the `step` of its answer, the visit's `undos` before it, and `undo` if it is one.
const inOrder = (a, b) => a.undos - b.undos || a.step - b.step || ("undo" in a) - ("undo" in b);

export class Outbox {
  // `position` is the visit's on the server: its next `step`, its `undos` and `can_undo`.
  // `events` has `stored()`, `delayed(isDelayed)` and `refused(action)`.
  constructor(url, isKept, position, events) {
    Object.assign(this, { url, isKept, known: position, events });
    this.keys = new Map(); // of the waiting actions in storage
    this.held = null;
    this.sending = null;
    this.wasRefused = false;
    this.load();
  }

  // Takes up what an earlier page, or another tab, has left waiting.
  load() {
    const own = new Set(this.keys.values());
    withStorage((storage, keys) => {
      for (const key of keys.filter((one) => !own.has(one))) {
        this.keys.set({ undos: 0, ...JSON.parse(storage[key]) }, key);
      }
    });
  }

  get waiting() {
    return [...this.keys.keys()].sort(inOrder);
  }

  // Where the visit will stand once all that waits has been sent.
  get position() {
    let position = this.known;
    for (const action of this.waiting) {
      const { step, undos } = action;
      if (undos !== position.undos) continue; // another tab has taken an answer back since
      if ("undo" in action) position = { step, undos: undos + 1, can_undo: false };
      else if (step >= position.step) position = { step: step + 1, undos, can_undo: true };
    }
    return position;
  }

  // One that `isHeld` is kept back until `release`.
  add(action, isHeld = false) {
    const key = `${PREFIX}${action.undos} ${action.step} ${"undo" in action ? "undo" : "vote"}`;
    this.keys.set(action, key);
    if (isHeld) this.held = action;
    if (this.isKept) withStorage((storage) => (storage[key] ??= JSON.stringify(action)));
    this.flush();
  }

  takeBackHeld() {
    this.forget([this.held]);
    this.held = null;
  }

  release() {
    this.held = null;
    return this.flush();
  }

  // Resolves when nothing is left to send.
  async flush() {
    while (this.next) await (this.sending ??= this.sendAll().finally(() => (this.sending = null)));
  }

  get next() {
    return !this.wasRefused && this.waiting.find((action) => action !== this.held);
  }

  async sendAll() {
    for (let failures = 0; this.next;) {
      const action = this.next;
      const receipt = await this.send(action).catch(() => null);
      this.events.delayed(!receipt);
      failures = receipt ? 0 : failures + 1;
      if (!receipt) {
        await pause(Math.min(250 * 2 ** failures, 4000) * (0.5 + Math.random()));
      } else if (receipt.ended || !isPast(action, receipt)) {
        // After a lab's handover they stay in storage, for when the visit is resumed here.
        if (receipt.why !== "locked") this.forget(this.waiting);
        this.wasRefused = true;
        this.events.refused(action);
      } else {
        this.known = receipt;
        this.forget(this.waiting.filter((one) => isPast(one, receipt)));
        this.events.stored();
      }
    }
  }

  async send(action) {
    const controller = new AbortController(); // Safari 15 has no AbortSignal.timeout
    setTimeout(() => controller.abort(), TIMEOUT_MILLISECONDS);
    const response = await fetch(this.url, {
      method: "POST",
      headers: { Accept: "application/json" },
      body: new URLSearchParams(action),
      signal: controller.signal,
      keepalive: true, // it is delivered even if the page is being closed
    });
    // Only the site's own answer counts. A proxy's or a hotspot's page is a failure to deliver.
    const receipt = await response.json();
    return Number.isInteger(receipt.step) ? receipt : null;
  }

  forget(actions) {
    for (const action of actions) {
      withStorage((storage) => storage.removeItem(this.keys.get(action)));
      this.keys.delete(action);
    }
  }
}

// Whether the visit has moved on from this action, so that sending it would change nothing.
function isPast(action, { step, undos }) {
  return undos > action.undos ||
    (undos === action.undos && !("undo" in action) && step > action.step);
}
