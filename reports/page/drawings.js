// A finding's graph, and the picture of its wrong elements.
const letterWidth = 6.7;
const lineHeight = 14;
const columnGap = 12;
const rowGap = 30;
const leafKinds = ["input", "constant"];

function boxOf(node) {
  const isLayer = ![...leafKinds, "output"].includes(node.op);
  const whole = (isLayer ? [node.op, node.name] : [node.name || node.op]).concat(node.details).filter(Boolean);
  const lines = whole.map((line) => (line.length > 44 ? line.slice(0, 43) + "\u2026" : line));
  const width = Math.max(...lines.map((line) => line.length)) * letterWidth + 18;
  return { node, kind: isLayer ? "layer" : node.op, whole, lines, width, height: lines.length * lineHeight + 12, users: [] };
}

// A layer lies below its sources, and an input or a constant just above its first user.
function arrangeInRows(nodes) {
  const boxes = [];
  for (const node of nodes) {
    const box = boxOf(node);
    box.sources = node.sources.map((index) => boxes[index]).filter(Boolean);
    box.depth = Math.max(0, ...box.sources.map((source) => source.depth + 1));
    for (const source of box.sources) source.users.push(box);
    boxes.push(box);
  }
  const rows = [];
  for (const box of boxes) {
    if (box.sources.length === 0 && box.users.length > 0) box.depth = Math.min(...box.users.map((user) => user.depth)) - 1;
    (rows[box.depth] ??= []).push(box);
  }
  return rows.filter(Boolean);
}

function place(rows) {
  const widthOf = (row) => row.reduce((sum, box) => sum + box.width + columnGap, -columnGap);
  const width = Math.max(...rows.map(widthOf));
  let y = 0;
  for (const row of rows) {
    const height = Math.max(...row.map((box) => box.height));
    let x = (width - widthOf(row)) / 2;
    for (const box of row) {
      Object.assign(box, { x, y: y + (height - box.height) / 2 });
      x += box.width + columnGap;
    }
    y += height + rowGap;
  }
  return [width, y - rowGap];
}

// An edge that skips rows swings out, so as not to hide behind the layers between.
function edgePath(source, box, index) {
  const [x0, y0] = [source.x + source.width / 2, source.y + source.height];
  const [x1, y1] = [box.x + (box.width * (index + 1)) / (box.sources.length + 1), box.y - 1];
  const swing = box.depth - source.depth > 1 ? (x1 < box.x + box.width / 2 ? -1 : 1) * 110 : 0;
  const middle = (y0 + y1) / 2;
  return { d: `M${x0} ${y0}C${x0 + swing} ${middle} ${x1 + swing} ${middle - 4} ${x1} ${y1}`, swing };
}

function drawGraph(finding) {
  const rows = arrangeInRows(finding.graph);
  const [width, height] = place(rows);
  const boxes = rows.flat();
  const edges = boxes.flatMap((box) => box.sources.map((source, index) => edgePath(source, box, index)));
  const margin = edges.some((edge) => edge.swing) ? 60 : 2;
  const isBlamed = (box) => box.kind === "output" && finding.differences.some(({ output }) => output === box.node.name);
  const drawBox = (box) =>
    svg(
      "g",
      { class: isBlamed(box) ? "blamed" : box.kind, transform: `translate(${box.x} ${box.y})` },
      svg("title", {}, box.whole.join("\n")),
      svg("rect", { width: box.width, height: box.height, rx: box.kind === "layer" ? 4 : 12 }),
      box.lines.map((line, index) => svg("text", { x: box.width / 2, y: 17 + index * lineHeight }, line)),
    );
  const arrow = { id: "arrow", viewBox: "0 0 6 6", refX: 5, refY: 3, markerWidth: 6, markerHeight: 6, orient: "auto" };
  const full = width + 2 * margin;
  // It shrinks a little before it scrolls.
  const style = `width: 100%; max-width: ${full}px; min-width: ${0.75 * full}px`;
  return svg(
    "svg",
    { class: "graph", viewBox: `${-margin} -2 ${full} ${height + 4}`, style, role: "img", "aria-label": finding.facts.smallest ?? "" },
    svg("marker", arrow, svg("path", { d: "M0 0l6 3-6 3z" })),
    edges.map(({ d }) => svg("path", { class: "edge", d, "marker-end": "url(#arrow)" })),
    boxes.map(drawBox),
  );
}

function indexAt(position, shape) {
  const index = [];
  for (const extent of [...shape].reverse()) {
    index.unshift(position % extent);
    position = Math.floor(position / extent);
  }
  return index;
}

const indexLabel = (words) => html("div", { class: "index" }, words);
const valueBox = ({ wrong, got, expected }) =>
  html("div", { class: wrong ? "value wrong" : "value", title: `expected ${expected}` }, got, wrong && html("span", {}, expected));
const grid = (columns, cells) => html("div", { class: "elements", style: `grid-template-columns: repeat(${columns}, auto)` }, cells);

// With its last axis across.
function drawWholeTensor({ shape, elements }) {
  const columns = shape.at(-1) ?? 1;
  const rowLabel = (position) => `[${[...indexAt(position, shape).slice(0, -1), ...(shape.length ? [":"] : [])]}]`;
  return grid(columns + 1, elements.map((element) => [element.position % columns === 0 && indexLabel(rowLabel(element.position)), valueBox(element)]));
}

function drawMap({ map, where }) {
  const [columns, rows] = [map[0].length, map.length];
  const blocks = map.flatMap((row, y) => [...row].map((block, x) => (block === "x" ? `M${x} ${y}h1v1h-1z` : "")));
  const size = { width: Math.min(columns * 16, 640), height: Math.min(rows * 16, 256) };
  const attributes = { class: "map", viewBox: `0 0 ${columns} ${rows}`, preserveAspectRatio: "none", role: "img", "aria-label": where };
  return svg("svg", { ...attributes, ...size }, svg("path", { d: blocks.join("") }));
}

function drawDifference(difference) {
  const { output, shape, wrong, where, map, elements } = difference;
  const size = shape.reduce((product, extent) => product * extent, 1);
  const drawing = (content, caption) => [html("div", { class: "drawing" }, content), html("p", { class: "caption" }, caption)];
  const listed = () => grid(4, elements.map((element) => [indexLabel(`[${indexAt(element.position, shape)}]`), valueBox(element)]));
  return [
    html("p", {}, html("code", {}, `${output}[${shape}]`), `: ${grouped(wrong)} of ${counted(size, "element")} wrong`, wrong < size && [", within ", html("code", {}, where)]),
    elements.length === size
      ? drawing(drawWholeTensor(difference), "What the backend gave. A wrong value is framed, with the expected one below it.")
      : [
          map.length > 0 && drawing(drawMap(difference), "The last axis runs across, and the others down. A filled block holds a wrong element."),
          drawing(listed(), "The first wrong values, each with the expected one below it."),
        ],
  ];
}
