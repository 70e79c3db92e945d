// Moving through the map by keyboard. It is one tab stop, since it can have 500 pages.

const DIRECTIONS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
const TYPING_MS = 800;

/** Returns a function from a key's event and the focused node to the node to focus, if any. */
export function mapKeys(nodes) {
  const firsts = nodes.filter((node, index) => node.topic !== nodes[index - 1]?.topic);
  let [typed, typedAt] = ["", 0];

  function byTitle(letter, from, now) {
    const goesOn = now - typedAt < TYPING_MS && typed !== letter;
    [typed, typedAt] = [(goesOn ? typed : "") + letter, now];
    const start = nodes.indexOf(from) + (goesOn ? 0 : 1);
    const inTurn = [...nodes.slice(start), ...nodes.slice(0, start)];
    return inTurn.find((node) => node.page.title.toLowerCase().startsWith(typed)) ?? from;
  }

  return ({ key, timeStamp, ctrlKey, metaKey, altKey }, from) => {
    if (ctrlKey || metaKey || altKey) return null;
    if (key in DIRECTIONS) return nearest(nodes, from, DIRECTIONS[key]) ?? from;
    const topic = firsts.findIndex((node) => node.topic === from.topic);
    const jumps = {
      PageDown: firsts[(topic + 1) % firsts.length],
      PageUp: firsts.at(topic - 1),
      Home: nodes[0],
      End: nodes.at(-1),
    };
    return key.length === 1 ? byTitle(key.toLowerCase(), from, timeStamp) : jumps[key];
  };
}

/** The closest node in a direction, preferring one that is straight ahead. */
function nearest(nodes, from, [right, down]) {
  let [best, least] = [null, Infinity];
  for (const node of nodes) {
    const [x, y] = [node.x - from.x, node.y - from.y];
    const ahead = x * right + y * down;
    const cost = ahead + 2 * Math.abs(x * down + y * right);
    if (ahead > 0 && cost < least) [best, least] = [node, cost];
  }
  return best;
}
