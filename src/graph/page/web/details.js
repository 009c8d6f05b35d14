// What is drawn on a graph once there is room for it: arrows, costs, probabilities, labels and values.

import { brief } from "./dom.js";

/**
 * @typedef {import("./data.js").Graph} Graph
 * @typedef {(node: number) => [number, number]} Locate
 */

/** With more nodes or edges in view than these, only the moves of the current node get details. */
const MOST_NODES = 300;
const MOST_EDGES = 700;

/** Writes words that stay legible over lines, and leaves out those that would cover earlier ones. */
export class Lettering {
  /** @param {CanvasRenderingContext2D} pen */
  constructor(pen) {
    this.pen = pen;
    /** @type {[number, number, number][]} The middle of each, and half its width. */
    this.written = [];
  }

  /**
   * Says whether there was room.
   * @param {string} words
   * @param {number} x
   * @param {number} y
   */
  write(words, x, y, colour = "#fff") {
    const { pen, written } = this;
    Object.assign(pen, { fillStyle: colour, strokeStyle: "#0c1018", lineWidth: 4, lineJoin: "round" });
    Object.assign(pen, { font: "600 12px system-ui, sans-serif", textAlign: "center", textBaseline: "middle" });
    const half = pen.measureText(words).width / 2;
    if (!words || written.some((other) => Math.abs(other[0] - x) < other[2] + half && Math.abs(other[1] - y) < 12)) return false;
    written.push([x, y, half]);
    pen.strokeText(words, x, y);
    pen.fillText(words, x, y);
    return true;
  }
}

/**
 * Draws the details of what is in view, and says how many arrows and numbers there were.
 * @param {Lettering} lettering
 * @param {Graph} graph
 * @param {Locate} at
 * @param {number} current
 */
export function drawDetails(lettering, graph, at, current) {
  const { pen } = lettering;
  const { firstEdge, targets, moves, kinds } = graph;
  const inView = nodesInView(pen.canvas, graph, at);
  for (const node of inView) {
    const words = [graph.labels[node], graph.measure && brief(graph.values[node])].filter(Boolean).join(": ");
    [-21, 21].some((down) => lettering.write(words, at(node)[0], at(node)[1] + down));
  }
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
  const sources = [...new Set([current, ...inView])];
  for (const [turn, from] of sources.entries()) {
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
      // Two directions that are alike share a number. Otherwise each has its own, nearer to where its move starts.
      const isShared = back.length > 0 && numbers(back) === words;
      if (length <= 30 || (isShared && sources.slice(0, turn).includes(to))) continue;
      const shares = back.length === 0 || isShared ? [0.5, 0.38, 0.62, 0.28, 0.72] : [0.3, 0.4, 0.22];
      if (shares.some((share) => lettering.write(words, x + share * (toX - x), y + share * (toY - y), "#b9c4da"))) drawn.numbers++;
    }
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
  for (let node = 0, edges = 0; node < graph.nodes; node++) {
    const [x, y] = at(node);
    if (x < 0 || y < 0 || x > clientWidth || y > clientHeight) continue;
    edges += graph.firstEdge[node + 1] - graph.firstEdge[node];
    if (found.push(node) > MOST_NODES || edges > MOST_EDGES) return [];
  }
  return found;
}
