// What is drawn on a graph once there is room for it: arrows, costs, probabilities, labels and values.

import { brief } from "./dom.js";

/**
 * @typedef {import("./data.js").Graph} Graph
 * @typedef {(node: number) => [number, number]} Locate
 */

/** With more nodes in view than this, only the moves of the current one get arrows; with more than a tenth, words. */
const MOST_IN_VIEW = 1500;

/**
 * Writes words that stay legible over lines.
 * @param {CanvasRenderingContext2D} pen
 * @param {string} words
 * @param {number} x
 * @param {number} y
 */
export function writeOver(pen, words, x, y, colour = "#fff") {
  Object.assign(pen, { fillStyle: colour, strokeStyle: "#0c1018", lineWidth: 4, lineJoin: "round" });
  Object.assign(pen, { font: "600 12px system-ui, sans-serif", textAlign: "center", textBaseline: "middle" });
  pen.strokeText(words, x, y);
  pen.fillText(words, x, y);
}

/**
 * Draws the details of what is in view, and says how many arrows and numbers there were.
 * @param {CanvasRenderingContext2D} pen
 * @param {Graph} graph
 * @param {Locate} at
 * @param {number} current
 */
export function drawDetails(pen, graph, at, current) {
  const { firstEdge, targets, moves, kinds } = graph;
  const inView = nodesInView(pen.canvas, graph, at);
  const isRoomy = inView.length > 0 && inView.length <= MOST_IN_VIEW / 10;
  const hasCosts = moves.some(({ cost }) => cost !== moves[0].cost);
  /** @type {(from: number, to: number) => number[]} */
  const between = (from, to) => {
    const own = Array.from({ length: firstEdge[from + 1] - firstEdge[from] }, (_, i) => firstEdge[from] + i);
    return own.filter((edge) => targets[edge] === to);
  };
  /** @param {number[]} edges */
  const numbers = (edges) => {
    const all = edges.map((edge) => moves[kinds[edge]]).map(({ odds, cost }) => (odds ? brief(odds) : hasCosts ? cost : ""));
    return [...new Set(all)].join(", ");
  };
  const drawn = { arrows: 0, numbers: 0 };
  for (const from of new Set([...inView, current])) {
    for (const to of new Set(targets.subarray(firstEdge[from], firstEdge[from + 1]))) {
      const [[x, y], [toX, toY]] = [at(from), at(to)];
      const length = Math.hypot(toX - x, toY - y);
      if (length < 14) continue;
      const [words, back] = [numbers(between(from, to)), between(to, from)];
      if (back.length === 0) {
        const [dx, dy, tip] = [(toX - x) / length, (toY - y) / length, Math.max(length - 15, 0.7 * length)];
        pen.fillStyle = "#c5cee0";
        pen.beginPath();
        for (const [along, across] of [[0, 0], [-9, 4], [-9, -4]]) {
          pen.lineTo(x + dx * (tip + along) - dy * across, y + dy * (tip + along) + dx * across);
        }
        pen.fill();
        drawn.arrows++;
      }
      // Where the two directions differ, each number stands nearer to where its move starts.
      const share = back.length === 0 || numbers(back) === words ? 0.5 : 0.3;
      if (!words || length < 36 || !(isRoomy || from === current) || (isRoomy && share === 0.5 && back.length > 0 && to < from)) continue;
      writeOver(pen, words, x + share * (toX - x), y + share * (toY - y), "#b9c4da");
      drawn.numbers++;
    }
  }
  for (const node of isRoomy ? inView : []) {
    const words = [graph.labels[node], graph.measure && brief(graph.values[node])].filter(Boolean).join(": ");
    writeOver(pen, words, at(node)[0], at(node)[1] - 21);
  }
  return drawn;
}

/**
 * The nodes on the canvas, or none if they are too many.
 * @param {HTMLCanvasElement} canvas
 * @param {Graph} graph
 * @param {Locate} at
 */
function nodesInView({ clientWidth, clientHeight }, graph, at) {
  const found = [];
  for (let node = 0; node < graph.nodes; node++) {
    const [x, y] = at(node);
    if (x >= 0 && y >= 0 && x < clientWidth && y < clientHeight && found.push(node) > MOST_IN_VIEW) return [];
  }
  return found;
}
