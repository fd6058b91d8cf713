// Shortcuts. Everything they do can also be reached with Tab and Enter.

export const SHORTCUTS = [
  ["1 – 7", "Go to a page"],
  ["/", "Go to the search box"],
  ["j / k", "Next or previous item"],
  ["Enter", "Open the item"],
  ["Esc", "Leave a box"],
  ["?", "Show these shortcuts"],
];

export function onKey(event) {
  if (event.ctrlKey || event.metaKey || event.altKey || event.isComposing) return;
  if (event.target.matches("input:not([type=range], [type=radio]), textarea, select")) {
    if (event.key === "Escape") {
      event.preventDefault(); // or a search box would be emptied
      event.target.blur();
    }
    return;
  }
  const action = { j: () => step(1), k: () => step(-1), "/": focusSearch, "?": showHelp }[event.key];
  const link = /^\d$/.test(event.key) && document.querySelector(`nav [aria-keyshortcuts="${event.key}"]`);
  if (!action && !link) return;
  event.preventDefault();
  if (action) action();
  else link.click();
}

function step(direction) {
  const items = [...document.querySelectorAll("main [data-item]")];
  const current = items.indexOf(document.activeElement.closest("[data-item]"));
  const next = items[Math.max(0, Math.min(items.length - 1, current + direction))];
  (next?.querySelector("a, button") ?? next)?.focus();
}

function focusSearch() {
  const box = document.querySelector("main input[type=search]");
  if (box) return box.focus();
  location.hash = "#/search";
  addEventListener("hashchange", () => setTimeout(() => document.querySelector("main input[type=search]")?.focus()), {
    once: true,
  });
}

const showHelp = () => document.querySelector("#shortcuts")?.togglePopover();
