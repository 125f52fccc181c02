// A task's diff, and the decision on it.
import { action, button } from "../actions.js";
import { call } from "../api.js";
import { fill, make, set, show } from "../dom.js";
import { counted } from "../words.js";
import { decisionsFor } from "./decisions.js";
import { diffElement, readDiff } from "./diff.js";

/** The round whose work the stored diff shows, if a later one is queued or under way. */
function earlierRoundOf({ rounds, round }) {
  const ended = rounds.findLast((one) => one.kind === "agent" && one.ended_at);
  return ended?.number < round ? ended.number : null;
}

export function changesTab(id, comments) {
  const decisions = make("div#decisions.actions");
  const send = button("", () => document.getElementById("reply").requestSubmit(), "button.primary");
  const label = make("div#diff-label.actions");
  const body = make("div#diff");
  const toIndex = button("Files", () => {
    const index = body.querySelector(".index");
    if (index) set(index, { open: true }).scrollIntoView();
  });
  const bar = make("div.actions.pinned", decisions, send, toIndex);
  // The bar has more rows on a narrow screen, and the files' names stick below it.
  new ResizeObserver(() => body.style.setProperty("--pinned", `${bar.offsetHeight}px`)).observe(
    bar,
  );
  let shown = null;
  let takesComments = false;

  function showSend() {
    fill(send, `Send ${counted(comments.all().length, "comment")}`);
    send.hidden = !takesComments || comments.all().length === 0;
  }
  comments.onChange(showSend);

  async function showSoFar() {
    fill(body, diffElement(await readDiff(call, { id, live: true }), comments));
    fill(label.firstChild, "This is the diff as it stood when you asked.");
  }

  const labelFor = (task, earlier) =>
    earlier && [
      make(
        "p.caution",
        `This is the diff of round ${earlier}. Round ${task.round} is ${task.state}.`,
      ),
      task.workspace.state === "open" &&
        !task.finished_at &&
        action("Show the diff so far", showSoFar),
    ];

  async function load(read, version) {
    try {
      fill(body, diffElement(await readDiff(read, { id }), comments));
      shown = version;
    } catch (failure) {
      const again = action("Try again", () => tab.refresh(call, tab.task));
      fill(body, make("p.caution", `The diff could not be read. ${failure.message} `, again));
      shown = null;
    }
  }

  const tab = {
    element: make("section.stack", bar, label, body),
    async refresh(read, task) {
      const earlier = earlierRoundOf(task);
      const { workspace } = (tab.task = task);
      // Its pieces come after its commit is known, and are all there once the round or the keep is over.
      const version = JSON.stringify([
        workspace.tip,
        workspace.stat,
        earlier,
        !task.finished_at,
        workspace.keeping || workspace.fetching,
      ]);
      takesComments = task.offers.send && task.kind !== "shell";
      body.classList.toggle("takes-comments", takesComments);
      showSend();
      if (shown !== version) {
        decisions.hidden = true;
        await load(read, version);
      }
      show(label, [earlier, task.state, workspace.state], () => labelFor(task, earlier));
      // Nobody decides on a change that they could not read.
      show(decisions, [task.offers, task.verified, workspace], () => decisionsFor(task));
      decisions.hidden = shown === null;
    },
  };
  return tab;
}
