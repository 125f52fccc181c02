// Keeping a task's change, or discarding it.
import { action, ask } from "../actions.js";
import { call } from "../api.js";
import { field, input, make, notify } from "../dom.js";

const text = (label, name, value, required = true) =>
  field(label, input(name, { value: value ?? "", required }), "label.whole");
const tick = (label, name) => make("label.tick.whole", input(name, { type: "checkbox" }), label);

function commonFields({ workspace, offers }) {
  const many = "Keep its files that nobody added to git, which are over a thousand";
  return [text("Branch", "branch", workspace.branch), offers.untracked && tick(many, "untracked")];
}

const caution = ({ verified }) => verified === false && "It has not passed its checks or review.";

async function keep({ id, workspace }, { branch, untracked }, more) {
  const request = { op: "task.keep", id, untracked: Boolean(untracked), ...more };
  // Only the task's own name is changed for one that is free.
  if (branch.trim() !== workspace.branch) request.branch = branch.trim();
  try {
    const kept = await call(request);
    notify(`Kept as ${kept.kept_as}.`);
    if (kept.collected_again)
      notify("Its workspace had changed since this diff. The page now shows what was kept.");
  } catch (failure) {
    // These leave the request standing, so there is nothing in the form to put right.
    if (!["machine_unreachable", "timeout"].includes(failure.code)) throw failure;
    notify(failure.message);
  }
}

const keepAsBranch = (task) =>
  ask({
    title: `Keep t-${task.id} as a branch`,
    text: caution(task),
    fields: commonFields(task),
    verb: "Keep it",
    work: (values) => keep(task, values),
  });

function openPull(task) {
  const { offers } = task;
  const work = ({ title, to, base, ready, follow, ...values }) =>
    keep(task, values, {
      pr: true,
      to: to.trim() === offers.pull_to ? null : to.trim(),
      pull: {
        title: title === offers.pull_title ? null : title,
        base: base?.trim(),
        ready: Boolean(ready),
        follow: { on: follow ? ["checks", "reviews", "conflicts"] : [] },
      },
    });
  const fields = [
    text("Title", "title", offers.pull_title),
    text("Repository, as https://HOST/OWNER/NAME", "to", offers.pull_to),
    text("Into, if not the branch that it started from", "base", "", false),
    commonFields(task),
    tick("Ready for review, and not a draft", "ready"),
    offers.follow &&
      tick("Fix its failed checks, reviews and conflicts until it is merged", "follow"),
  ];
  ask({
    title: `A pull request for t-${task.id}`,
    text: caution(task),
    fields,
    verb: task.pull ? "Push it" : "Open it",
    work,
  });
}

const discard = ({ id, workspace }) =>
  ask({
    title: `Discard ${workspace.stays ? "what is left" : "the change"} of t-${id}?`,
    text: "It cannot be brought back.",
    verb: "Discard it",
    kind: "danger",
    work: () => call({ op: "task.discard", id }),
  });

export function decisionsFor(task) {
  const { offers } = task;
  return [
    offers.branch && action("Keep as a branch", () => keepAsBranch(task), "primary"),
    offers.pull &&
      action(task.pull ? "Push to its pull request" : "Open a pull request", () => openPull(task)),
    offers.discard && action("Discard", () => discard(task), "danger"),
  ];
}
