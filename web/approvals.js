import { action } from "./actions.js";
import { call } from "./api.js";
import { block, chip, make, taskLink } from "./dom.js";
import { counted, listed, when } from "./words.js";

const LINES_THAT_FIT = 8;
const CHARACTERS_THAT_FIT = 300;

export function approvalCard(request) {
  const answer = (allow) => () =>
    call({ op: "task.answer", id: request.task, request: request.request, allow });
  const lines = request.detail.split("\n").length;
  const isLong = lines > LINES_THAT_FIT || request.detail.length > CHARACTERS_THAT_FIT;
  const length = listed(counted(lines, "line"), counted(request.detail.length, "character"));
  return make(
    "li",
    make("p.line", chip("approval"), taskLink(request.task), make("span.rest", request.title)),
    make("p", `It asks to use ${request.tool}:`),
    block("pre.short", "The request", request.detail),
    isLong && make("p.caution", `${length}; read it to its end.`),
    make("p.quiet", listed(`on ${request.machine} in ${request.folder}`, request.rule)),
    request.notes.map((note) => make("p.quiet", note)),
    make(
      "div.actions",
      action("Approve", answer(true), "primary"),
      action("Refuse", answer(false)),
      make("span.quiet", `expires ${when(request.expires_at)}`),
    ),
  );
}
