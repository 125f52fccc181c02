// How a task went, in the few words that a row has room for.
import { chip, make, prose, taskLink } from "./dom.js";

const LEFT_UNDONE = ["partial", "blocked"];

/** A task whose summary says that work is left is `done`, but must not look it. */
export function stateChip({ state, stage, summary }) {
  const fellShort = state === "done" && LEFT_UNDONE.includes(summary?.outcome);
  return fellShort ? chip("partial") : chip(stage ? `in ${stage}` : state, state);
}

export function checksChip({ verified, state }) {
  if (verified === null || !["done", "failed", "stale", "closed"].includes(state)) return null;
  return verified ? chip("verified", "done") : chip("not verified", "partial");
}

export const taskLine = (task, ...more) =>
  taskLink(
    task.id,
    [stateChip(task), make("strong", `t-${task.id}`), make("span.rest", task.title), more],
    "a.line",
  );

/** Its error, and its summary or else the end of its output. */
export function lastWords({ error, summary }) {
  const text = prose(summary?.text)?.trim();
  const isOutput = summary?.source === "pane";
  return [
    error && make("p.said", error),
    text &&
      make(
        isOutput ? "p.said.output" : "p.said",
        isOutput ? text.split("\n").slice(-3).join("\n") : text,
      ),
  ];
}
