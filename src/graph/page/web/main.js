// Ties the game, the board and the graph to the page's controls.

import { Board } from "./board.js";
import { DEAD_END, GOAL, OPEN, loadGraph } from "./data.js";
import { byId, counted, say } from "./dom.js";
import { Game } from "./game.js";
import { drawHistogram } from "./histogram.js";
import { Space } from "./space.js";

/** @typedef {import("./game.js").Move} Move */

/** @type {Record<string, [number, number]>} */
const ARROWS = { ArrowUp: [0, -1], ArrowRight: [1, 0], ArrowDown: [0, 1], ArrowLeft: [-1, 0] };

class Explorer {
  /** @param {import("./data.js").Graph} graph */
  constructor(graph) {
    this.graph = graph;
    this.game = new Game(graph, () => this.refresh());
    this.board = new Board(this.game, (move) => this.interrupt(() => this.game.play(move)));
    /** @param {number} node */
    this.jump = (node) => this.interrupt(() => this.game.jump(node));
    this.space = new Space(this.game, this.jump);
    /** The timer that plays the solution, or 0. */
    this.timer = 0;
    this.isHinting = false;
    byId("layout", HTMLSelectElement).value = graph.layers ? "layers" : "shape";
    this.markBar = this.restyle();
    this.describe();
    this.listen();
    this.followLink();
    this.refresh();
  }

  describe() {
    const { nodes, edges, flags, toGoal, start, metric } = this.graph;
    /** @param {number} flag */
    const count = (flag) => flags.reduce((sum, set) => sum + (set & flag ? 1 : 0), 0);
    const figures = [counted(nodes, "state"), counted(edges, "edge"), counted(count(GOAL), "goal")];
    if (count(DEAD_END) > 0) figures.push(counted(count(DEAD_END), "dead end"));
    if (toGoal[start] >= 0) figures.push(`${metric} to the goal: ${toGoal[start]}${this.game.hasChance ? " with luck" : ""}`);
    say("figures", figures.join(" · "));
    say("metric", metric);
  }

  /** Applies the layout and the colours that are selected. */
  restyle() {
    const byGoal = byId("colour", HTMLSelectElement).value === "goal";
    const distances = byGoal ? this.graph.toGoal : this.graph.fromStart;
    this.space.show(byId("layout", HTMLSelectElement).value === "layers" ? this.graph.rings : this.graph.shape, distances);
    say("histogram-title", `States by distance ${byGoal ? "to the goal" : "from the start"}`);
    return drawHistogram(distances, this.jump);
  }

  /** @param {Move} [hint] */
  refresh(hint) {
    const { game, graph } = this;
    const { node, cost } = game.now;
    const left = game.costLeft();
    this.isHinting = hint !== undefined;
    this.board.draw(hint);
    this.space.mark();
    this.markBar(node);
    say("cost", String(cost));
    say("from-start", String(graph.fromStart[node]));
    say("to-goal", left >= 0 ? String(left) : graph.flags[node] & DEAD_END ? "∞" : "?");
    say("status", hint ? `Best: ${hint.text}` : this.status());
    say("solve", this.timer ? "Stop" : "Solve");
    for (const id of ["undo", "restart"]) byId(id, HTMLButtonElement).disabled = game.steps.length === 1;
    for (const id of ["hint", "solve"]) byId(id, HTMLButtonElement).disabled = left < 0 || game.isSolved;
    const buttons = game.moves.map((move) => {
      const button = Object.assign(document.createElement("button"), { textContent: move.text });
      button.classList.toggle("hinted", move === hint);
      button.addEventListener("click", () => this.board.play(move));
      return button;
    });
    byId("moves", HTMLElement).replaceChildren(...buttons);
    document.body.dataset.state = String(node);
    // Browsers limit how often the address may change.
    if (!this.timer && this.linked() !== node) history.replaceState(null, "", `#state=${node}`);
  }

  status() {
    const flags = this.graph.flags[this.game.now.node];
    if (flags & GOAL) return "Solved!";
    if (flags & DEAD_END) return "No goal can be reached from here.";
    return flags & OPEN ? "Some moves from here lead off this page." : "";
  }

  /**
   * Stops the solution from playing, and then does something.
   * @param {() => void} action
   */
  interrupt(action) {
    clearInterval(this.timer);
    this.timer = 0;
    action();
  }

  /** Shows the best move, or makes it if it is showing. */
  hint() {
    const [edge] = this.game.solution();
    const move = this.game.moves.find(({ edges }) => edges.includes(edge));
    if (move) this.interrupt(() => (this.isHinting ? this.game.play(move) : this.refresh(move)));
  }

  solve() {
    const edges = this.game.solution();
    if (this.timer || edges.length === 0) return this.interrupt(() => this.refresh());
    const step = () => {
      const edge = /** @type {number} */ (edges.shift());
      if (edges.length > 0) this.game.follow(edge);
      else this.interrupt(() => this.game.follow(edge));
    };
    this.timer = window.setInterval(step, Math.min(Math.max(20000 / edges.length, 140), 500));
    step();
  }

  /** The node that the address names, or else the start. */
  linked() {
    const node = Number(/^#state=(\d+)$/.exec(location.hash)?.[1]);
    return node < this.graph.nodes ? node : this.graph.start;
  }

  followLink() {
    if (this.linked() !== this.game.now.node) this.jump(this.linked());
  }

  async copyLink() {
    this.interrupt(() => this.refresh());
    try {
      await navigator.clipboard.writeText(location.href);
      say("status", "A link to this position is copied.");
    } catch {
      say("status", location.href);
    }
  }

  listen() {
    /** @type {Record<string, () => void>} */
    const actions = {
      undo: () => this.interrupt(() => this.game.undo()),
      restart: () => this.interrupt(() => this.game.restart()),
      hint: () => this.hint(),
      solve: () => this.solve(),
      link: () => this.copyLink(),
      fit: () => this.space.fit(),
      "zoom-in": () => this.space.zoom(1.5),
      "zoom-out": () => this.space.zoom(1 / 1.5),
    };
    for (const [id, action] of Object.entries(actions)) byId(id, HTMLButtonElement).addEventListener("click", action);
    for (const id of ["layout", "colour"]) {
      byId(id, HTMLSelectElement).addEventListener("change", () => {
        this.markBar = this.restyle();
        this.markBar(this.game.now.node);
        if (id === "layout") this.space.fit();
      });
    }
    /** @type {Record<string, (() => void) | undefined>} */
    const keys = { u: actions.undo, r: actions.restart, h: actions.hint, p: actions.solve, " ": () => this.board.chooseNext() };
    for (const [key, way] of Object.entries(ARROWS)) keys[key] = () => this.board.steer(way);
    addEventListener("keydown", (event) => {
      const isTaken = event.target instanceof HTMLSelectElement || (event.key === " " && event.target instanceof HTMLButtonElement);
      const action = keys[event.key];
      if (!action || isTaken || event.ctrlKey || event.metaKey || event.altKey) return;
      event.preventDefault();
      action();
    });
    addEventListener("hashchange", () => this.followLink());
  }
}

loadGraph().then(
  (graph) => new Explorer(graph),
  (error) => say("figures", `This page cannot be read: ${error}`),
);
