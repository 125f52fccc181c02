// What waits for a person: requests, troubles and new outcomes.
import { call } from "./api.js";
import { showApprovals } from "./approvals.js";
import { attempt, button, byId, chip, fill, link, make, showList } from "./dom.js";
import { opener } from "./task.js";
import { cost, listed, when } from "./words.js";

const dismiss = (ids) => call({ op: "inbox.dismiss", ids });

function needRow(need) {
  const line = [chip(need.kind), make("strong", need.subject), make("span.rest", need.text)];
  return need.task
    ? make("li", opener(need.task, line))
    : make("li", make("p.line", line), make("code.quiet", need.next));
}

function outcomeRow(outcome) {
  const { id, summary } = outcome;
  const fate = outcome.workspace === "changed" ? "to keep or discard" : outcome.workspace;
  const changes = outcome.diffstat && `${outcome.diffstat}, ${fate}`;
  const said = summary?.source === "pane" ? summary.text.trim().split("\n").at(-1) : summary?.text;
  return make(
    "li.outcome",
    opener(id, [chip(outcome.state), make("strong", `t-${id}`), make("span.rest", outcome.title)]),
    button("Dismiss", () => dismiss([id])),
    make("p.said", outcome.error ?? said),
    make(
      "p.quiet",
      listed(outcome.machine, when(outcome.finished_at), cost(outcome.usage), changes),
      outcome.links.flatMap((address) => [" · ", link(address)]),
    ),
  );
}

export function showAttention({ needs, approvals, inbox }) {
  const others = needs.filter((need) => need.kind !== "approval");
  const count = others.reduce((sum, need) => sum + (need.count ?? 1), approvals.length);
  document.title = count > 0 ? `(${count}) pastor` : "pastor";
  fill(byId("needs-count"), count || "");
  showApprovals(byId("approvals"), approvals);
  showList(byId("needs"), others, needRow);
  byId("needs").hidden = count > 0 && others.length === 0;

  const { total, outcomes } = inbox;
  fill(byId("inbox-count"), total > outcomes.length ? `${outcomes.length} of ${total}` : total || "");
  showList(byId("inbox"), outcomes, outcomeRow, (outcome) =>
    JSON.stringify({ ...outcome, finished_secs_ago: 0 }),
  );
  Object.assign(byId("dismiss-shown"), {
    hidden: total === 0,
    onclick: () => attempt(() => dismiss(outcomes.map((outcome) => outcome.id))),
  });
}
