// Shows the keyboard what an element's `title` shows the pointer.

import { element } from "#dom";

const ARROWS = new Map([
  ["ArrowDown", 1],
  ["ArrowRight", 1],
  ["ArrowUp", -1],
  ["ArrowLeft", -1],
]);

const hint = element("div", { class: "tooltip hint", role: "tooltip", "aria-live": "polite", hidden: "" });

/** @type {(anchor: Element, text: string) => void} */
export function showHint(anchor, text) {
  hint.textContent = text;
  hint.hidden = false;
  hint.style.left = "0";
  const { left, bottom } = anchor.getBoundingClientRect();
  const room = document.documentElement.clientWidth - hint.offsetWidth - 4;
  hint.style.left = `${scrollX + Math.max(0, Math.min(left, room))}px`;
  hint.style.top = `${scrollY + bottom + 4}px`;
}

export function hideHint() {
  hint.hidden = true;
}

/** @param {HTMLElement} root */
export function listenForHints(root) {
  root.append(hint);
  root.addEventListener("focusin", ({ target }) => {
    if (target instanceof HTMLElement && target.title && target.matches(":focus-visible"))
      showHint(target, target.title);
  });
  root.addEventListener("focusout", hideHint);
  root.addEventListener("pointerdown", hideHint);
  root.addEventListener("keydown", ({ key }) => key === "Escape" && hideHint());
}

/** Makes a list one stop of the Tab key, in which the arrows visit the items that have a title. @param {HTMLElement} list */
export function withArrowKeys(list) {
  const items = [...list.children].flatMap((item) => (item instanceof HTMLElement && item.title ? [item] : []));
  items.forEach((item, index) => {
    item.tabIndex = index === 0 ? 0 : -1;
    item.addEventListener("keydown", (event) => {
      const move = ARROWS.get(event.key);
      if (!move) return;
      event.preventDefault();
      items[index + move]?.focus();
    });
  });
  return list;
}
