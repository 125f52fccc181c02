// Stopping a task, and getting it going again. The head says which of these can succeed.
import { action, ask } from "../actions.js";
import { call, callOnce } from "../api.js";
import { field, input, make, options, set } from "../dom.js";
import { go } from "../router.js";

const LIMITS = {
  budget: { label: "Dollars from now on", min: 0.01, step: "any" },
  max_tokens: { label: "Tokens from now on", min: 1 },
  max_turns: { label: "Turns from now on", min: 1 },
};

const stop = ({ id }) =>
  ask({
    title: `Stop t-${id}?`,
    text: "All that it started is stopped too. Its changes stay.",
    verb: "Stop it",
    kind: "danger",
    work: () => call({ op: "task.close", id }),
  });

const retry = async ({ id }) => go(`/tasks/${(await callOnce({ op: "task.retry", id })).id}`);

function resume({ id, state, offers, limits, spec }) {
  const number = (name, { label, ...range }, value) =>
    field(label, input(name, { type: "number", required: true, value, ...range }));
  const fields = offers.spent.map((name) => number(name, LIMITS[name], limits[name]));
  if (state === "stale") {
    fields.push(
      number(
        "minutes",
        { label: "Minutes from now on", min: 1 },
        Math.ceil(spec.timeout_secs / 60),
      ),
    );
  }
  const work = ({ minutes, ...given } = {}) =>
    call({
      op: "task.resume",
      id,
      timeout: minutes && minutes * 60,
      limits: Object.fromEntries(
        Object.entries(given).map(([name, value]) => [name, Number(value)]),
      ),
    });
  const text = "It has reached a limit. How much more may it use?";
  return fields.length > 0
    ? ask({ title: `Resume t-${id}`, text, fields, verb: "Resume", work })
    : work();
}

const trust = ({ id, offers, spec }) =>
  ask({
    title: `Trust ${spec.repo}?`,
    text:
      "Agents then follow this repo's instructions and run its code outside a sandbox, in this task " +
      "and in all later ones. `pastor trust remove` undoes it.",
    fields: field(
      "On",
      set(make("select", options(offers.trust.map((name) => [name, name]))), { name: "machine" }),
    ),
    verb: "Trust it",
    kind: "danger",
    work: ({ machine }) => call({ op: "task.trust", id, machine }),
  });

export function controlsFor(task) {
  const { id, offers } = task;
  return [
    offers.sandbox && action("Run in a sandbox", () => call({ op: "task.sandbox", id }), "primary"),
    offers.trust.length > 0 && action("Trust the repo", () => trust(task)),
    offers.resume && action("Resume", () => resume(task), "primary"),
    offers.retry && action("Retry", () => retry(task)),
    offers.stop && action("Stop", () => stop(task), "danger"),
  ];
}
