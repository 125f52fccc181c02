// Each round of a task: what it was told, and what came of it.
import { block, chip, make, prose, showList } from "../dom.js";
import { cost, duration, listed, when } from "../words.js";
import { checkLines } from "./facts.js";

function row({ round, prompt, summary, checks }) {
  const name =
    round.kind === "check"
      ? `Checks of round ${round.number}, on the ${round.subject}`
      : `Round ${round.number}`;
  const cause = round.kind !== "check" && round.cause;
  return make(
    "li",
    make(
      "p.check",
      chip(round.state ?? (round.started_at ? "running" : "queued")),
      make("strong", name),
      make(
        "span.quiet",
        listed(
          cause,
          round.machine,
          when(round.started_at),
          duration(round.duration_secs),
          cost(round.usage),
        ),
      ),
    ),
    prompt?.text && block("pre.short", `The prompt of round ${round.number}`, prose(prompt.text)),
    prompt?.is_cut && make("p.caution", "The prompt goes on beyond what is shown here."),
    round.error && make("p.caution", round.error),
    summary && summary.source !== "pane" && make("p.said", prose(summary.text)),
    checkLines(checks),
  );
}

export function roundsTab() {
  const rows = make("ul#rounds.rows");
  return {
    element: make("section", rows),
    refresh(_, task) {
      const items = task.rounds.map((round) => {
        const its = (all) => all.filter((one) => one.round === round.number);
        return round.kind === "check"
          ? { round, checks: round.subject === "change" ? its(task.checks) : [] }
          : { round, prompt: its(task.prompts)[0], summary: its(task.summaries)[0], checks: [] };
      });
      showList(rows, items, row);
    },
  };
}
