// Saves a figure as the browser has drawn it, as SVG or PNG. The server renders no images.

const SVG = "http://www.w3.org/2000/svg";
const PIXELS_A_POINT = 2;

function element(name, attributes, ...children) {
  const made = document.createElementNS(SVG, name);
  for (const [key, value] of Object.entries(attributes)) made.setAttribute(key, value);
  made.append(...children);
  return made;
}

// A Plotly figure is several SVGs on top of each other. Coloured text is HTML, and needs its styles.
function standalone(container, css) {
  const layers = [...container.querySelectorAll("svg.main-svg, svg.maze")];
  const source = layers[0] ?? container.querySelector(".chips, table");
  const box = source.getBoundingClientRect();
  const size = { width: Math.ceil(box.width), height: Math.ceil(Math.max(box.height, layers.length ? 0 : source.scrollHeight)) };
  const { color, fontFamily, backgroundColor } = getComputedStyle(document.querySelector(".stApp"));
  const parts = layers.map((layer) => layer.cloneNode(true));
  if (!parts.length) {
    const text = source.cloneNode(true);
    text.style.cssText = "max-height: none; box-sizing: border-box";
    parts.push(element("style", {}, css), element("foreignObject", size, text));
  }
  const style = `color: ${color}; font-family: ${fontFamily}`;
  const root = element("svg", { ...size, style }, element("rect", { ...size, fill: backgroundColor }), ...parts);
  return { ...size, text: new XMLSerializer().serializeToString(root) };
}

async function asPng({ width, height, text }) {
  const image = new Image();
  image.src = `data:image/svg+xml,${encodeURIComponent(text)}`;
  await image.decode();
  const canvas = new OffscreenCanvas(width * PIXELS_A_POINT, height * PIXELS_A_POINT);
  canvas.getContext("2d").drawImage(image, 0, 0, canvas.width, canvas.height);
  return canvas.convertToBlob();
}

export default function ({ data, parentElement }) {
  for (const button of parentElement.querySelectorAll("button")) {
    button.onclick = async () => {
      const drawn = standalone(document.querySelector(`.st-key-${data.key}`), data.css);
      const format = button.textContent.toLowerCase();
      const file = format === "png" ? await asPng(drawn) : new Blob([drawn.text], { type: "image/svg+xml" });
      const link = Object.assign(document.createElement("a"), { href: URL.createObjectURL(file), download: `${data.key}.${format}` });
      link.click();
      setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
    };
  }
}
