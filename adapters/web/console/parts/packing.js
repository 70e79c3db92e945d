// Geometry for the map. A box has a `width` and a `height`, and its centre is at `x` and `y`.

const GOLDEN_ANGLE = Math.PI * (3 - Math.sqrt(5));

/** Put each box at the first free point of a spiral, within `maxWidth`. `stretch` widens it. */
export function pack(boxes, maxWidth, stretch) {
  const placed = [];
  for (const box of boxes) {
    const room = Math.max(0, maxWidth - box.width) / 2;
    let step = 0;
    do {
      const [radius, angle] = [(box.height / 16) * Math.sqrt(step), step++ * GOLDEN_ANGLE];
      box.x = Math.max(-room, Math.min(room, Math.cos(angle) * radius * stretch));
      box.y = Math.sin(angle) * radius;
    } while (placed.some((other) => overlap(box, other)));
    placed.push(box);
  }
}

export function bounds(boxes) {
  const points = boxes.flatMap(corners);
  const [xs, ys] = [points.map(([x]) => x), points.map(([, y]) => y)];
  const [left, right, top, bottom] = [
    Math.min(...xs),
    Math.max(...xs),
    Math.min(...ys),
    Math.max(...ys),
  ];
  return {
    x: (left + right) / 2,
    y: (top + bottom) / 2,
    width: right - left,
    height: bottom - top,
  };
}

/** The convex hull of the boxes, by Andrew's monotone chain. */
export function outline(boxes) {
  const points = boxes.flatMap(corners).sort((a, b) => a[0] - b[0] || a[1] - b[1]);
  const turn = (a, b, c) => (b[0] - a[0]) * (c[1] - a[1]) - (b[1] - a[1]) * (c[0] - a[0]);
  const half = (ordered) => {
    const chain = [];
    for (const point of ordered) {
      while (chain.length > 1 && turn(chain.at(-2), chain.at(-1), point) <= 0) chain.pop();
      chain.push(point);
    }
    return chain.slice(0, -1);
  };
  return [...half(points), ...half(points.toReversed())];
}

function corners({ x, y, width, height }) {
  return [-0.5, 0.5].flatMap((across) =>
    [-0.5, 0.5].map((down) => [x + across * width, y + down * height]),
  );
}

function overlap(one, other) {
  return (
    2 * Math.abs(one.x - other.x) < one.width + other.width &&
    2 * Math.abs(one.y - other.y) < one.height + other.height
  );
}
