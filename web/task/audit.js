// A task's audit trail, oldest first.
import { chip, list, make } from "../dom.js";
import { listed, when } from "../words.js";

const TONES = { refused: "failed", approved: "done", asked: "blocked" };

const row = (record) =>
  make(
    "li",
    make(
      "p.check",
      chip(record.kind, TONES[record.kind] ?? "plain"),
      make(
        "span.quiet",
        listed(
          when(record.at),
          `round ${record.round}`,
          record.tool,
          record.by && `by ${record.by}`,
        ),
      ),
    ),
    record.command && make("pre", record.command),
    make("p.quiet", listed(record.folder, record.rule, record.reason)),
  );

export function auditTab(id) {
  const rows = list("ul#audit.rows", "Nothing has been recorded.");
  let cursor = 0;
  function onUpdate(page) {
    rows.append(...page.records.map(row));
    cursor = page.cursor;
  }
  return {
    element: make("section", rows),
    refresh: (read) => read({ op: "audit", task: id, cursor }, { onUpdate }),
  };
}
