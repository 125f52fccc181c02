// Every string reaches the page through here, as text. The page's policy forbids any other way.

// Control characters, and those that turn text around or hide in it.
const TRICKY = /[^\P{Cc}\n\t]|\p{Bidi_Control}|[\u200b\u2060\ufeff]/gu;

export const visible = (text) =>
  String(text).replace(TRICKY, (found) => `\\u{${found.codePointAt(0).toString(16)}}`);

export const byId = (id) => document.getElementById(id);

const asNodes = (children) =>
  children
    .flat()
    .filter((child) => child || child === 0)
    .map((child) => (child instanceof Node ? child : visible(child)));

/** `make("p.quiet", …)`. Children that are false, null or empty are left out. */
export function make(selector, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElement(tag);
  element.classList.add(...classes);
  element.append(...asNodes(children));
  return element;
}

export const fill = (element, ...children) => element.replaceChildren(...asNodes(children));

export const chip = (word) =>
  Object.assign(make("span", word), { className: `chip is-${word.replace(/\W/g, "-")}` });

export function link(address) {
  const anchor = make("a", address);
  if (/^https?:\/\//.test(address)) {
    Object.assign(anchor, { href: address, rel: "noreferrer", target: "_blank" });
  }
  return anchor;
}

export function notify(text) {
  const place = document.querySelector("dialog[open] .notice") ?? byId("notice");
  fill(place, text);
  clearTimeout(place.fading);
  place.fading = setTimeout(() => fill(place), 12_000);
}

/** Runs `work`, and shows why if it fails. */
export async function attempt(work) {
  try {
    await work();
  } catch (failure) {
    notify(failure.message);
  }
}

export function button(label, work, kind = "plain") {
  const element = make(`button.${kind}`, label);
  element.onclick = async () => {
    if (element.ariaBusy) return;
    element.ariaBusy = "true";
    await attempt(work);
    element.ariaBusy = null;
  };
  return element;
}

/** Makes a list show `items`. A row that would look the same stays, with its focus and selection. */
export function showList(list, items, render, keyOf = JSON.stringify) {
  const old = new Map([...list.children].map((row) => [row.key, row]));
  const focused = [...list.children].findIndex((row) => row.contains(document.activeElement));
  const rows = items.map((item) => {
    const key = keyOf(item);
    const row = old.get(key) ?? Object.assign(render(item), { key });
    old.delete(key);
    return row;
  });
  const changed = rows.length !== list.children.length || old.size > 0;
  old.forEach((row) => row.remove());
  rows.forEach((row, at) => list.children[at] === row || list.insertBefore(row, list.children[at]));
  if (focused >= 0 && !list.contains(document.activeElement)) {
    rows[Math.min(focused, rows.length - 1)]?.querySelector(".opens")?.focus();
  }
  return changed;
}
