// Numbers as people read them.

export const dollars = (amount) => `$${amount.toFixed(amount > 0 && amount < 0.01 ? 4 : 2)}`;

export const cost = (usage) =>
  usage && dollars(usage.cost_usd) + (usage.unpriced_tokens > 0 ? " and unpriced tokens" : "");

/** "1 task", "2 tasks". */
export const counted = (count, noun) =>
  `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;

export function size(bytes) {
  const units = ["B", "K", "M", "G"];
  const step = Math.min(Math.floor(Math.log2(bytes || 1) / 10), units.length - 1);
  return `${Number((bytes / 1024 ** step).toFixed(step === 3 ? 1 : 0))}${units[step]}`;
}

export function duration(seconds) {
  if (seconds === null) return null;
  const minutes = Math.round(seconds / 60);
  if (seconds < 90) return `${seconds} s`;
  return minutes < 90 ? `${minutes} min` : `${Math.floor(minutes / 60)} h ${minutes % 60} min`;
}

const TIME = { hour: "2-digit", minute: "2-digit" };
const timeAlone = new Intl.DateTimeFormat([], TIME);
const dayAndTime = new Intl.DateTimeFormat([], { month: "short", day: "numeric", ...TIME });

/** The time alone if it is today. */
export function when(stamp) {
  if (!stamp) return null;
  const time = new Date(stamp);
  return (time.toDateString() === new Date().toDateString() ? timeAlone : dayAndTime).format(time);
}

export const listed = (...facts) => facts.filter(Boolean).join(" · ");
