import { call } from "./api.js";
import { button, chip, make, notify, showList } from "./dom.js";
import { listed, when } from "./words.js";

// A card that slides under the pointer must not get a click that was meant for another.
const SETTLING_MS = 600;

function card(request, list) {
  const answer = (allow) =>
    call({ op: "task.answer", id: request.task, request: request.request, allow });
  const approve = () =>
    performance.now() - list.changedAt < SETTLING_MS
      ? notify("The requests have just changed; look again.")
      : answer(true);
  return make(
    "li",
    make("p", chip("approval"), make("strong", `t-${request.task}`), `asks to use ${request.tool}`),
    make("pre", request.detail),
    make("p.quiet", listed(`on ${request.machine} in ${request.folder}`, request.rule)),
    request.notes.map((note) => make("p.quiet", note)),
    make(
      "div.actions",
      button("Approve", approve, "primary"),
      button("Refuse", () => answer(false)),
      make("span.quiet", `expires ${when(request.expires_at)}`),
    ),
  );
}

export function showApprovals(list, requests) {
  if (showList(list, requests, (request) => card(request, list))) {
    list.changedAt = performance.now();
  }
}
