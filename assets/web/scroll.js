// Brings a tour stop's subject into view. It may still be drawing, so this follows it for a moment.

const TRIES = 8;

export default function ({ data, parentElement }) {
  if (parentElement.stop === data.stop) return;
  parentElement.stop = data.stop;
  clearInterval(parentElement.timer);
  let tries = TRIES;
  parentElement.timer = setInterval(() => {
    const subject = document.querySelector(data.look === "top" ? '[data-testid="stMainBlockContainer"]' : `.st-key-${data.look}`);
    subject?.scrollIntoView({ block: "start" });
    if (subject && --tries === 0) clearInterval(parentElement.timer);
  }, 150);
}
