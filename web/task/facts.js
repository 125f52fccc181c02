// The top of a task's page: its outcome, checks, proof, review and pull request.
import { chip, link, make, prose, taskLink, webLink } from "../dom.js";
import { checksChip, lastWords, stateChip } from "../outcome.js";
import { cost, counted, listed, when } from "../words.js";

const fact = (name, ...content) => [make("dt", name), make("dd", content)];

/** What is from an earlier round must not look current. */
const ofRound = (task, round, name) => (round < task.round ? `${name} of round ${round}` : name);

function outcome(task) {
  const { summary } = task;
  const trouble = task.requests.length === 0 && (task.error ?? task.why);
  const name = summary?.source === "pane" ? "Last output" : "Summary";
  return [
    trouble &&
      fact(task.blocked_on === "question" ? "It asks" : "Why", make("p.said", prose(trouble))),
    task.caveat && fact("Note", make("p.caution", task.caveat)),
    summary?.text.trim() && fact(ofRound(task, summary.round, name), lastWords({ summary })),
  ];
}

export function checkLines(checks) {
  const ending = ({ passed, exit_code, base_passed }) =>
    !passed &&
    listed(
      exit_code === null ? "did not finish" : `exit ${exit_code}`,
      base_passed !== null && (base_passed ? "passes on the base" : "fails on the base too"),
    );
  return checks.map((check) =>
    make(
      "p.check",
      check.passed ? chip("passed", "done") : chip("failed"),
      make("code", check.command),
      make("span.quiet", ending(check)),
    ),
  );
}

export const latestChecks = ({ checks }) =>
  checks.filter((check) => check.round === checks.at(-1).round);

function proofLines(proof) {
  const good = [
    proof.old_tests_pass && "The base's own tests pass on this change.",
    proof.new_tests_pass_without_fix === false && "Its new tests fail without its fix.",
    proof.changed_tests.length === 0 && "It edits or deletes none of the base's tests.",
  ];
  return [
    [...proof.findings, proof.error].map((text) => text && make("p.caution", text)),
    good.map((text) => text && make("p", text)),
    proof.changed_tests.length > 0 &&
      make("p.quiet", `Changed tests: ${proof.changed_tests.join(", ")}`),
  ];
}

function verification(task) {
  const { checks, proof, review } = task;
  const verdict =
    review &&
    chip(review.verdict ?? "no verdict", review.verdict === "approve" ? "done" : "partial");
  return [
    checks.length > 0 &&
      fact(
        ofRound(task, checks.at(-1).round, "Checks"),
        task.checks_outdated && make("p.caution", "These ran on an earlier change."),
        checkLines(latestChecks(task)),
      ),
    proof && fact(ofRound(task, checks.at(-1)?.round, "Proof"), proofLines(proof)),
    review &&
      fact(
        ofRound(task, review.round, "Review"),
        make("p.check", verdict, review.task ? taskLink(review.task, review.agent) : review.agent),
        make("p.said", prose(review.text)),
      ),
  ];
}

function pullRequest(pull) {
  const follows = pull.follow.length > 0 && `follows ${pull.follow.join(", ")}`;
  const waiting =
    pull.waiting_comments > 0 && `${counted(pull.waiting_comments, "comment")} to answer`;
  return fact(
    "Pull request",
    make(
      "p.check",
      chip(pull.draft && pull.state === "open" ? "draft" : pull.state),
      webLink(pull.url),
    ),
    make(
      "p.quiet",
      listed(`CI ${pull.ci}`, pull.conflict && "conflict", follows, waiting, pull.ended),
    ),
    [pull.need, ...pull.warnings].map((text) => text && make("p.caution", text)),
  );
}

function fateOf(workspace) {
  if (workspace.keeping)
    return `It is being kept, as soon as ${workspace.machine} has done its part.`;
  if (workspace.fetching)
    return `It is not kept yet. Keep it again once ${workspace.machine} is back.`;
  return {
    changed: "It waits to be kept or discarded.",
    delivering: ["It is in ", link("/outbox", "the outbox"), "."],
    kept: ["Kept as ", webLink(workspace.kept_as ?? "")],
    discarded: "It was discarded.",
    unchanged: "It changed nothing.",
  }[workspace.state];
}

function change(workspace) {
  const troubles = [workspace.error && `Not kept: ${workspace.error}`, ...workspace.left].filter(
    Boolean,
  );
  const fate = fateOf(workspace);
  return (
    (fate || troubles.length > 0) &&
    fact(
      "Change",
      make("p", fate),
      troubles.map((text) => make("p.caution", text)),
    )
  );
}

export function factsOf(task) {
  const place = listed(
    task.spec.repo,
    task.machine,
    `flock ${task.flock}`,
    task.job !== "run" && `job ${task.job}`,
  );
  const setup = listed(task.agent_name, task.model, task.profile, `isolation ${task.isolation}`);
  return [
    make(
      "h2#task-title",
      stateChip(task),
      checksChip(task),
      `t-${task.id} `,
      make("span", task.title),
    ),
    make(
      "dl.facts",
      outcome(task),
      verification(task),
      task.pull && pullRequest(task.pull),
      task.workspace && change(task.workspace),
      task.warnings.length > 0 &&
        fact(
          "Warnings",
          task.warnings.map((text) => make("p.caution", text)),
        ),
      task.item?.url && fact("For", webLink(String(task.item.url))),
    ),
    make(
      "p.quiet",
      listed(
        place,
        setup,
        task.round > 1 && `round ${task.round}`,
        when(task.created_at),
        cost(task.usage),
      ),
    ),
  ];
}
