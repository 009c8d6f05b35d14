// A walk through the graph: the moves on offer, what they cost, and the way back.

import { recast } from "./cast.js";
import { GOAL } from "./data.js";

/**
 * @typedef {import("./data.js").Graph} Graph
 * @typedef {import("./cast.js").Actor} Actor
 *
 * @typedef {object} Step
 * @property {number} node
 * @property {number} edge The one that led here, or -1.
 * @property {number} cost Since the start or the last jump.
 * @property {Actor[]} actors
 *
 * @typedef {object} Move
 * @property {string} text
 * @property {import("./data.js").MoveKind} kind
 * @property {number[]} edges More than one if chance follows it.
 * @property {Map<number, [number, number]>} shifts How far each actor that it moves goes.
 */

export class Game {
  /**
   * @param {Graph} graph
   * @param {() => void} onChange
   */
  constructor(graph, onChange) {
    this.graph = graph;
    this.onChange = onChange;
    this.hasChance = graph.moves.some(({ odds }) => odds !== null);
    /** @type {Step[]} */
    this.steps = [{ node: graph.start, edge: -1, cost: 0, actors: recast(graph, graph.start, []) }];
    this.moves = this.listMoves();
    /** Whether the last move tried had an outcome that is not in the graph. */
    this.hasMissed = false;
  }

  get now() {
    return this.steps[this.steps.length - 1];
  }

  get isSolved() {
    return (this.graph.flags[this.now.node] & GOAL) !== 0;
  }

  /** The edges of an optimal way on from here. */
  solution() {
    const { best, bestAfter, firstEdge, targets } = this.graph;
    const edges = [];
    // With values, chance decides where the best move leads.
    if (this.graph.measure) return best[this.now.node] < 0 ? [] : [firstEdge[this.now.node] + best[this.now.node]];
    for (let { node, edge } = this.now; ; node = targets[edge]) {
      const next = edge < 0 ? best[node] : bestAfter[edge];
      if (next < 0) return edges;
      edge = firstEdge[node] + next;
      edges.push(edge);
    }
  }

  /** The least cost to a goal from here, counting a run that is under way; -1 if there is none. */
  costLeft() {
    const { toGoal, regrets } = this.graph;
    const [edge] = this.solution();
    const fresh = toGoal[this.now.node];
    return edge === undefined ? fresh : fresh + regrets[edge] - this.kindOf(edge).cost + this.priceOf(edge);
  }

  /** @param {number} edge */
  kindOf(edge) {
    return this.graph.moves[this.graph.kinds[edge]];
  }

  /** @param {number} edge */
  priceOf(edge) {
    const { run, cost } = this.kindOf(edge);
    const last = this.now.edge < 0 ? null : this.kindOf(this.now.edge).run;
    return run && last && last[1] === run[0] ? 0 : cost;
  }

  /**
   * Makes a move, and lets chance pick its outcome. One that is not in the graph leaves the game where it is.
   * @param {Move} move
   */
  play(move) {
    let draw = Math.random();
    const edge = move.edges.find((edge) => (draw -= this.kindOf(edge).odds ?? 1) < 0);
    if (edge !== undefined || this.oddsMissing(move) === 0) return this.follow(edge ?? move.edges[0]);
    this.rewind(this.steps.length, true);
  }

  /**
   * How likely a move is to lose the game, or to lead off the page.
   * @param {Move} move
   */
  oddsMissing({ edges }) {
    const rest = edges.reduce((rest, edge) => rest - (this.kindOf(edge).odds ?? 1), 1);
    return rest > 1e-9 ? rest : 0;
  }

  /** @param {number} edge */
  follow(edge) {
    this.arrive(this.graph.targets[edge], edge, this.now.cost + this.priceOf(edge));
  }

  /** @param {number} node */
  jump(node) {
    this.arrive(node, -1, 0);
  }

  /**
   * Goes to a node, and forgets the way that was come.
   * @param {number} node
   */
  visit(node) {
    this.steps = [this.steps[0], { node, edge: -1, cost: 0, actors: this.actorsAt(node, -1) }];
    this.rewind(node === this.graph.start ? 1 : 2);
  }

  undo() {
    this.rewind(Math.max(this.steps.length - 1, 1));
  }

  restart() {
    this.rewind(1);
  }

  /**
   * @param {number} node
   * @param {number} edge
   * @param {number} cost
   */
  arrive(node, edge, cost) {
    this.steps.push({ node, edge, cost, actors: this.actorsAt(node, edge) });
    this.rewind(this.steps.length);
  }

  /**
   * @param {number} node
   * @param {number} edge The one that leads there from here, or -1.
   */
  actorsAt(node, edge) {
    const subject = edge < 0 ? null : this.kindOf(edge).subject;
    return recast(this.graph, node, this.now.actors, this.graph.cells[subject ?? -1]);
  }

  /** @param {number} length */
  rewind(length, hasMissed = false) {
    this.hasMissed = hasMissed;
    this.steps.length = length;
    this.moves = this.listMoves();
    this.onChange();
  }

  listMoves() {
    const { firstEdge, targets, looks } = this.graph;
    const { node, actors } = this.now;
    const names = new Map(actors.map(({ role, look }) => [looks[role].name, looks[look].name]));
    const byId = new Map(actors.map((actor) => [actor.id, actor]));
    /** @type {Move[]} */
    const moves = [];
    for (let edge = firstEdge[node]; edge < firstEdge[node + 1]; edge++) {
      const kind = this.kindOf(edge);
      const text = kind.text.map((part, i) => (i % 2 === 1 && names.get(part)) || part).join("");
      const last = moves.at(-1);
      if (this.hasChance && last?.text === text) {
        last.edges.push(edge);
        continue;
      }
      /** @type {Move["shifts"]} */
      const shifts = new Map();
      for (const { id, x, y } of this.hasChance ? [] : this.actorsAt(targets[edge], edge)) {
        const was = byId.get(id);
        if (was && (was.x !== x || was.y !== y)) shifts.set(id, [x - was.x, y - was.y]);
      }
      moves.push({ text, kind, edges: [edge], shifts });
    }
    return moves;
  }
}
