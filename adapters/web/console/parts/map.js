// The wiki as islands of topics, with a line for each link between two pages.

import { fill, h, svg } from "../lib/dom.js";
import { t } from "../lib/words.js";
import { bounds, outline, pack } from "./packing.js";

const FONT = 13;
const ROW = 30;
const SHORE = 20;
const LONGEST_LABEL = 26;
const MOST_LABELS = 110; // beyond these a page is a dot, named when it is pointed at

export function wikiMap({ topics, links }, open) {
  const spots = topics.flatMap((topic) =>
    topic.pages.map((page) => ({ page, topic, near: new Set() })),
  );
  for (const [one, other] of links) {
    spots[one].near.add(spots[other]);
    spots[other].near.add(spots[one]);
  }
  const labelled = Math.min(1, MOST_LABELS / spots.length);
  const frame = h(".map");
  let drawnWidth = 0;
  new ResizeObserver(() => {
    if (!frame.clientWidth || Math.abs(frame.clientWidth - drawnWidth) < 24) return;
    drawnWidth = frame.clientWidth;
    const measure = measurer(frame);
    const islands = topics.map((topic) => {
      const own = spots.filter((spot) => spot.topic === topic);
      return island(topic, own, Math.ceil(own.length * labelled), measure, drawnWidth);
    });
    pack(islands, drawnWidth, 3);
    requestAnimationFrame(() =>
      fill(
        frame,
        draw(
          islands,
          links.map((pair) => pair.map((n) => spots[n])),
          open,
        ),
      ),
    );
  }).observe(frame);
  const total = topics.reduce((sum, topic) => sum + topic.size, 0);
  return [
    frame,
    total > spots.length && h("p.hint", t("pages.map.share", { shown: spots.length, total })),
  ];
}

function measurer(element) {
  const context = document.createElement("canvas").getContext("2d");
  context.font = `500 ${FONT}px ${getComputedStyle(element).fontFamily}`;
  return (text) => context.measureText(text).width;
}

function shorten(text, most) {
  const letters = [...text];
  return letters.length > most ? `${letters.slice(0, most - 1).join("")}…` : text;
}

function island(topic, spots, labels, measure, widest) {
  [...spots]
    .sort((one, other) => other.near.size - one.near.size)
    .forEach((spot, place) => {
      spot.label = shorten(spot.page.title, LONGEST_LABEL);
      spot.named = place < labels;
      spot.radius = 3.5 + Math.min(4, Math.sqrt(spot.near.size));
      spot.width = spot.named ? measure(spot.label) + 26 : 20;
      spot.height = spot.named ? ROW + 16 : 20;
    });
  pack(spots, widest - 2 * SHORE - 16, 1.5);
  const inner = bounds(spots);
  const name = shorten(topic.name, 36);
  const title = {
    x: inner.x,
    y: inner.y - inner.height / 2 - 10,
    width: measure(name) * 1.15,
    height: 20,
  };
  const whole = bounds([...spots, title]);
  const size = { width: whole.width + 2 * SHORE + 14, height: whole.height + 2 * SHORE + 14 };
  return { name, spots, title, whole, ...size };
}

function draw(islands, links, open) {
  for (const { spots, title, whole, x, y } of islands) {
    for (const box of [...spots, title])
      Object.assign(box, { x: box.x + x - whole.x, y: box.y + y - whole.y });
  }
  const dot = (spot) => [spot.x, spot.y - (spot.named ? 8 : 0)];
  const lines = links.map((pair) => {
    const [[x1, y1], [x2, y2]] = pair.map(dot);
    const bend = [(x1 + x2) / 2 + (y2 - y1) / 7, (y1 + y2) / 2 - (x2 - x1) / 7];
    return [pair, svg("path.line", { d: `M${x1} ${y1}Q${bend} ${x2} ${y2}` })];
  });
  const point = (chosen) => {
    picture.classList.toggle("pointing", Boolean(chosen));
    for (const [pair, line] of lines) line.classList.toggle("lit", pair.includes(chosen));
    for (const spot of islands.flatMap((each) => each.spots)) {
      spot.element.classList.toggle("lit", spot === chosen || spot.near.has(chosen));
    }
  };
  const page = (spot) => {
    const [x, y] = dot(spot);
    const listeners = {
      onclick: () => open(spot.page),
      onkeydown: (event) =>
        ["Enter", " "].includes(event.key) && (event.preventDefault(), open(spot.page)),
      onpointerenter: () => point(spot),
      onpointerleave: () => point(null),
      onfocusin: () => point(spot),
      onfocusout: () => point(null),
    };
    return (spot.element = svg(
      spot.named ? "g.spot" : "g.spot.unnamed",
      { role: "button", tabindex: 0, "aria-label": spot.page.title, ...listeners },
      svg("circle.target", { cx: x, cy: y, r: 13 }),
      svg("circle", { cx: x, cy: y, r: spot.radius }),
      svg("text", { x, y: y + 22 }, spot.label),
    ));
  };
  const hue = (place) => ({ "--hue": (165 + place * 137.5) % 360 });
  const { x, y, width, height } = bounds(islands);
  const picture = svg(
    "svg",
    {
      "--lines": links.length,
      viewBox: [x - width / 2, y - height / 2, width, height].join(" "),
      width,
      role: "group",
      "aria-label": t("pages.map"),
    },
    islands.map(({ spots, title }, place) =>
      svg("path.island", {
        d: `M${outline([...spots, title]).join("L")}Z`,
        "stroke-width": 2 * SHORE,
        ...hue(place),
      }),
    ),
    lines.map(([, line]) => line),
    islands.map(({ name, title, spots }, place) =>
      svg(
        "g",
        hue(place),
        svg("text.topic", { x: title.x, y: title.y + 2 }, name),
        spots.map(page),
      ),
    ),
  );
  return picture;
}
