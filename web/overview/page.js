// The first page: what needs a person, what has finished, and the fleet.
import { make } from "../dom.js";
import { spendChart } from "../spend.js";
import { inboxPanel, needsPanel } from "./attention.js";
import { jobsPanel, machinesPanel, sandboxesPanel } from "./fleet.js";
import { timelinePanel } from "./timeline.js";

export function overviewView() {
  const columns = [
    [needsPanel(), inboxPanel(), timelinePanel()],
    [machinesPanel(), sandboxesPanel(), spendChart(), jobsPanel()],
  ];
  const column = (panels) =>
    make(
      "div.column",
      panels.map((panel) => panel.element),
    );
  return {
    element: make("div.columns", columns.map(column)),
    refresh: (read, board) =>
      Promise.all(columns.flat().map((panel) => panel.refresh(read, board))),
  };
}
