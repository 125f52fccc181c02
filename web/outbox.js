import { action, ask } from "./actions.js";
import { call } from "./api.js";
import {
  block,
  chip,
  list,
  make,
  notify,
  prose,
  section,
  showList,
  taskLink,
  webLink,
} from "./dom.js";
import { listed, when } from "./words.js";

function row(entry) {
  const what = `${entry.kind} to ${entry.to}`;
  const act = async (op) => {
    const { state } = await call({ op, id: entry.id });
    notify(`The ${what} ${state === "pending" ? "is still on its way" : `was ${state}`}.`);
  };
  const after =
    entry.kind === "push"
      ? "The change stays, and you can keep it another way."
      : "It cannot be brought back.";
  const drop = () =>
    ask({
      title: `Drop this ${entry.kind}?`,
      text: `It would go to ${entry.to}. ${after}`,
      verb: "Drop it",
      kind: "danger",
      work: () => act("outbox.drop"),
    });
  const next = entry.next_attempt_at && !entry.sending && `due ${when(entry.next_attempt_at)}`;
  return make(
    "li",
    make(
      "p.line",
      chip(entry.sending ? "sending" : entry.state),
      make("strong", entry.kind),
      entry.task && taskLink(entry.task),
      make("span.quiet", listed(when(entry.created_at), entry.called_off && "called off", next)),
    ),
    make("p.to", "To ", webLink(entry.to)),
    entry.body && block("pre.short", "The text", prose(entry.body)),
    entry.error && make("p.caution", entry.error),
    !entry.sending &&
      make(
        "div.actions",
        action("Send", () => act("outbox.send")),
        action("Drop", drop, "danger"),
      ),
  );
}

export function outboxView() {
  const rows = list("ul#outbox.rows.guarded", "All is delivered.");
  return {
    name: "Outbox",
    element: section("Outbox", rows),
    refresh: (_, board) => showList(rows, board.outbox, row),
  };
}
