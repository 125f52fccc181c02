// What outlives a reload, until the tab is closed.

export function stored(key, initial) {
  let value = JSON.parse(sessionStorage.getItem(key)) ?? initial;
  return {
    get: () => value,
    set(next) {
      value = next;
      try {
        sessionStorage.setItem(key, JSON.stringify(next));
      } catch {
        // It is larger than the browser stores, and lasts until a reload.
      }
    },
    clear() {
      value = initial;
      sessionStorage.removeItem(key);
    },
  };
}

/** Gives a field what was last typed into it. Returns a function that empties both. */
export function keepDraft(field, key) {
  const draft = stored(`draft ${key}`, "");
  field.value = draft.get();
  field.addEventListener("input", () => draft.set(field.value));
  return () => {
    draft.clear();
    field.value = "";
  };
}
