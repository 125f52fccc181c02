// Every task there has been. The search is all in the address.
import { field, input, link, list, make, options, section, set, show, showList } from "./dom.js";
import { checksChip, lastWords, taskLine } from "./outcome.js";
import { go } from "./router.js";
import { cost, listed, when } from "./words.js";

const PAGE = 50;
const TYPING_PAUSE_MS = 200;
const STATES = ["queued", "running", "blocked", "waiting", "done", "failed", "stale", "closed"];
const HOURS = { "12h": 12, "24h": 24, "7d": 7 * 24, "30d": 30 * 24 };
const NAMED = ["job", "flock", "machine"];

const asked = () => Object.fromEntries(new URLSearchParams(location.search));
const same = (names) => names.map((name) => [name, name]);

function addressOf(values) {
  const query = new URLSearchParams(Object.entries(values).filter(([, value]) => value));
  return query.size > 0 ? `/tasks?${query}` : "/tasks";
}

const requestFor = ({ grep, repo, job, flock, machine, state, since, show, before }) => ({
  op: "task.search",
  ...{ grep, repo, job, flock, machine },
  states: state && [state],
  since: since in HOURS ? Date.now() - HOURS[since] * 3600_000 : null,
  all: show !== "unread",
  unkept: show === "unkept",
  before: before && Number(before),
  limit: PAGE,
});

function row(task) {
  const { workspace } = task;
  const fate = workspace?.state === "changed" ? "change to keep or discard" : workspace?.kept_as;
  const job = task.job !== "run" && `job ${task.job}`;
  return make(
    "li.outcome",
    taskLine(task, checksChip(task)),
    lastWords(task),
    make(
      "p.quiet",
      listed(task.spec.repo, job, task.machine, when(task.created_at), cost(task.usage), fate),
    ),
  );
}

function searchForm() {
  const choice = (name, any, pairs = []) =>
    set(make("select", options([["", any], ...pairs])), { name });
  const words = input("grep", {
    type: "search",
    placeholder: 'words, prefix*, "a phrase" or a path',
  });
  const form = make(
    "form.fields",
    field("Search", words, "label.whole"),
    field("Repo", input("repo", { placeholder: "a path or a name" })),
    field("State", choice("state", "any", same(STATES))),
    field("Since", choice("since", "ever", same(Object.keys(HOURS)))),
    field(
      "Show",
      choice("show", "all", [
        ["unread", "unread or live"],
        ["unkept", "unkept changes"],
      ]),
    ),
    NAMED.map((name) => field(name[0].toUpperCase() + name.slice(1), choice(name, "any"))),
  );
  let typing;
  const search = () =>
    form.isConnected && go(addressOf(Object.fromEntries(new FormData(form))), { replace: true });
  form.oninput = () => {
    clearTimeout(typing);
    typing = setTimeout(search, TYPING_PAUSE_MS);
  };
  form.onsubmit = (event) => event.preventDefault();
  return set(form, { role: "search" });
}

export function searchView() {
  const form = searchForm();
  const rows = list("ul#found.rows", "No task matches.");
  const pages = make("p#paging.actions.rest-of-list");
  let names;

  function fillForm() {
    for (const control of form.elements) {
      const value = asked()[control.name] ?? "";
      // A job of the past is in no list.
      if (control.options && ![...control.options].some((option) => option.value === value)) {
        control.append(...options(same([value])));
      }
      if (control !== document.activeElement) control.value = value;
    }
  }

  async function offerNames(read) {
    names = await read({ op: "names" });
    for (const name of NAMED) {
      form.elements[name].replaceChildren(...options([["", "any"], ...same(names[name])]));
    }
    fillForm();
  }

  return {
    name: "Tasks",
    element: section("Tasks", form, rows, pages),
    onAddress: fillForm,
    async refresh(read) {
      const values = asked();
      try {
        const [{ tasks, before }] = await Promise.all([
          read(requestFor(values)),
          names ?? offerNames(read),
        ]);
        if (rows.page !== values.before) scrollTo(0, 0);
        showList(set(rows, { hidden: false, page: values.before }), tasks, row);
        show(pages, [values, before], () => [
          values.before && link(addressOf({ ...values, before: null }), "Newest"),
          before && link(addressOf({ ...values, before }), "There are older tasks"),
        ]);
      } catch (failure) {
        // The rows of the search before must not pass for this one's.
        if (rows.search !== location.search) rows.hidden = true;
        throw failure;
      }
      rows.search = location.search;
    },
  };
}
