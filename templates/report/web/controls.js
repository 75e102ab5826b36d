// Keyboard shortcuts that still work after a click, and controls that get their focus back after being disabled.

/** The control that had the focus when it was disabled. @type {HTMLElement | undefined} */
let controlToRefocus;
/** Whether the focus is where a click has left it, and not where the user has taken it with Tab. */
let isFocusFromClick = false;

/** @param {HTMLElement & {disabled: boolean}} control @param {boolean} isEnabled */
export function enable(control, isEnabled) {
  if (!isEnabled && control === document.activeElement) {
    // A browser may drop the keys that are pressed while a disabled control has the focus.
    control.blur();
    controlToRefocus = control;
  }
  control.disabled = !isEnabled;
  if (isEnabled && control === controlToRefocus) {
    if (document.activeElement === document.body) control.focus({ preventScroll: true });
    controlToRefocus = undefined;
  }
}

/**
 * Makes each key press the first of its buttons that is enabled. A text field keeps all its keys, and a control that
 * was reached with Tab keeps the space bar.
 * @param {Record<string, (HTMLElement & {disabled: boolean})[]>} buttonsOfKeys
 */
export function addShortcuts(buttonsOfKeys) {
  const handle = (/** @type {KeyboardEvent} */ event) => {
    const { key, target } = event;
    if (key === "Tab") isFocusFromClick = false;
    const isTyping = target instanceof HTMLInputElement && ["text", "search"].includes(target.type);
    const isForControl = key === " " && target !== document.body && !isFocusFromClick;
    if (isTyping || isForControl || event.ctrlKey || event.altKey || event.metaKey) return;
    const buttons = (buttonsOfKeys[key] ?? []).filter(({ hidden }) => !hidden);
    if (buttons.length === 0) return;
    event.preventDefault();
    // Holding the space bar down must not switch back and forth.
    if (event.type === "keydown" && !(event.repeat && key === " ")) buttons.find(({ disabled }) => !disabled)?.click();
  };
  // The space bar presses a focused button when it is released, so that is prevented too.
  addEventListener("keydown", handle);
  addEventListener("keyup", handle);
  addEventListener("pointerdown", () => ([isFocusFromClick, controlToRefocus] = [true, undefined]), { capture: true });
}
