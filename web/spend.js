// What was spent: by day for the overview, and by task, job, flock and model on a page of its own.
import { button } from "./actions.js";
import { fill, link, make, section, set, show, taskLink } from "./dom.js";
import { cost, counted, dollars } from "./words.js";

const DAY_MS = 24 * 3600_000;
const CHART_DAYS = 14;
const PERIODS = [1, 7, 30];
const FIRST_ROWS = 20;
// Summing by task reads a row for each, so it is not done at every change.
const FRESH_MS = 10_000;

/** The last so many dates. `today` is the head's, by which it counts. */
const daysUpTo = (today, count) =>
  Array.from({ length: count }, (_, at) =>
    new Date(Date.parse(today) - (count - 1 - at) * DAY_MS).toISOString().slice(0, 10),
  );

export function spendChart() {
  const sum = make("span#spend-sum");
  const chart = make("ol#spend");
  const axis = make("p.axis");
  return {
    element: section([link("/spend", "Spend"), sum], chart, axis),
    async refresh(read, { today }) {
      const dates = daysUpTo(today, CHART_DAYS);
      const sums = await read({ op: "usage", by: ["day"], since_day: dates[0] });
      const days = dates.map(
        (day) => sums.find((found) => found.day === day) ?? { day, cost_usd: 0 },
      );
      const most = Math.max(...days.map((day) => day.cost_usd));
      const bars = days.map((day) => {
        const text = `${day.day}: ${cost(day)}`;
        const bar = set(make("li"), { title: text, ariaLabel: text });
        bar.style.setProperty("--share", day.cost_usd / (most || 1));
        return bar;
      });
      const total = days.reduce((all, day) => all + day.cost_usd, 0);
      fill(chart, bars);
      fill(sum, `${cost(days.at(-1))} today`);
      fill(axis, make("span", `${dollars(total)} in ${CHART_DAYS} days`), make("span", "today"));
    },
  };
}

function nameOf(key, value) {
  if (key === "task") return taskLink(value);
  if (key === "model") return value ?? "unknown";
  const label = key === "job" && value === "run" ? "started by hand" : value;
  return link(`/tasks?${new URLSearchParams({ [key]: value })}`, label);
}

function breakdown(key) {
  const body = make("div");
  let limit = FIRST_ROWS;
  let last = {};

  const tokens = (row) => row.input_tokens + row.output_tokens + row.cache_write_tokens;
  const table = (rows) =>
    make(
      "table",
      make(
        "tr",
        [key, "cost", "tokens", "turns"].map((heading) => make("th", heading)),
      ),
      rows.map((row) => {
        const cells = [
          nameOf(key, row[key]),
          cost(row),
          tokens(row).toLocaleString("en"),
          row.turns,
        ];
        return make(
          "tr",
          cells.map((cell) => make("td", cell)),
        );
      }),
    );

  async function load(read, since_day) {
    const rows = await read({ op: "usage", by: [key], since_day, costliest: limit + 1 });
    const more = () => [(limit *= 10), load(read, since_day)];
    last = { since_day, at: performance.now() };
    show(body, rows, () => [
      rows.length > 0 ? table(rows.slice(0, limit)) : make("p.quiet", "Nothing was spent."),
      rows.length > limit &&
        make("p.rest-of-list", `These are the ${limit} costliest. `, button("Show more", more)),
    ]);
  }

  return {
    element: set(section(`By ${key}`, body), { id: `by-${key}` }),
    async refresh(read, since) {
      const isFresh =
        key === "task" && last.since_day === since && performance.now() - last.at < FRESH_MS;
      if (!isFresh) await load(read, since);
    },
  };
}

export function spendView() {
  const tables = ["task", "job", "flock", "model"].map(breakdown);
  const periods = set(make("nav.tabs"), { ariaLabel: "Period" });
  return {
    name: "Spend",
    element: make(
      "div.column",
      periods,
      make(
        "div.tiles",
        tables.map((table) => table.element),
      ),
    ),
    async refresh(read, { today }) {
      const chosen = Number(new URLSearchParams(location.search).get("days"));
      const days = PERIODS.includes(chosen) ? chosen : PERIODS[1];
      const tab = (count) =>
        set(link(`/spend?days=${count}`, count === 1 ? "Today" : counted(count, "day")), {
          ariaCurrent: count === days ? "page" : null,
        });
      show(periods, days, () => PERIODS.map(tab));
      await Promise.all(tables.map((table) => table.refresh(read, daysUpTo(today, days)[0])));
    },
  };
}
