// Machines, sandboxes, jobs and the outbox.
import { call } from "./api.js";
import { button, byId, chip, make, notify, showList } from "./dom.js";
import { opener } from "./task.js";
import { listed, size, when } from "./words.js";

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
      held.map(({ id, state }) => opener(id, [`t-${id}`], `slot.is-${state}`)),
      Array.from({ length: empty }, () => make("span.slot")),
    ),
    make("p.quiet", machine.error ?? listed(machine.flocks.join(", "), machine.free)),
  );
}

function gauge(label, value, max, text) {
  const meter = Object.assign(make("meter"), { max, high: max * 0.85, value });
  return make("label.gauge", make("span", label), meter, make("span.quiet", text));
}

function sandboxRow(box) {
  return make(
    "li",
    opener(box.task, [make("strong", `t-${box.task}`), make("span.quiet", `on ${box.machine}`)]),
    gauge("memory", box.memory, box.memory_limit, `${size(box.memory)} of ${size(box.memory_limit)}`),
    gauge("cores", box.cpu_percent, box.cpus * 100, `${box.cpu_percent / 100} of ${box.cpus}`),
    gauge("processes", box.pids, box.pids_limit, `${box.pids} of ${box.pids_limit}`),
  );
}

function jobRow(job) {
  const run = async () => {
    const [report] = await call({ op: "job.run", name: job.name });
    notify(report.error ?? `${job.name} made ${report.created} tasks`);
  };
  const next = job.running ? "running" : job.next_due ? `next ${when(job.next_due)}` : "disabled";
  return make(
    "li",
    make("p.line", make("strong.rest", job.name), button("Run", run)),
    make("p.quiet", listed(next, job.schedule, job.error ?? job.last_result)),
  );
}

function outboxRow(entry) {
  const act = (op) => () => call({ op, id: entry.id });
  return make(
    "li",
    make("p.line", chip(entry.state), make("strong", entry.kind), make("span.rest", entry.to)),
    entry.body && make("pre", entry.body),
    entry.error && make("p.quiet", entry.error),
    make("div.actions", button("Send", act("outbox.send")), button("Drop", act("outbox.drop"))),
  );
}

const ageless = (row) =>
  JSON.stringify({ ...row, age_secs: 0, last_run_secs_ago: 0, next_due_in_secs: 0 });

export function showFleet({ machines, tasks, sandboxes, jobs, outbox }) {
  const withTasks = machines.map(({ free, ...machine }) => ({
    machine: { ...machine, free: free && `${size(free.disk)} disk, ${size(free.memory)} memory free` },
    held: tasks.filter((task) => task.holds_slot && task.machine === machine.name).reverse(),
  }));
  showList(byId("machines"), withTasks, machineRow);
  showList(byId("sandboxes"), sandboxes, sandboxRow);
  showList(byId("jobs"), jobs, jobRow, ageless);
  showList(byId("outbox"), outbox, outboxRow, ageless);
}
