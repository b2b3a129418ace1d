// A prompt's box has one line, so a line break that is pasted, or typed as Shift+Enter, becomes ↵.

const BOX = '[class*="st-key-"][class*="-prompt"] input, [class*="st-key-"][class*="-corrupt"] input';

function keepBreaks(event) {
  if (!event.target.matches?.(BOX)) return;
  const typed = event.key === "Enter" && event.shiftKey ? "\n" : "";
  const text = event.clipboardData?.getData("text/plain") ?? event.data ?? typed;
  if (!/[\r\n]/.test(text)) return;
  event.preventDefault();
  event.stopPropagation();
  document.execCommand("insertText", false, text.replace(/\r\n?|\n/g, "↵"));
}

export default function () {
  const names = ["keydown", "paste", "beforeinput"];
  for (const name of names) addEventListener(name, keepBreaks, true);
  return () => names.forEach((name) => removeEventListener(name, keepBreaks, true));
}
