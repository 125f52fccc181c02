// The tries of one prompt, side by side and the best first.
import { fill, make, set, showList } from "../dom.js";
import { checksChip, lastWords, taskLine } from "../outcome.js";
import { cost, duration, listed } from "../words.js";
import { diffElement, readDiff } from "./diff.js";
import { checkLines, latestChecks } from "./facts.js";

function column(read, outcome) {
  const diff = make("div");
  if (outcome.diffstat) {
    readDiff(read, { id: outcome.id }).then(
      (found) => fill(diff, diffElement(found)),
      (failure) => fill(diff, make("p.caution", `The diff could not be read. ${failure.message}`)),
    );
  }
  return make(
    "li.stack",
    taskLine({ ...outcome, title: listed(outcome.agent, outcome.model) }, checksChip(outcome)),
    make(
      "p.quiet",
      listed(duration(outcome.duration_secs), cost(outcome.usage), outcome.workspace),
    ),
    lastWords(outcome),
    checkLines(latestChecks(outcome)),
    outcome.proof?.findings.map((text) => make("p.caution", text)),
    diff,
  );
}

export function triesTab(id) {
  const columns = set(make("ul#tries"), { tabIndex: 0, ariaLabel: "Tries" });
  return {
    element: make("section", columns),
    async refresh(read) {
      const outcomes = await read({ op: "task.compare", ranges: [[id, id]] });
      const steady = (outcome) =>
        outcome.finished_at ? outcome : { ...outcome, duration_secs: null };
      showList(columns, outcomes.map(steady), (outcome) => column(read, outcome));
    },
  };
}
