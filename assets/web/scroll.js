// Brings some elements into view, above a talk's bar. They may still be drawing, so this follows
// them until the page has been still for a moment, or until the visitor scrolls.

const STILL_TRIES = 8;
const MARGIN = 8;

// Scrolls as little as it can. If they do not all fit, the first ones stay on screen.
function bring(keys, fromTop) {
  const main = document.querySelector('[data-testid="stMain"]');
  const boxes = keys.flatMap((key) => document.querySelector(`.st-key-${CSS.escape(key)}`)?.getBoundingClientRect() ?? []);
  const floor = document.querySelector(".st-key-tour")?.getBoundingClientRect().top ?? innerHeight;
  const top = Math.min(...boxes.map((box) => box.top)) - MARGIN;
  const bottom = Math.max(...boxes.map((box) => box.bottom)) + MARGIN;
  main.scrollTop += Math.min(top, Math.max(bottom - floor, fromTop ? -main.scrollTop : 0));
}

export default function ({ data }) {
  if (!data || window.cutawayRevealed === data.serial) return;
  window.cutawayRevealed = data.serial;
  const stop = () => clearInterval(timer);
  window.cutawayStopScrolling?.();
  window.cutawayStopScrolling = stop;
  for (const name of ["wheel", "touchmove", "pointerdown"]) addEventListener(name, stop, { once: true });
  let tries = STILL_TRIES;
  const timer = setInterval(() => {
    bring(data.keys, data.fromTop);
    const drawing = document.querySelector('[data-test-script-state="running"], [data-testid="stSkeleton"]');
    if (drawing) tries = STILL_TRIES;
    else if (--tries === 0) stop();
  }, 100);
}
