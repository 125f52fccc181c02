// Learns of each change from the head, and says when the page is out of date.
import { call } from "./api.js";
import { byId, fill } from "./dom.js";

// The head ends each wait after this long, which shows that it still answers.
const WAIT_SECONDS = 3;
const GRACE_MS = 3000;
const RETRY_MS = 1000;

const CAUSES = {
  daemon_not_running: "The head is not running. Its tasks run on; start it with `pastor serve`.",
  cut_off: "The connection to the head has ended.",
  silent: "The head does not answer. It may be frozen, or its computer may be asleep.",
  unreachable: "There is no connection to `pastor ui`. Is it running, and any tunnel to it?",
};

export const pause = (ms) => new Promise((resolve) => setTimeout(resolve, ms));
export const isOutage = (failure) => failure.code in CAUSES || failure.code === "no_secret";

// Ends the reads that wait for a silent head, since a browser has only six connections to a server.
let reads = new AbortController();
export const readSignal = () => reads.signal;

function showOutage(failure) {
  byId("outage").hidden = !failure;
  const cause = failure && (CAUSES[failure.code] ?? failure.message);
  fill(byId("outage"), cause && `This page is out of date. ${cause}`);
}

let following = null;

/** Calls `onChange` now and after each change. A hidden tab gives its connection up. */
export async function follow(onChange) {
  following?.abort();
  const { signal: stopped } = (following = new AbortController());
  let seen = null;
  const onUpdate = ({ revision }) => {
    showOutage(null);
    const now = `${revision} ${new Date().toDateString()}`;
    if (seen !== now) onChange();
    seen = now;
  };
  while (!stopped.aborted && !document.hidden) {
    const signal = AbortSignal.any([stopped, AbortSignal.timeout(WAIT_SECONDS * 1000 + GRACE_MS)]);
    let wasAlive = false;
    try {
      const request = { op: "changes", timeout: WAIT_SECONDS };
      await call(request, { signal, onUpdate: (update) => [(wasAlive = true), onUpdate(update)] });
    } catch (failure) {
      if (stopped.aborted) return;
      seen = null;
      reads.abort();
      reads = new AbortController();
      // A wait that breaks off does not show why. The next one does.
      if (wasAlive) continue;
      showOutage(failure);
      await pause(RETRY_MS);
    }
  }
}
