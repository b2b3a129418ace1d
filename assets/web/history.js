// Tells the server when the Back or Forward button has moved to another view of this page.

export default function ({ setStateValue }) {
  const page = location.pathname;
  const report = () => location.pathname === page && setStateValue("moved", Date.now());
  addEventListener("popstate", report);
  return () => removeEventListener("popstate", report);
}
