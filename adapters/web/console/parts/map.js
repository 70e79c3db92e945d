// The wiki's pages clustered by topic, with a line for each link between two pages.

import { fill, h, svg } from "../lib/dom.js";
import { t } from "../lib/words.js";
import { mapKeys } from "./map-keys.js";
import { bounds, outline, pack } from "./packing.js";
import { withCode } from "./widgets.js";

const FONT = 13;
const ROW = 30;
const PADDING = 20;
const MAX_LABEL_LENGTH = 26;
const MAX_LABELS = 110; // beyond these a page is a dot, labelled on hover

export function wikiMap({ topics, links }, open) {
  const nodes = topics.flatMap((topic) =>
    topic.pages.map((page) => ({ page, topic, neighbours: new Set() })),
  );
  nodes.forEach((node, index) => (node.key = index));
  for (const [one, other] of links) {
    nodes[one].neighbours.add(nodes[other]);
    nodes[other].neighbours.add(nodes[one]);
  }
  const labelled = Math.min(1, MAX_LABELS / nodes.length);
  const frame = h(".map");
  const status = h("p.map-status", { "aria-hidden": "true" });
  const nextNode = mapKeys(nodes);
  let [drawnWidth, current] = [0, nodes[0]];
  const focus = (node) => {
    current.element.tabIndex = -1;
    (current = node).element.tabIndex = 0;
    node.element.focus();
    fill(status, h("strong", node.page.title), ` · ${describe(node)}`);
  };
  frame.addEventListener("focusin", ({ target }) => focus(nodes[target.dataset.key] ?? current));
  frame.addEventListener("keydown", (event) => {
    const opens = ["Enter", " "].includes(event.key);
    const next = opens ? current : nextNode(event, current);
    if (!next) return;
    event.preventDefault();
    if (opens) open(current.page);
    else focus(next);
  });
  new ResizeObserver(() => {
    if (!frame.clientWidth || Math.abs(frame.clientWidth - drawnWidth) < 24) return;
    drawnWidth = frame.clientWidth;
    const measure = measurer(frame);
    const clusters = topics.map((topic) => {
      const own = nodes.filter((node) => node.topic === topic);
      return cluster(topic, own, Math.ceil(own.length * labelled), measure, drawnWidth);
    });
    pack(clusters, drawnWidth, 3);
    requestAnimationFrame(() => {
      const focused = frame.contains(document.activeElement);
      const pairs = links.map((pair) => pair.map((n) => nodes[n]));
      fill(frame, draw(clusters, pairs, open));
      current.element.tabIndex = 0;
      if (focused) focus(current);
    });
  }).observe(frame);
  const total = topics.reduce((sum, topic) => sum + topic.size, 0);
  return [
    h("p.hint.map-keys", { id: "map-keys" }, withCode(t("pages.map.keys"))),
    frame,
    status,
    total > nodes.length && h("p.hint", t("pages.map.share", { shown: nodes.length, total })),
  ];
}

function describe({ topic, neighbours }) {
  return t("pages.map.spot", { topic: topic.name, count: neighbours.size });
}

function measurer(element) {
  const context = document.createElement("canvas").getContext("2d");
  context.font = `500 ${FONT}px ${getComputedStyle(element).fontFamily}`;
  return (text) => context.measureText(text).width;
}

function shorten(text, limit) {
  const letters = [...text];
  return letters.length > limit ? `${letters.slice(0, limit - 1).join("")}…` : text;
}

function cluster(topic, nodes, labels, measure, maxWidth) {
  [...nodes]
    .sort((one, other) => other.neighbours.size - one.neighbours.size)
    .forEach((node, index) => {
      node.label = shorten(node.page.title, MAX_LABEL_LENGTH);
      node.named = index < labels;
      node.radius = 3.5 + Math.min(4, Math.sqrt(node.neighbours.size));
      node.width = node.named ? measure(node.label) + 26 : 20;
      node.height = node.named ? ROW + 16 : 20;
    });
  pack(nodes, maxWidth - 2 * PADDING - 16, 1.5);
  const inner = bounds(nodes);
  const name = shorten(topic.name, 36);
  const title = {
    x: inner.x,
    y: inner.y - inner.height / 2 - 10,
    width: measure(name) * 1.15,
    height: 20,
  };
  const whole = bounds([...nodes, title]);
  const size = { width: whole.width + 2 * PADDING + 14, height: whole.height + 2 * PADDING + 14 };
  return { name, nodes, title, whole, ...size };
}

function draw(clusters, links, open) {
  for (const { nodes, title, whole, x, y } of clusters) {
    for (const box of [...nodes, title])
      Object.assign(box, { x: box.x + x - whole.x, y: box.y + y - whole.y });
  }
  const dot = (node) => [node.x, node.y - (node.named ? 8 : 0)];
  const lines = links.map((pair) => {
    const [[x1, y1], [x2, y2]] = pair.map(dot);
    const bend = [(x1 + x2) / 2 + (y2 - y1) / 7, (y1 + y2) / 2 - (x2 - x1) / 7];
    return [pair, svg("path.line", { d: `M${x1} ${y1}Q${bend} ${x2} ${y2}` })];
  });
  const highlight = (chosen) => {
    picture.classList.toggle("pointing", Boolean(chosen));
    for (const [pair, line] of lines) line.classList.toggle("lit", pair.includes(chosen));
    for (const node of clusters.flatMap((each) => each.nodes)) {
      node.element.classList.toggle("lit", node === chosen || node.neighbours.has(chosen));
    }
  };
  const page = (node) => {
    const [x, y] = dot(node);
    const listeners = {
      onclick: () => open(node.page),
      onpointerenter: () => highlight(node),
      onpointerleave: () => highlight(null),
      onfocusin: () => highlight(node),
      onfocusout: () => highlight(null),
    };
    return (node.element = svg(
      node.named ? "g.spot" : "g.spot.unnamed",
      {
        role: "button",
        tabindex: -1,
        "data-key": node.key,
        "aria-label": node.page.title,
        "aria-description": describe(node),
        ...listeners,
      },
      svg("circle.target", { cx: x, cy: y, r: 13 }),
      svg("circle", { cx: x, cy: y, r: node.radius }),
      svg("text", { x, y: y + 22 }, node.label),
    ));
  };
  const hue = (index) => ({ "--hue": (165 + index * 137.5) % 360 });
  const { x, y, width, height } = bounds(clusters);
  const picture = svg(
    "svg",
    {
      "--lines": links.length,
      viewBox: [x - width / 2, y - height / 2, width, height].join(" "),
      width,
      role: "application", // so that a screen reader passes the arrow keys on
      "aria-describedby": "map-keys",
      "aria-label": t("pages.map"),
    },
    clusters.map(({ nodes, title }, index) =>
      svg("path.cluster", {
        d: `M${outline([...nodes, title]).join("L")}Z`,
        "stroke-width": 2 * PADDING,
        ...hue(index),
      }),
    ),
    lines.map(([, line]) => line),
    clusters.map(({ name, title, nodes }, index) =>
      svg(
        "g",
        hue(index),
        svg("text.topic", { x: title.x, y: title.y + 2 }, name),
        nodes.map(page),
      ),
    ),
  );
  return picture;
}
