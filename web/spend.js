import { call } from "./api.js";
import { byId, fill, make } from "./dom.js";
import { cost, dollars } from "./words.js";

const DAYS = 14;
const DAY_MS = 24 * 3600_000;

/** `today` is the head's date, by which it counts. */
export async function showSpend(today) {
  const since = Date.parse(today) - DAYS * DAY_MS;
  const sums = await call({ op: "usage", by: ["day"], since });
  const days = Array.from({ length: DAYS }, (_, at) => {
    const day = new Date(since + (at + 1) * DAY_MS).toISOString().slice(0, 10);
    return sums.find((sum) => sum.day === day) ?? { day, cost_usd: 0 };
  });
  const most = Math.max(...days.map((day) => day.cost_usd));
  const bars = days.map((day) => {
    const text = `${day.day}: ${cost(day)}`;
    const bar = Object.assign(make("li"), { title: text, ariaLabel: text });
    bar.style.setProperty("--share", day.cost_usd / (most || 1));
    return bar;
  });
  const total = days.reduce((sum, day) => sum + day.cost_usd, 0);
  fill(byId("spend"), bars);
  fill(byId("spend-sum"), `${cost(days.at(-1))} today`);
  fill(byId("spend-axis"), make("span", `${dollars(total)} in ${DAYS} days`), make("span", "today"));
}
