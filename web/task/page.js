// One task's page: how it went, what can be done with it, and a tab for each part.
import { approvalCard } from "../approvals.js";
import { link, make, set, show, showList } from "../dom.js";
import { auditTab } from "./audit.js";
import { chainTab } from "./chain.js";
import { changesTab } from "./changes.js";
import { lineComments } from "./comments.js";
import { controlsFor } from "./controls.js";
import { factsOf } from "./facts.js";
import { filesTab } from "./files.js";
import { outputTab } from "./output.js";
import { replyForm } from "./reply.js";
import { roundsTab } from "./rounds.js";
import { triesTab } from "./tries.js";

const always = () => true;

// Each makes `{ element, refresh(read, task) }`. The first that applies is the one that opens.
const TABS = {
  changes: { make: changesTab, applies: (task) => task.workspace?.stat },
  output: { make: outputTab, applies: always },
  rounds: { make: roundsTab, applies: always },
  tries: { make: triesTab, applies: (task) => task.tries },
  chain: { make: chainTab, applies: (task) => task.chain.length > 0 },
  files: { make: filesTab, applies: (task) => task.file_count > 0 },
  audit: { make: auditTab, applies: always },
};

export function taskView(id) {
  const comments = lineComments(id);
  const facts = make("div#task-facts.stack");
  const requests = make("ul#task-approvals.cards.guarded");
  const controls = make("div#task-actions.actions");
  const reply = replyForm(id, comments);
  const nav = set(make("nav#task-tabs.tabs"), { ariaLabel: "Parts of the task" });
  const panel = make("div#task-tab");
  const opened = new Map();
  let first;

  function showTab(task) {
    const names = Object.keys(TABS).filter((name) => TABS[name].applies(task));
    // It stays, so that the output does not vanish under its reader when the task ends.
    first = names.includes(first) ? first : names[0];
    const asked = location.pathname.split("/")[3];
    const chosen = names.includes(asked) ? asked : first;
    showList(nav, names, (name) =>
      link(`/tasks/${id}/${name}`, name[0].toUpperCase() + name.slice(1)),
    );
    names.forEach((name, at) => (nav.children[at].ariaCurrent = name === chosen ? "page" : null));
    if (!opened.has(chosen)) opened.set(chosen, TABS[chosen].make(id, comments));
    const tab = opened.get(chosen);
    if (panel.firstChild !== tab.element) panel.replaceChildren(tab.element);
    return tab;
  }

  return {
    name: `t-${id}`,
    element: make(
      "div#task.column",
      make("section.stack", facts, requests, controls, reply.element),
      nav,
      panel,
    ),
    async refresh(read) {
      const task = await read({ op: "task.review", id });
      show(facts, { ...task, pane: null, updated_at: null, resources: null }, () => factsOf(task));
      showList(requests, task.requests, approvalCard);
      show(controls, [task.offers, task.state, task.limits], () => controlsFor(task));
      reply.refresh(task);
      this.element.classList.remove("loading");
      await showTab(task).refresh(read, task);
    },
  };
}
