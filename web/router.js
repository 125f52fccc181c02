// Each view has an address, so that reload, Back and a second tab work.

let onNavigate = () => {};

export function go(address, { replace = false } = {}) {
  const isSame = new URL(address, location).href === location.href;
  history[replace || isSame ? "replaceState" : "pushState"](null, "", address);
  onNavigate({ isNew: !replace });
}

/** `show` is called now, and whenever the address changes. */
export function route(show) {
  onNavigate = show;
  window.onpopstate = () => (location.hash.length > 1 ? location.reload() : show({ isNew: false }));
  document.addEventListener("click", (event) => {
    const anchor = event.target.closest("a[href^='/']");
    if (anchor && !event.ctrlKey && !event.metaKey && !event.shiftKey) {
      event.preventDefault();
      go(anchor.getAttribute("href"));
    }
  });
  show({ isNew: false });
}
