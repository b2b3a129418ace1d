// Draws the Plotly figures of the cards inside `root`. Each fills the box that it is given.

function drawPlots(root) {
  const plots = [...root.querySelectorAll(".plot")].filter((plot) => plot.offsetParent);
  return Promise.all(plots.map((plot) => {
    const { data, layout } = JSON.parse(plot.dataset.figure);
    const size = { width: plot.clientWidth, height: plot.clientHeight };
    return Plotly.react(plot, data, { ...layout, ...size, hoverdistance: 100 }, { displayModeBar: false });
  }));
}
