// A task's output, which stays at its end unless the reader has scrolled away.
import { action } from "../actions.js";
import { call } from "../api.js";
import { block, make, prose, show, visible } from "../dom.js";
import { counted } from "../words.js";

const FIRST_LINES = 2000;

export function outputTab(id) {
  const pane = block("pre#pane", "Output");
  const rest = make("p#earlier-output.actions");
  let limit = FIRST_LINES;
  let readAt = null;
  let isAtEnd = true;
  pane.onscroll = () => (isAtEnd = pane.scrollHeight - pane.scrollTop - pane.clientHeight < 24);

  async function load(read) {
    // The one more line shows whether there are earlier ones.
    const { text } = await read({ op: "task.read", id, lines: limit + 1, peek: true });
    const lines = prose(text).replace(/\n$/, "").split("\n");
    const shown = visible(lines.slice(-limit).join("\n"));
    const fromEnd = pane.scrollHeight - pane.scrollTop;
    const hasEarlier = shown.length > pane.textContent.length && shown.endsWith(pane.textContent);
    if (pane.textContent !== shown) pane.textContent = shown;
    if (hasEarlier) pane.scrollTop = pane.scrollHeight - fromEnd;
    const earlier = action("Show earlier lines", () => ((limit *= 10), load(call)));
    show(
      rest,
      lines.length > limit && limit,
      (cut) => cut && [`These are the last ${counted(cut, "line")}.`, earlier],
    );
  }

  return {
    element: make("section.stack", rest, pane),
    async refresh(read, task) {
      const version = task.updated_at + task.pane;
      if (readAt !== version) await load(read);
      readAt = version;
      if (isAtEnd) pane.scrollTop = pane.scrollHeight;
    },
  };
}
