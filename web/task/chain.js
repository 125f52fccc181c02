// The steps that a task comes after, and those that come after it.
import { fill, make, showList, set } from "../dom.js";
import { taskLine } from "../outcome.js";
import { listed } from "../words.js";

export function chainTab(id) {
  const steps = make("ol#chain.rows");
  const rest = make("p.quiet");
  function row(step) {
    const others = step.after
      .filter((parent) => parent !== step.from)
      .map((parent) => `t-${parent}`);
    const links = listed(
      step.from && `builds on t-${step.from}`,
      others.length > 0 && `after ${others.join(", ")}`,
    );
    return set(make("li", taskLine(step), make("p.quiet", links)), {
      ariaCurrent: step.id === id ? "step" : null,
    });
  }
  return {
    element: make("section", steps, rest),
    refresh(_, task) {
      showList(steps, task.chain, row);
      fill(
        rest,
        task.chain_is_cut &&
          `These are the nearest ${task.chain.length} steps. Open one at either end to see more.`,
      );
    },
  };
}
