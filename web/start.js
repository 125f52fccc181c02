// The form for a new task.
import { onSubmit } from "./actions.js";
import { call, callOnce } from "./api.js";
import { byId, fill, options, showDialog } from "./dom.js";
import { go } from "./router.js";
import { keepDraft } from "./stored.js";

const dialog = byId("start");
const form = dialog.querySelector("form");
const clearPrompt = keepDraft(form.elements.prompt, "prompt");
keepDraft(form.elements.repo, "repo");

export async function offerNewTask() {
  showDialog(dialog);
  const names = await call({ op: "names" });
  names.isolation = ["worktree", "clone", "sandbox", "container", "vm"];
  for (const select of form.querySelectorAll("select")) {
    const chosen = select.value;
    fill(
      select,
      options([["", "as configured"], ...names[select.name].map((name) => [name, name])]),
    );
    select.value = chosen;
  }
}

onSubmit(form, async ({ prompt, repo, flock, machine, ...layer }) => {
  const task = await callOnce({ op: "task.run", prompt, request: { repo, flock, machine, layer } });
  clearPrompt();
  dialog.close();
  go(`/tasks/${task.id}`);
});
byId("start-cancel").onclick = () => dialog.close();
