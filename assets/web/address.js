// Gives the history entry of a page that was just opened its view's link, and adds no entry.

export default function ({ data }) {
  history.replaceState(history.state, "", `?${data}`);
}
