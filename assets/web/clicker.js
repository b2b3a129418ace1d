// Moves a talk on the keys of a clicker, wherever the focus is, and shows its notes in a window.
// The arrows are left to a text box, and to a control that was reached with Tab.

const BUTTONS = { PageDown: "next", ArrowRight: "next", PageUp: "back", ArrowLeft: "back" };
const TEXT_BOX = 'textarea, input:not([type="checkbox"], [type="radio"], [type="range"])';

function onKey(event) {
  if (event.key === "Tab") window.cutawayTabbed = true;
  const name = BUTTONS[event.key];
  if (!name || event.altKey || event.ctrlKey || event.metaKey || event.shiftKey) return;
  const focused = document.activeElement;
  const ownsArrows = focused.matches(TEXT_BOX) || (window.cutawayTabbed && focused !== document.body);
  if (event.key.startsWith("Arrow") && ownsArrows) return;
  event.preventDefault();
  event.stopPropagation();
  focused.blur();
  [...document.querySelectorAll(`.st-key-talk-${name} button`)].find((b) => b.offsetParent)?.click();
}

// A frame that is clicked would keep every later key to itself.
function takeFocusBack() {
  setTimeout(() => document.activeElement.tagName === "IFRAME" && (document.activeElement.blur(), focus()));
}

function showNotes({ title, notes }) {
  const page = window.cutawayNotes?.document;
  if (!page || window.cutawayNotes.closed) return;
  page.title = "Speaker's notes";
  page.body.style.cssText = "font: 1.4rem sans-serif; white-space: pre-wrap; margin: 1.5rem";
  page.body.textContent = `${title}\n\n${notes}`;
}

export default function ({ data }) {
  const onPointer = (event) => {
    window.cutawayTabbed = false;
    if (!event.target.closest?.(".st-key-talk-notes button")) return;
    window.cutawayNotes = open("", "cutaway-notes", "popup,width=640,height=480");
    showNotes(data);
  };
  const listeners = Object.entries({ keydown: onKey, click: onPointer, blur: takeFocusBack });
  for (const [name, listener] of listeners) addEventListener(name, listener, name !== "blur");
  showNotes(data);
  document.body.classList.add("listening");
  return () => {
    document.body.classList.remove("listening");
    for (const [name, listener] of listeners) removeEventListener(name, listener, name !== "blur");
  };
}
