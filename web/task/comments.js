// Comments on the lines of a task's diff, until they are sent as one follow-up.
import { stored } from "../stored.js";

/** A comment is `{ path, side, number, code, text }`. `side` is "old" for a line that was removed. */
export function lineComments(id) {
  const saved = stored(`comments t-${id}`, []);
  const listeners = [];
  const keyOf = ({ path, side, number, code }) => JSON.stringify([path, side, number, code]);
  const without = (line) => saved.get().filter((comment) => keyOf(comment) !== keyOf(line));
  const change = (comments) => {
    saved.set(comments);
    listeners.forEach((listener) => listener());
  };
  return {
    all: saved.get,
    on: (line) => saved.get().find((comment) => keyOf(comment) === keyOf(line)),
    write: (line, text) =>
      change(text.trim() ? [...without(line), { ...line, text }] : without(line)),
    remove: (some) => change(saved.get().filter((comment) => !some.includes(comment))),
    onChange: (listener) => listeners.push(listener),
  };
}

export const placeOf = ({ path, side, number }) =>
  side === "old" ? `${path}, removed line ${number}` : `${path}:${number}`;

export const inOrder = (comments) =>
  comments.toSorted((a, b) => a.path.localeCompare(b.path) || a.number - b.number);

export function followUp(text, comments) {
  const MOST_QUOTED = 300;
  const quoted = inOrder(comments).map(
    (comment) =>
      `${placeOf(comment)}\n> ${comment.code.slice(0, MOST_QUOTED)}\n${comment.text.trim()}`,
  );
  const lead = quoted.length > 0 && "Comments on lines of your change:";
  return [text, lead, ...quoted].filter(Boolean).join("\n\n");
}
