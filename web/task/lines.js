// The lines of one file of a diff, with the words that changed and a box for each comment.
import { focus, make, set, visible } from "../dom.js";
import { diffWordsWithSpace } from "../lib/jsdiff.js";
import { placeOf } from "./comments.js";

// The browser lays a chunk out only when it comes into view.
const CHUNK_LINES = 100;
const LONGEST_COMPARED = 300;

/** Ties each removed line to the one that took its place, where as many were added as removed. */
function pairUp(lines) {
  const runOf = (kind, from) => {
    let end = from;
    while (lines[end]?.kind === kind) end++;
    return lines.slice(from, end);
  };
  for (let at = 0; at < lines.length;) {
    const removed = runOf("removed", at);
    const added = runOf("added", at + removed.length);
    if (removed.length === added.length) {
      removed.forEach(
        (line, index) => (line.pair = added[index].pair = [line.code, added[index].code]),
      );
    }
    at += Math.max(removed.length + added.length, 1);
  }
}

function markWords(row) {
  const { kind, pair } = row.line ?? {};
  if (!pair || pair.some((code) => code.length > LONGEST_COMPARED)) return;
  const other = kind === "added" ? "removed" : "added";
  const parts = diffWordsWithSpace(...pair).filter((part) => !part[other]);
  const isAlike = parts.some((part) => !part[kind] && part.value.trim());
  // Whatever a library makes of it, the line that is shown is the line that is there.
  if (isAlike && parts.map((part) => part.value).join("") === row.line.code) {
    row.lastChild.replaceWith(
      make(
        "code",
        parts.map((part) => (part[kind] ? make("mark", part.value) : part.value)),
      ),
    );
  }
}

const blankRow = make("div", make("span.old"), make("span.new"), make("code"));

function rowOf(line) {
  const row = blankRow.cloneNode(true);
  row.className = line.kind;
  row.firstChild.textContent = line.oldNumber ?? "";
  row.childNodes[1].textContent = line.newNumber ?? "";
  row.lastChild.textContent = visible(line.code);
  row.line = line;
  return row;
}

const placeIn = (path, { kind, code, oldNumber, newNumber }) =>
  kind === "removed"
    ? { path, side: "old", number: oldNumber, code }
    : { path, side: "new", number: newNumber, code };

function commentBox(row, place, comments) {
  if (row.nextSibling?.place) return row.nextSibling;
  const box = set(make("textarea.comment"), {
    place,
    rows: 2,
    value: comments.on(place)?.text ?? "",
    ariaLabel: `Comment on ${placeOf(place)}`,
    placeholder: "Comment on this line. All comments go in one follow-up.",
    oninput: () => comments.write(place, box.value),
    onkeydown(event) {
      if (event.key === "Escape") focus(row);
    },
  });
  // Not while the pointer is down, or the line that it aims at would move.
  box.onblur = () =>
    setTimeout(() => box.value.trim() || box.matches(":focus") || box.remove(), 300);
  row.after(box);
  return box;
}

/** A click on a line's number, or the arrow keys and Enter, begin a comment. */
function takeComments(element, path, comments) {
  const rowAt = (target) => target.closest(".added, .removed, .same");
  const open = (row) =>
    element.closest(".takes-comments") &&
    commentBox(row, placeIn(path, row.line), comments).focus();
  element.onclick = ({ target }) =>
    target.matches(".old, .new") && rowAt(target) && open(rowAt(target));
  element.onkeydown = (event) => {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    const row = rowAt(event.target);
    if (event.target.place || !(step || (row && event.key === "Enter"))) return;
    event.preventDefault();
    if (!step) return open(row);
    const rows = [...element.querySelectorAll(".added, .removed, .same")];
    const next = rows[rows.indexOf(row) + step];
    if (next) set(next, { tabIndex: -1 }).focus();
  };
}

/** Returns the element, and the steps that fill it. */
export function linesOf(file, comments) {
  const element = set(make("div.lines"), {
    tabIndex: 0,
    role: "group",
    ariaLabel: `Lines of ${file.path}`,
  });
  function* steps() {
    const isCommented = comments?.all().some(({ path }) => path === file.path);
    pairUp(file.lines);
    for (let at = 0; at < file.lines.length; at += CHUNK_LINES) {
      const rows = file.lines.slice(at, at + CHUNK_LINES).map(rowOf);
      const chunk = make("div.chunk", rows);
      chunk.style.setProperty("--lines", rows.length);
      chunk.addEventListener("contentvisibilityautostatechange", ({ skipped }) => {
        if (!skipped) rows.splice(0).forEach(markWords);
      });
      for (const row of isCommented ? rows : []) {
        const place = placeIn(file.path, row.line);
        if (comments.on(place)) commentBox(row, place, comments);
      }
      element.append(chunk);
      yield;
    }
  }
  if (comments) takeComments(element, file.path, comments);
  return { element, steps: steps() };
}
