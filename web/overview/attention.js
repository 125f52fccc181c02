// What waits for a person: requests, troubles and new outcomes.
import { action } from "../actions.js";
import { call } from "../api.js";
import { approvalCard } from "../approvals.js";
import {
  chip,
  fill,
  link,
  list,
  make,
  prose,
  section,
  set,
  show,
  showList,
  taskLink,
  webLink,
} from "../dom.js";
import { checksChip, lastWords, taskLine } from "../outcome.js";
import { cost, counted, listed, when } from "../words.js";

// Where the rest of a list is, by the subject of the line that says that it is cut.
const THE_REST = {
  tasks: "/tasks?state=blocked",
  inbox: "/tasks?show=unread",
  changes: "/tasks?show=unkept",
  outbox: "/outbox",
};

const dismiss = (ids) => call({ op: "inbox.dismiss", ids });
const besidesApprovals = (needs) => needs.filter((need) => need.kind !== "approval");

export const countNeeds = ({ needs, approvals }) =>
  besidesApprovals(needs).reduce((sum, need) => sum + (need.count ?? 1), approvals.length);

function addressOf(need) {
  if (need.kind === "more") return THE_REST[need.subject];
  return need.next.startsWith("pastor outbox") ? "/outbox" : null;
}

function needRow(need) {
  const line = [chip(need.kind), make("strong", need.subject), make("span.rest", need.title)];
  const address = addressOf(need);
  const opener = address
    ? link(address, line, "a.line")
    : need.task && taskLink(need.task, line, "a.line");
  return make(
    "li",
    opener || make("p.line", line),
    make("p.said", prose(need.text)),
    need.last_output && make("p.said.output", prose(need.last_output)),
    opener ? make("p.quiet", need.repo) : make("code.quiet", need.next),
  );
}

export function needsPanel() {
  const count = make("span#needs-count");
  const cards = make("ul#approvals.cards.guarded");
  const rows = list("ul#needs.rows", "Nothing waits for you.");
  return {
    element: section(["Needs you", count], cards, rows),
    refresh(_, board) {
      const others = besidesApprovals(board.needs);
      fill(count, countNeeds(board) || "");
      showList(cards, board.approvals, approvalCard);
      showList(rows, others, needRow);
      rows.hidden = board.approvals.length > 0 && others.length === 0;
    },
  };
}

function outcomeRow(outcome) {
  const fate = outcome.workspace === "changed" ? "to keep or discard" : outcome.workspace;
  const changes = outcome.diffstat && `${outcome.diffstat}, ${fate}`;
  const row = make(
    "li.outcome",
    taskLine(outcome, checksChip(outcome)),
    action("Dismiss", () => dismiss([outcome.id])),
    lastWords(outcome),
    make(
      "p.quiet",
      listed(
        outcome.repo,
        outcome.machine,
        when(outcome.finished_at),
        cost(outcome.usage),
        changes,
      ),
      outcome.links.map((address) => [" · ", webLink(address)]),
    ),
  );
  return set(row, { task: outcome.id, shownAt: performance.now() });
}

export function inboxPanel() {
  const TIME_TO_SEE_MS = 500;
  const count = make("span#inbox-count");
  const rows = list("ul#inbox.rows.scrolls.guarded", "No new outcomes.");
  const rest = make("p.rest-of-list");
  const wasSeen = (row) => performance.now() - row.shownAt >= TIME_TO_SEE_MS;
  const dismissSeen = () => dismiss([...rows.children].filter(wasSeen).map((row) => row.task));
  const dismissAll = action("Dismiss these", dismissSeen, "corner");
  return {
    element: section(["Inbox", count], dismissAll, rows, rest),
    refresh(_, { inbox: { total, outcomes } }) {
      const older = total - outcomes.length;
      const address = `/tasks?show=unread&before=${outcomes.at(-1)?.id}`;
      fill(count, older > 0 ? `${outcomes.length} of ${total}` : total || "");
      showList(rows, outcomes, outcomeRow);
      show(
        rest,
        [older, address],
        () => older > 0 && link(address, counted(older, "older outcome")),
      );
      dismissAll.hidden = total === 0;
    },
  };
}
