// The form for a new task.
import { call, newToken } from "./api.js";
import { attempt, byId, fill, make, notify } from "./dom.js";
import { openTask } from "./task.js";

const dialog = byId("start");
const form = dialog.querySelector("form");
// Kept until the task exists, so that pressing Start again cannot make a second.
let token = newToken();

export async function offerNewTask() {
  dialog.showModal();
  const names = await call({ op: "names" });
  names.isolation = ["worktree", "clone", "sandbox", "container", "vm"];
  for (const select of form.querySelectorAll("select")) {
    const chosen = select.value;
    const options = names[select.name].map((name) => make("option", name));
    fill(select, Object.assign(make("option", "as configured"), { value: "" }), options);
    select.value = chosen;
  }
}

async function start() {
  const given = [...new FormData(form)].filter(([, value]) => value !== "");
  const { prompt, repo, flock, machine, ...layer } = Object.fromEntries(given);
  let warnings;
  const task = await call(
    { op: "task.run", token, prompt, request: { repo, flock, machine, layer } },
    { onMessage: (message) => (warnings = message.warnings) },
  );
  token = newToken();
  form.elements.prompt.value = "";
  dialog.close();
  await openTask(task.id);
  if (warnings) notify(warnings.join("; "));
}

form.onsubmit = (event) => {
  event.preventDefault();
  attempt(start);
};
form.onkeydown = (event) => {
  if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) form.requestSubmit();
};
byId("start-cancel").onclick = () => dialog.close();
