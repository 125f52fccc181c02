// One task, opened: its facts, its live pane and its diff.
import { call, newToken } from "./api.js";
import { showApprovals } from "./approvals.js";
import { attempt, button, byId, chip, fill, make, notify, showList, visible } from "./dom.js";
import { cost, listed, when } from "./words.js";

const PANE_LINES = 400;
const MOST_DIFF_LINES = 5000;
const dialog = byId("task");
let openId = null;
let shownDiff = null;

export function opener(id, children, kind = "line") {
  const element = make(`button.opens.${kind}`, children);
  element.onclick = () => attempt(() => openTask(id));
  return element;
}

export async function openTask(id) {
  openId = id;
  shownDiff = null;
  dialog.querySelectorAll("pre, .notice, .cards, div.actions, #task-facts").forEach((part) => fill(part));
  fill(byId("task-title"), `t-${id}`);
  byId("changes").hidden = true;
  if (!dialog.open) dialog.showModal();
  await refreshTask();
}

function actionsFor({ id, state, finished_at }) {
  const stop = () => confirm(`Stop t-${id}, with all that it started?`) && call({ op: "task.close", id });
  const retry = async () => openTask((await call({ op: "task.retry", id, token: newToken() })).id);
  const failed = state === "failed" || state === "stale";
  return [
    !finished_at && ["Stop", stop, "danger"],
    failed && ["Retry", retry, "primary"],
    (failed || state === "waiting") && ["Resume", () => call({ op: "task.resume", id })],
  ];
}

function changeActionsFor({ id, finished_at, workspace }) {
  const keep = (pr) => async () => notify(`Kept as ${(await call({ op: "task.keep", id, pr })).kept_as}`);
  const discard = () => confirm(`Discard the changes of t-${id} for good?`) && call({ op: "task.discard", id });
  return finished_at && workspace?.state === "changed"
    ? [
        ["Keep as a branch", keep(false), "primary"],
        ["Open a pull request", keep(true)],
        ["Discard", discard, "danger"],
      ]
    : [];
}

const showActions = (id, actions) =>
  showList(byId(id), actions.filter(Boolean), (action) => button(...action), ([label]) => label);

function showFacts(task) {
  const { summary, workspace, pull } = task;
  const place = listed(task.machine, `flock ${task.flock}`, task.spec.repo);
  const setup = listed(task.agent_name, task.model, task.profile, `isolation ${task.isolation}`);
  const parts = [
    ["p.quiet", listed(place, setup, when(task.created_at), cost(task.usage))],
    ["p.said", listed(task.caveat, !task.approval && (task.error ?? task.why))],
    ["p.said", summary?.source !== "pane" && summary?.text],
    ["p.quiet", workspace && listed(`workspace ${workspace.state}`, workspace.kept_as)],
    ["p.quiet", pull && listed(`pull request ${pull.number} ${pull.state}`, `CI ${pull.ci}`, pull.conflict && "conflict")],
    ["p.said", pull?.need],
  ];
  showList(byId("task-facts"), parts.filter(([, text]) => text), (part) => make(...part));
  fill(byId("task-title"), chip(task.state), `t-${task.id}`, make("span.rest", task.title));
}

function showPane(text) {
  const pane = byId("pane");
  const atEnd = pane.scrollHeight - pane.scrollTop - pane.clientHeight < 24;
  if (pane.textContent !== visible(text)) fill(pane, text);
  if (atEnd) pane.scrollTop = pane.scrollHeight;
}

function diffLine(line) {
  const kind = /^(diff |@@)/.test(line) ? "heading" : { "+": "added", "-": "removed" }[line[0]];
  return make(`span.${kind ?? "same"}`, `${line}\n`);
}

async function showDiff({ id, workspace }) {
  byId("changes").hidden = !workspace?.stat;
  if (!workspace?.stat || shownDiff === workspace.tip + workspace.state) return;
  shownDiff = workspace.tip + workspace.state;
  let text = `${workspace.stat}\n`;
  await call({ op: "task.diff", id }, { onMessage: (piece) => (text += piece.text ?? "") });
  const lines = text.split("\n");
  const more = lines.length - MOST_DIFF_LINES;
  const rest = more > 0 && make("strong", `${more} more lines; see pastor task diff t-${id}`);
  if (id === openId) fill(byId("diff"), lines.slice(0, MOST_DIFF_LINES).map(diffLine), rest);
}

export async function refreshTask() {
  const id = openId;
  if (!dialog.open) return;
  // Dismissing is left to the person, so that a look does not empty the inbox.
  const task = await call({ op: "task.describe", id, peek: true });
  const { text } = await call({ op: "task.read", id, lines: PANE_LINES, peek: true });
  if (id !== openId) return;
  showFacts(task);
  showPane(text);
  const request = task.approval && { ...task.approval, task: id, machine: task.machine };
  showApprovals(byId("task-approvals"), request ? [request] : []);
  showActions("task-actions", actionsFor(task));
  showActions("change-actions", changeActionsFor(task));
  byId("reply").hidden = task.finished_at && (task.state !== "done" || task.kind === "shell");
  await showDiff(task);
}

byId("task-close").onclick = () => dialog.close();
byId("reply").onsubmit = (event) => {
  event.preventDefault();
  attempt(async () => {
    await call({ op: "task.send", id: openId, text: event.target.elements.text.value });
    event.target.reset();
  });
};
