// Every string reaches the page through here, as text. The page's policy forbids any other way.

// Control characters, and those that turn text around or hide in it.
const TRICKY = /[^\P{Cc}\n\t]|\p{Bidi_Control}|[\u200b\u2060\ufeff]/gu;
const SETTLING_MS = 500;
const NOTICE_MS = 15_000;

const escape = (found) => (found === "\r" ? "␍" : `\\u{${found.codePointAt(0).toString(16)}}`);
export const visible = (text) => String(text).replace(TRICKY, escape);

/** For text in which the kind of line ending does not matter. */
export const prose = (text) => text?.replaceAll("\r\n", "\n");

export const byId = (id) => document.getElementById(id);

const asNodes = (children) =>
  children
    .flat(Infinity)
    .filter((child) => child || child === 0)
    .map((child) => (child instanceof Node ? child : visible(child)));

export function fill(element, ...children) {
  const fragment = new DocumentFragment();
  asNodes(children).forEach((child) => fragment.append(child));
  element.replaceChildren(fragment);
  return element;
}

/** `make("p#id.quiet", …)`. Children that are false, null or empty are left out. */
export function make(selector, ...children) {
  const [name, ...classes] = selector.split(".");
  const [tag, id] = name.split("#");
  const element = document.createElement(tag);
  if (id) element.id = id;
  element.classList.add(...classes);
  asNodes(children).forEach((child) => element.append(child));
  return element;
}

export const set = Object.assign;

export const chip = (word, tone = word) =>
  set(make("span", word), { className: `chip is-${tone.replace(/\W/g, "-")}` });

/** To one of the page's own addresses. */
export const link = (href, children, selector = "a") => set(make(selector, children), { href });

export const taskLink = (id, children = `t-${id}`, selector = "a") =>
  link(`/tasks/${id}`, children, selector);

export function webLink(address, label = address) {
  return /^https?:\/\/\S+$/.test(address)
    ? set(make("a", label), { href: address, rel: "noreferrer", target: "_blank" })
    : make("span", label);
}

/** A list that says so when it is empty. */
export function list(selector, whenEmpty) {
  const element = make(selector);
  element.dataset.empty = whenEmpty;
  return element;
}

export const section = (title, ...children) => make("section", make("h2", title), children);

/** A block of text that may scroll, which the keyboard can then do too. */
export const block = (selector, label, text) =>
  set(make(selector, text), { tabIndex: 0, role: "group", ariaLabel: label });

export const field = (label, control, selector = "label") =>
  make(selector, make("span", label), control);

export const input = (name, properties) =>
  set(make("input"), { name, autocomplete: "off", autocapitalize: "off" }, properties);

/** `options` are pairs of a value and its label. */
export const options = (pairs) =>
  pairs.map(([value, label]) => set(make("option", label), { value }));

export function notify(text) {
  const notices = byId("notices");
  [...notices.children].find((shown) => shown.textContent === visible(text))?.remove();
  const notice = notices.appendChild(make("p", text));
  setTimeout(() => notice.remove(), NOTICE_MS);
}

/** What was said of one action must not pass for news of the next. */
export const clearNotices = () => byId("notices").replaceChildren();

/** A modal dialog covers all else, so the banner and the notices go with it. */
export function showDialog(dialog) {
  dialog.prepend(byId("alerts"));
  dialog.addEventListener("close", () => document.body.prepend(byId("alerts")), { once: true });
  dialog.showModal();
}

/** For a moment no action inside it runs, since a click may be meant for what was there before. */
export function settle(element) {
  element.classList.add("settling");
  clearTimeout(element.settled);
  element.settled = setTimeout(() => element.classList.remove("settling"), SETTLING_MS);
}

// A time is shown by whether it is today. Ages are not shown, and would differ at every look.
const keyOf = (item) =>
  new Date().toDateString() +
  JSON.stringify(item, (name, value) => (/^age_secs$|_(secs_ago|in_secs)$/.test(name) ? 0 : value));

/** Makes a list show `items`. A row that would look the same stays, with its focus and selection. */
export function showList(element, items, render) {
  const before = [...element.children];
  const old = new Map(before.map((row) => [row.key, row]));
  const focused = before.findIndex((row) => row.contains(document.activeElement));
  const rows = items.map((item) => {
    const key = keyOf(item);
    const row = old.get(key) ?? set(render(item), { key });
    old.delete(key);
    return row;
  });
  const staying = new Set(rows);
  before.filter((row) => !staying.has(row)).forEach((row) => row.remove());
  rows.forEach((row, at) => {
    if (element.children[at] !== row) element.insertBefore(row, element.children[at] ?? null);
    if (before[at] !== row && element.matches(".guarded")) settle(row);
  });
  if (focused >= 0 && !element.contains(document.activeElement) && rows.length > 0) {
    const row = rows[Math.min(focused, rows.length - 1)];
    focus(row.querySelector("a.line") ?? row);
  }
}

/** Fills it anew only if `data` has changed. */
export function show(element, data, render) {
  const key = keyOf(data);
  if (element.key !== key) fill(set(element, { key }), render(data));
}

export function focus(element) {
  if (element.tabIndex < 0) element.tabIndex = -1;
  element.focus({ preventScroll: true });
}

/** When what has the focus goes, the focus moves to what was around it, and not to the page's top. */
export function keepFocusWithin(root) {
  let path = [];
  root.addEventListener("focusin", (event) => (path = event.composedPath()));
  new MutationObserver(() => {
    const isThere = (node) => root.contains(node) && node.checkVisibility();
    if (path.length > 0 && !isThere(path[0]) && !document.querySelector("dialog[open]")) {
      const isLost = [document.body, path[0]].includes(document.activeElement);
      if (isLost) focus(path.find(isThere));
    }
  }).observe(root, { childList: true, subtree: true, attributeFilter: ["hidden"] });
}
