// The head pushes a line at each change, and the page then asks how things stand.
import { call } from "./api.js";
import { showAttention } from "./attention.js";
import { attempt, byId, fill } from "./dom.js";
import { showFleet } from "./fleet.js";
import { showSpend } from "./spend.js";
import { offerNewTask } from "./start.js";
import { refreshTask } from "./task.js";
import { showTimeline } from "./timeline.js";
import { listed } from "./words.js";

const pause = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

/** `work`, run once more after each call, but never twice at once or within `gapMs`. */
function paced(work, gapMs) {
  let wanted = false;
  let busy = false;
  return async () => {
    wanted = true;
    if (busy) return;
    busy = true;
    while (wanted) {
      wanted = false;
      await work().catch(showTrouble);
      await pause(gapMs);
    }
    busy = false;
  };
}

function showTrouble(failure) {
  const lost = "No connection, so this is out of date. Is `pastor ui` still running?";
  byId("trouble").hidden = !failure;
  fill(byId("trouble"), failure && (failure.code ? failure.message : lost));
}

let board = null;
let clockLead = 0;
const drawTimeline = () => board && showTimeline(board.tasks, Date.now() + clockLead);
const refreshSpend = paced(() => showSpend(board.today), 3000);
const refreshOpenTask = paced(refreshTask, 150);

const refreshBoard = paced(async () => {
  board = await call({ op: "board" });
  clockLead = Date.parse(board.now) + 1000 - Date.now();
  const counts = Object.entries(board.counts).map(([state, count]) => `${count} ${state}`);
  fill(byId("counts"), listed(...counts) || "nothing is running");
  showAttention(board);
  showFleet(board);
  drawTimeline();
  const shown = board.tasks.length;
  fill(byId("timeline-count"), shown < board.task_total ? `${shown} of ${board.task_total}` : "");
  showTrouble(null);
  document.querySelector("main").ariaBusy = "false";
  refreshSpend();
}, 400);

// A browser has only six connections to one server, so a hidden tab gives its own up.
let following = null;
async function follow() {
  following?.abort();
  const { signal } = (following = new AbortController());
  const onMessage = () => [refreshBoard(), refreshOpenTask()];
  while (!signal.aborted && !document.hidden) {
    await call({ op: "changes" }, { onMessage, signal }).catch(
      (failure) => signal.aborted || showTrouble(failure),
    );
    await pause(2000);
  }
}

function moveFocus(step) {
  const rows = [...document.querySelectorAll("main .opens.line")];
  rows[Math.max(0, rows.indexOf(document.activeElement) + step)]?.focus();
}

const shortcuts = { n: () => attempt(offerNewTask), j: () => moveFocus(1), k: () => moveFocus(-1) };
document.onkeydown = (event) => {
  const plain = !event.ctrlKey && !event.metaKey && !event.altKey;
  if (plain && event.key in shortcuts && !document.querySelector("dialog[open]")) {
    event.preventDefault();
    shortcuts[event.key]();
  }
};
byId("new-task").onclick = shortcuts.n;
document.onvisibilitychange = follow;
window.onhashchange = () => location.reload();
setInterval(drawTimeline, 10_000);
follow();
