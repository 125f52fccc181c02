// Shows the view for the address, and has it ask the head again whenever something changes.
//
// A view is `{ name, element, refresh }`. It is made for one address, such as one task's, and all
// of its state goes with it. `refresh` gets a function to read with, and the board.
import { perform } from "./actions.js";
import { call } from "./api.js";
import { follow, isOutage, pause, readSignal } from "./connection.js";
import { byId, fill, focus, keepFocusWithin, make, show } from "./dom.js";
import { outboxView } from "./outbox.js";
import { countNeeds } from "./overview/attention.js";
import { overviewView } from "./overview/page.js";
import { go, route } from "./router.js";
import { searchView } from "./search.js";
import { spendView } from "./spend.js";
import { offerNewTask } from "./start.js";
import { taskView } from "./task/page.js";
import { listed } from "./words.js";

const BETWEEN_REFRESHES_MS = 300;
const VIEWS = [
  [/^\/$/, overviewView],
  [/^\/tasks\/?$/, searchView],
  [/^\/tasks\/(?:t-)?(\d+)/, (id) => taskView(Number(id))],
  [/^\/outbox$/, outboxView],
  [/^\/spend$/, spendView],
  [
    /^.*/,
    () => ({ name: "Not found", element: make("p", "There is no such page."), refresh() {} }),
  ],
];

const main = document.querySelector("main");
let current = {};

function showHeader(board, view) {
  const counts = Object.entries(board.counts).map(([state, count]) => `${count} ${state}`);
  const needs = countNeeds(board);
  fill(byId("counts"), listed(...counts) || "nothing is running");
  fill(byId("nav-needs"), needs || "");
  fill(byId("nav-outbox"), board.outbox.length || "");
  document.title = `${needs ? `(${needs}) ` : ""}${listed(view.name, "pastor")}`;
}

async function refresh(view) {
  const warnings = [];
  const onWarning = (warning) => warnings.push(warning);
  const read = (request, options) => call(request, { onWarning, signal: readSignal(), ...options });
  try {
    const board = await read({ op: "board" });
    showHeader(board, current.view);
    await view.refresh(read, board);
    view.element.classList.remove("loading");
  } catch (failure) {
    if (isOutage(failure)) return;
    warnings.push(failure.message);
  }
  if (view === current.view) {
    show(byId("warnings"), warnings, (all) => all.map((text) => make("p", text)));
  }
}

/** Refreshes once more after each call, but never twice at once. Only a person cuts the pause short. */
function refresherFor(view) {
  let wanted = false;
  let busy = false;
  let endPause = () => {};
  return async ({ atOnce } = {}) => {
    wanted = true;
    if (atOnce) endPause();
    if (busy) return;
    busy = true;
    while (wanted && view === current.view) {
      wanted = false;
      const hurried = new Promise((resolve) => (endPause = resolve));
      await refresh(view);
      await Promise.race([pause(BETWEEN_REFRESHES_MS), hurried]);
    }
    busy = false;
  };
}

function showAddress({ isNew }) {
  const [pattern, makeView] = VIEWS.find(([pattern]) => pattern.test(location.pathname));
  const [key, ...parts] = location.pathname.match(pattern);
  if (key !== current.key) {
    const isFirst = !current.view;
    const view = makeView(...parts);
    current = { key, view, refresh: refresherFor(view) };
    document.querySelector("#ask[open]")?.close();
    show(byId("warnings"), [], () => []);
    view.element.classList.add("loading");
    fill(main, view.element);
    if (isNew) scrollTo(0, 0);
    if (!isFirst) focus(main);
  }
  for (const anchor of byId("pages").children) {
    anchor.ariaCurrent = anchor.pathname === location.pathname ? "page" : null;
  }
  current.view.onAddress?.();
  current.refresh({ atOnce: true });
}

function moveFocus(step) {
  const rows = [...main.querySelectorAll("a.line")];
  rows[Math.max(0, rows.indexOf(document.activeElement) + step)]?.focus();
}

const SHORTCUTS = {
  n: () => perform(byId("new-task"), offerNewTask),
  j: () => moveFocus(1),
  k: () => moveFocus(-1),
  "/": () => [go("/tasks"), main.querySelector("input").focus()],
  h: () => go("/"),
  o: () => go("/outbox"),
};
document.onkeydown = (event) => {
  const isPlain = !event.ctrlKey && !event.metaKey && !event.altKey;
  const isTyping = event.target.closest("input, textarea, select, dialog[open]");
  if (isPlain && !isTyping && Object.hasOwn(SHORTCUTS, event.key)) {
    event.preventDefault();
    SHORTCUTS[event.key]();
  }
};
byId("new-task").onclick = SHORTCUTS.n;
keepFocusWithin(main);
route(showAddress);
document.onvisibilitychange = () => follow(() => current.refresh());
document.onvisibilitychange();
