import { byId, chip, fill, make, showList } from "./dom.js";
import { opener } from "./task.js";
import { when } from "./words.js";

const LONGEST_MS = 24 * 3600_000;
const SHORTEST_MS = 60_000;

function row(task) {
  const track = make("span.track", make("span.wait"), make(`span.run.is-${task.state}`));
  return make(
    "li",
    opener(task.id, [
      chip(task.state),
      make("strong", `t-${task.id}`),
      make("span.rest", task.title),
      make("span.quiet.where", task.machine),
      track,
    ]),
  );
}

/** `now` is by the head's clock, as the tasks' times are. */
export function showTimeline(tasks, now) {
  const list = byId("timeline");
  showList(list, tasks, row);
  const earliest = Math.min(now - SHORTEST_MS, ...tasks.map((task) => Date.parse(task.created_at)));
  const start = Math.max(earliest, now - LONGEST_MS);
  const place = (stamp) => Math.max(0, ((stamp ? Date.parse(stamp) : now) - start) / (now - start));
  const stretch = (bar, from, to) => {
    bar.style.setProperty("--from", place(from));
    bar.style.setProperty("--to", place(to));
  };
  tasks.forEach((task, at) => {
    const [wait, run] = list.children[at].querySelector(".track").children;
    stretch(wait, task.created_at, task.started_at ?? task.finished_at);
    stretch(run, task.started_at, task.finished_at);
    run.hidden = !task.started_at;
  });
  fill(byId("axis"), tasks.length > 0 && [make("span", when(start)), make("span", "now")]);
}
