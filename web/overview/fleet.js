// Machines, sandboxes and jobs.
import { action } from "../actions.js";
import { call } from "../api.js";
import { chip, link, list, make, notify, section, set, showList, taskLink } from "../dom.js";
import { counted, listed, size, when } from "../words.js";

const MOST_EMPTY_SLOTS = 16;

function machineRow({ machine, held }) {
  const empty = Math.min(Math.max(0, machine.max_agents - machine.live), MOST_EMPTY_SLOTS);
  return make(
    "li",
    make(
      "p.line",
      make("strong.rest", machine.name),
      make("span.quiet", `${machine.live} of ${machine.max_agents}`),
      chip(machine.cordon === null ? machine.channel : "cordoned"),
    ),
    make(
      "p.slots",
      held.map(({ id, state }) => taskLink(id, `t-${id}`, `a.slot.is-${state}`)),
      Array.from({ length: empty }, () => make("span.slot")),
    ),
    make("p.quiet", machine.error ?? listed(machine.flocks.join(", "), machine.free)),
  );
}

function gauge(label, value, max, text) {
  const meter = set(make("meter"), { max, high: max * 0.85, value });
  return make("label.gauge", make("span", label), meter, make("span.quiet", text));
}

function sandboxRow(box) {
  return make(
    "li",
    taskLink(
      box.task,
      [make("strong", `t-${box.task}`), make("span.quiet", `on ${box.machine}`)],
      "a.line",
    ),
    gauge(
      "memory",
      box.memory,
      box.memory_limit,
      `${size(box.memory)} of ${size(box.memory_limit)}`,
    ),
    gauge("cores", box.cpu_percent, box.cpus * 100, `${box.cpu_percent / 100} of ${box.cpus}`),
    gauge("processes", box.pids, box.pids_limit, `${box.pids} of ${box.pids_limit}`),
  );
}

function standingOf(job) {
  if (!job.valid) return "broken";
  if (job.running) return "running";
  return job.next_due ? `next ${when(job.next_due)}` : "disabled";
}

function jobRow(job) {
  const run = async () => {
    const [report] = await call({ op: "job.run", name: job.name });
    notify(report.error ?? `${job.name} made ${counted(report.created, "task")}`);
  };
  // Scripts read this result, so the head keeps its wording the same for any count.
  const result = job.last_result?.replace(/\b1 (item|task)s\b/g, "1 $1");
  const tasks = `/tasks?${new URLSearchParams({ job: job.name })}`;
  return make(
    "li",
    make("p.line", link(tasks, job.name, "a.rest"), job.valid && action("Run", run)),
    make("p.quiet", listed(standingOf(job), job.schedule, job.error ?? result)),
  );
}

function panel(title, whenEmpty, itemsOf, render) {
  const rows = list(`ul#${title.toLowerCase()}.rows`, whenEmpty);
  return {
    element: section(title, rows),
    refresh: (_, board) => showList(rows, itemsOf(board), render),
  };
}

const machinesOf = ({ machines, tasks }) =>
  machines.map(({ free, ...machine }) => ({
    machine: {
      ...machine,
      free: free && `${size(free.disk)} disk, ${size(free.memory)} memory free`,
    },
    held: tasks.filter((task) => task.holds_slot && task.machine === machine.name).reverse(),
  }));

export const machinesPanel = () =>
  panel("Machines", "None. Add one with pastor machine add.", machinesOf, machineRow);

export const sandboxesPanel = () =>
  panel("Sandboxes", "None is running.", (board) => board.sandboxes, sandboxRow);

export const jobsPanel = () =>
  panel("Jobs", "None. Write one with pastor job edit.", (board) => board.jobs, jobRow);
