// Every button and form that changes something goes through `perform`.
import { byId, clearNotices, fill, make, notify, set, settle, showDialog } from "./dom.js";

/**
 * Runs `work` once, however often its control is pressed, and shows why if it fails. The page then
 * settles, so that the second half of a double click does not land on something else.
 */
export async function perform(control, work) {
  if (control.ariaDisabled || control.closest(".settling")) return;
  control.ariaDisabled = "true";
  settle(document.body);
  clearNotices();
  try {
    await work();
  } catch (failure) {
    notify(failure.message);
  }
  control.ariaDisabled = null;
}

/** For what changes only the page. */
export const button = (label, onclick, selector = "button") =>
  set(make(selector, label), { type: "button", onclick });

export function action(label, work, kind = "plain") {
  const control = button(
    label,
    (event) => event.detail > 1 || perform(control, work),
    `button.${kind}`,
  );
  control.onkeydown = (event) => {
    if (event.repeat && event.key === "Enter") event.preventDefault();
  };
  return control;
}

/** `work` gets the fields that are not empty. Ctrl-Enter submits too. */
export function onSubmit(form, work) {
  form.onsubmit = (event) => {
    event.preventDefault();
    const given = [...new FormData(form)].filter(([, value]) => value.trim() !== "");
    perform(form.querySelector("button[type=submit]"), () => work(Object.fromEntries(given)));
  };
  form.onkeydown = (event) => {
    if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) form.requestSubmit();
  };
  return form;
}

export const submitButton = (label, kind = "primary") =>
  set(make(`button.${kind}`, label), { type: "submit" });

/** Asks before `work` runs. If that fails, the form stays, so that it can be put right. */
export function ask({ title, text, fields = [], verb, kind, work }) {
  const dialog = byId("ask");
  const cancel = button("Cancel", () => dialog.close());
  const form = make(
    "form.fields",
    make("h2#ask-title.whole", title),
    text && make("p.whole", text),
    fields,
    make("div.actions.whole", submitButton(verb, kind), cancel),
  );
  onSubmit(form, async (values) => {
    await work(values);
    if (dialog.contains(form)) dialog.close();
  });
  fill(dialog, form);
  showDialog(dialog);
  (form.querySelector("input, select") ?? cancel).focus();
}
