// Keeps the visitor's talks in this browser, and tells the server what is kept.

const NAMES = ["mine", "shared"];
const key = (name) => `cutaway-talk-${name}`;

export default function ({ data, setStateValue }) {
  const tell = (kept) => setStateValue("kept", { ...kept, at: Date.now() });
  const read = () => Object.fromEntries(NAMES.map((name) => [name, localStorage.getItem(key(name))]));
  try {
    if (data.serial && data.serial !== window.cutawayKept) {
      window.cutawayKept = data.serial;
      for (const [name, text] of Object.entries(data.unsaved)) localStorage.setItem(key(name), text);
    }
    if (!data.heard && (data.wanted || Object.values(read()).some(Boolean))) tell(read());
  } catch {
    tell({ full: true });
  }
  const changedElsewhere = (event) => event.key?.startsWith(key("")) && tell(read());
  addEventListener("storage", changedElsewhere);
  return () => removeEventListener("storage", changedElsewhere);
}
