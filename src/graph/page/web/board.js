// The board: draws a game's position, and turns drags, clicks and arrow keys into its moves.

import { byId } from "./dom.js";

/**
 * @typedef {import("./game.js").Game} Game
 * @typedef {import("./game.js").Move} Move
 * @typedef {import("./cast.js").Actor} Actor
 * @typedef {[number, number]} Vector
 *
 * @typedef {object} Grip
 * @property {number} id The actor that is held, or -1.
 * @property {Vector} from Where the pointer came down.
 * @property {Vector} offset From the actor to the pointer.
 * @property {boolean} hasMoved Whether this drag has made a move.
 */

const SVG = "http://www.w3.org/2000/svg";
/** The distance between neighbouring cells. */
const CELL = 60;

export class Board {
  /**
   * @param {Game} game
   * @param {(move: Move) => void} play
   */
  constructor(game, play) {
    this.game = game;
    this.play = play;
    this.svg = byId("board", SVGSVGElement);
    /** @type {Map<number, SVGGElement>} */
    this.elements = new Map();
    /** The actor that arrow keys move. */
    this.chosen = -1;
    /** @type {Grip | null} */
    this.grip = null;
    this.svg.addEventListener("pointerdown", (event) => this.press(event));
    this.svg.addEventListener("pointermove", (event) => this.drag(event));
    this.svg.addEventListener("pointerup", (event) => this.release(event));
    this.svg.addEventListener("pointercancel", () => {
      this.grip = null;
      this.draw();
    });
  }

  /** @param {Move} [hint] */
  draw(hint) {
    const { actors } = this.game.now;
    const ids = new Set(actors.map(({ id }) => id));
    for (const [id, element] of this.elements) {
      if (!ids.has(id)) element.remove();
      if (!ids.has(id)) this.elements.delete(id);
    }
    for (const { id, look, x, y } of actors) {
      const { svg, name, travels } = this.game.graph.looks[look];
      const element = this.elements.get(id) ?? document.createElementNS(SVG, "g");
      if (element.dataset.look !== String(look)) element.innerHTML = svg;
      Object.assign(element.dataset, { id, look, name: name ?? "" });
      element.style.transform = `translate(${x}px, ${y}px)`;
      element.classList.toggle("chosen", id === this.chosen);
      element.classList.remove("held");
      if (!element.isConnected) byId("actors", SVGGElement)[travels ? "append" : "prepend"](element);
      this.elements.set(id, element);
    }
    const offered = hint ? [hint] : this.grip ? [] : this.movesOf(this.actor(this.chosen));
    byId("targets", SVGGElement).replaceChildren(...offered.flatMap((move) => this.target(move, move === hint)));
  }

  /**
   * A dot where a move leads, which makes the move.
   * @param {Move} move
   * @param {boolean} isHint
   */
  target(move, isHint) {
    const { cells } = this.game.graph;
    const actor = (move.shifts.has(this.chosen) && this.actor(this.chosen)) || this.subjectOf(move);
    const shift = actor && move.shifts.get(actor.id);
    let at = cells[move.kind.target ?? move.kind.subject ?? -1];
    if (actor && shift) {
      // At the leading end of a long piece, so that the dot lies on the cell that the piece moves into.
      const box = /** @type {SVGGElement} */ (this.elements.get(actor.id)).getBBox();
      const lead = (/** @type {number} */ size, /** @type {number} */ way) =>
        size / 2 + (actor && cells.length > 0 ? (Math.sign(way) * Math.max(size - 44, 0)) / 2 : 0);
      at = [actor.x + shift[0] + box.x + lead(box.width, shift[0]), actor.y + shift[1] + box.y + lead(box.height, shift[1])];
    }
    if (!at) return [];
    const dot = document.createElementNS(SVG, "circle");
    for (const [name, value] of Object.entries({ cx: at[0], cy: at[1], r: 11 })) dot.setAttribute(name, String(value));
    dot.classList.toggle("hinted", isHint);
    dot.addEventListener("pointerdown", (event) => {
      event.stopPropagation();
      this.play(move);
    });
    return [dot];
  }

  /** @param {number} id */
  actor(id) {
    return this.game.now.actors.find((actor) => actor.id === id);
  }

  /**
   * The actor that a move names, or else one that it shifts.
   * @param {Move} move
   */
  subjectOf({ kind, shifts }) {
    const { actors } = this.game.now;
    const [x, y] = this.game.graph.cells[kind.subject ?? -1] ?? [];
    return actors.findLast((actor) => actor.x === x && actor.y === y) ?? actors.find(({ id }) => shifts.has(id));
  }

  /** @param {Actor | undefined} actor */
  movesOf(actor) {
    if (!actor) return [];
    /** @param {Move} move */
    const isOwn = (move) => (move.kind.subject === null ? move.shifts.has(actor.id) : this.subjectOf(move) === actor);
    return this.game.moves.filter(isOwn);
  }

  /** Takes the next actor that has a move. */
  chooseNext() {
    const ids = [...new Set(this.game.moves.flatMap((move) => this.subjectOf(move)?.id ?? []))].sort((a, b) => a - b);
    this.chosen = ids.find((id) => id > this.chosen) ?? ids[0] ?? -1;
    this.draw();
  }

  /**
   * Makes the move that goes most nearly this way: the chosen actor's if it has one.
   * @param {Vector} way
   */
  steer(way) {
    const chosen = this.actor(this.chosen);
    /** @param {Move} move */
    const fit = (move) => {
      const shift = move.shifts.get(this.chosen) ?? move.shifts.get(this.subjectOf(move)?.id ?? -1);
      return cosine(this.game.graph.dirs[move.kind.dir ?? -1] ?? shift ?? [0, 0], way);
    };
    const fitting = this.game.moves.filter((move) => fit(move) > 0.6).sort((a, b) => fit(b) - fit(a));
    const move = fitting.find((move) => this.movesOf(chosen).includes(move)) ?? fitting[0];
    if (!move) return;
    if (move.kind.subject !== null) this.chosen = this.subjectOf(move)?.id ?? -1;
    this.play(move);
  }

  /**
   * @param {PointerEvent} event
   * @returns {Vector}
   */
  locate({ clientX, clientY }) {
    const { x, y } = new DOMPoint(clientX, clientY).matrixTransform(this.svg.getScreenCTM()?.inverse());
    return [x, y];
  }

  /** @param {PointerEvent} event */
  press(event) {
    const element = event.target instanceof Element ? event.target.closest("#actors > g") : null;
    const actor = element instanceof SVGGElement ? this.actor(Number(element.dataset.id)) : undefined;
    const from = this.locate(event);
    const offset = /** @type {Vector} */ ([from[0] - (actor?.x ?? 0), from[1] - (actor?.y ?? 0)]);
    this.grip = { id: actor?.id ?? -1, from, offset, hasMoved: false };
    this.svg.setPointerCapture(event.pointerId);
  }

  /**
   * How far the held actor has been pulled, and its moves that go that way, the one that ends nearest first.
   * @param {PointerEvent} event
   */
  pull(event) {
    const actor = this.grip && this.actor(this.grip.id);
    if (!this.grip || !actor) return null;
    const [x, y] = this.locate(event);
    const pull = /** @type {Vector} */ ([x - this.grip.offset[0] - actor.x, y - this.grip.offset[1] - actor.y]);
    const all = this.game.moves.flatMap((move) => {
      const shift = move.shifts.get(actor.id);
      return shift ? [{ move, shift, miss: Math.hypot(shift[0] - pull[0], shift[1] - pull[1]) }] : [];
    });
    const isStepping = this.game.graph.cells.length > 0 && all.every(({ shift }) => Math.hypot(...shift) < CELL + 2);
    const ways = all.filter(({ shift }) => cosine(shift, pull) > 0.3).sort((a, b) => a.miss - b.miss);
    return { actor, pull, isStepping, way: ways.at(0) };
  }

  /**
   * An actor that moves a cell at a time keeps to its tracks and moves as it is dragged. Others move when dropped.
   * @param {PointerEvent} event
   */
  drag(event) {
    const pulled = this.pull(event);
    if (!this.grip || !pulled) return;
    const { actor, pull, isStepping, way } = pulled;
    const share = way ? (pull[0] * way.shift[0] + pull[1] * way.shift[1]) / Math.hypot(...way.shift) ** 2 : 0;
    if (isStepping && way && share > 0.6) {
      this.grip.hasMoved = true;
      this.chosen = -1;
      this.play(way.move);
      return;
    }
    const [dx, dy] = isStepping ? (way?.shift ?? [0, 0]).map((along) => along * share) : pull;
    const element = /** @type {SVGGElement} */ (this.elements.get(actor.id));
    element.classList.add("held");
    element.style.transform = `translate(${actor.x + dx}px, ${actor.y + dy}px)`;
  }

  /** @param {PointerEvent} event */
  release(event) {
    const [grip, pulled, [x, y]] = [this.grip, this.pull(event), this.locate(event)];
    if (!grip) return;
    this.grip = null;
    const swipe = /** @type {Vector} */ ([x - grip.from[0], y - grip.from[1]]);
    if (!grip.hasMoved) {
      if (Math.hypot(...swipe) < 12) this.click(pulled?.actor, [x, y]);
      else if (pulled?.way) this.play(pulled.way.move);
      else if (this.game.moves.every(({ kind }) => kind.subject === null && kind.dir !== null)) this.steer(swipe);
    }
    this.draw();
  }

  /**
   * Makes the only move of an actor or a cell, or else offers its moves.
   * @param {Actor | undefined} actor
   * @param {Vector} at
   */
  click(actor, [x, y]) {
    const cell = this.game.graph.cells.findIndex((centre) => Math.hypot(centre[0] - x, centre[1] - y) < 0.6 * CELL);
    const moves = actor ? this.movesOf(actor) : this.game.moves.filter(({ kind }) => kind.subject === cell);
    this.chosen = moves.length > 1 && actor ? actor.id : -1;
    if (moves.length === 1) this.play(moves[0]);
  }
}

/**
 * @param {Vector} a
 * @param {Vector} b
 */
function cosine(a, b) {
  return (a[0] * b[0] + a[1] * b[1]) / (Math.hypot(...a) * Math.hypot(...b) || 1);
}
