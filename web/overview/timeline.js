import { fill, link, list, make, section, set, show, showList } from "../dom.js";
import { taskLine } from "../outcome.js";
import { when } from "../words.js";

const LONGEST_MS = 24 * 3600_000;
const SHORTEST_MS = 60_000;
const REDRAW_MS = 10_000;

function row(task) {
  const track = make("span.track", make("span.wait"), make(`span.run.is-${task.state}`));
  return make("li", taskLine(task, make("span.quiet.where", task.machine), track));
}

/** `now` is by the head's clock, as the tasks' times are. Returns the time at the left edge. */
function drawBars(rows, tasks, now) {
  const earliest = Math.min(now - SHORTEST_MS, ...tasks.map((task) => Date.parse(task.created_at)));
  const start = Math.max(earliest, now - LONGEST_MS);
  const place = (stamp) => Math.max(0, ((stamp ? Date.parse(stamp) : now) - start) / (now - start));
  const stretch = (bar, from, to) => {
    bar.style.setProperty("--from", place(from));
    bar.style.setProperty("--to", place(to));
  };
  tasks.forEach((task, at) => {
    const [wait, run] = rows.children[at].querySelector(".track").children;
    stretch(wait, task.created_at, task.started_at ?? task.finished_at);
    stretch(run, task.started_at, task.finished_at);
    run.hidden = !task.started_at;
  });
  return start;
}

export function timelinePanel() {
  const count = make("span#timeline-count");
  const axis = set(make("p#axis.axis"), { ariaHidden: "true" });
  const rows = list("ul#timeline.rows.scrolls", "No task yet. Press n to start one.");
  const rest = make("p.rest-of-list");
  let redraw;

  function draw(tasks, clockLead) {
    const start = drawBars(rows, tasks, Date.now() + clockLead);
    fill(axis, tasks.length > 0 && [make("span", when(start)), make("span", "now")]);
    clearTimeout(redraw);
    redraw = setTimeout(() => rows.isConnected && draw(tasks, clockLead), REDRAW_MS);
  }

  return {
    element: section(["Timeline", count], axis, rows, rest),
    refresh(_, { tasks, task_total: total, now }) {
      const isCut = tasks.length < total;
      showList(rows, tasks, row);
      fill(count, isCut && `${tasks.length} of ${total}`);
      show(
        rest,
        isCut && total,
        () => isCut && link("/tasks", `All ${total.toLocaleString("en")} tasks`),
      );
      draw(tasks, Date.parse(now) + 1000 - Date.now());
    },
  };
}
