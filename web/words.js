// Numbers as people read them.

export const dollars = (amount) => `$${amount.toFixed(amount > 0 && amount < 0.01 ? 4 : 2)}`;

export const cost = (usage) =>
  usage && dollars(usage.cost_usd) + (usage.unpriced_tokens > 0 ? " and unpriced tokens" : "");

export function size(bytes) {
  const giga = bytes / 2 ** 30;
  return giga >= 1 ? `${Number(giga.toFixed(1))}G` : `${Math.round(giga * 1024)}M`;
}

/** The time alone if it is today. */
export function when(stamp) {
  const time = new Date(stamp);
  const today = time.toDateString() === new Date().toDateString();
  const day = today ? {} : { month: "short", day: "numeric" };
  return time.toLocaleString([], { ...day, hour: "2-digit", minute: "2-digit" });
}

export const listed = (...facts) => facts.filter(Boolean).join(" · ");
