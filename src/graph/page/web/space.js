// The view of the graph: turning, panning and zooming it, and the marks that tie it to the board.

import { makePainter, project } from "./cloud.js";
import { GOAL } from "./data.js";
import { Lettering, drawDetails } from "./details.js";
import { counted, ramp } from "./dom.js";

/** @typedef {import("./game.js").Game} Game */

export class Space {
  /**
   * @param {Game} game
   * @param {Element} pane
   * @param {import("./progress.js").Progress | undefined} progress The search that it shows, if any.
   * @param {(node: number) => void} pick
   */
  constructor(game, pane, progress, pick) {
    this.game = game;
    this.progress = progress;
    const [cloud, overlay, marks] = pane.querySelectorAll("canvas");
    this.cloud = cloud;
    this.overlay = overlay;
    this.marks = marks;
    this.caption = /** @type {HTMLElement} */ (pane.querySelector("p"));
    /** @type {Space[]} All the panes, which share one view. */
    this.all = [this];
    /** @type {Float32Array | undefined} Where each node is on the canvas, until the view changes. */
    this.spots = undefined;
    this.showsSolution = !game.graph.hidesSolution;
    this.painter = makePainter(this.cloud, game.graph);
    this.places = game.graph.shape;
    /** @type {import("./cloud.js").Lens} */
    this.lens = { turn: [1, 0, 0, 0, 1, 0, 0, 0, 1], zoom: 1, x: 0, y: 0 };
    /** The share of the graph that is on the canvas. A large one is drawn over several frames. */
    this.painted = 0;
    /** How many dots and lines to draw in a frame, which follows how fast frames come. */
    this.pace = 80000;
    this.isPainting = false;
    this.listen(pick);
  }

  /**
   * @param {Int16Array<ArrayBuffer>} places
   * @param {Float64Array} distances What colours stand for. Under a search, all is the grey of states not yet seen.
   */
  show(places, distances) {
    const { flags, nodes } = this.game.graph;
    const furthest = distances.reduce((a, b) => Math.max(a, b), Number.MIN_VALUE);
    const shades = Array.from({ length: 256 }, (_, shade) => ramp(shade / 255));
    const colours = new Uint8Array(4 * nodes);
    for (let node = 0; node < nodes; node++) {
      colours.set(this.progress || distances[node] < 0 ? [84, 94, 112] : shades[Math.round((255 * distances[node]) / furthest)], 4 * node);
      colours[4 * node + 3] = flags[node] & GOAL ? 255 : 0;
    }
    this.places = places;
    this.painter.load(places, colours);
    this.repaint();
  }

  /** Turns the layout to the side that shows the most of it, and makes it fill the canvas. */
  fit() {
    const sides = [0, 1, 2, 3].map((eighths) => turned([1, 0, 0, 0, 1, 0, 0, 0, 1], 0, (eighths * Math.PI) / 4));
    const { rings, flat, upright, topDown } = this.game.graph;
    const onEnd = [0, 1, 0, 1, 0, 0, 0, 0, 1];
    const layered = !topDown ? turned(sides[0], 0.3, 0) : flat ? sides[0] : turned(onEnd, 0, 0.3);
    const isTall = !upright && this.all.length > 1 && this.marks.clientHeight - 150 > this.marks.clientWidth;
    const views = (this.places === rings ? [layered] : flat ? [isTall ? onEnd : sides[0]] : sides).map((turn) => this.frame(turn));
    this.lens = views.reduce((best, view) => (view.covered > 1.05 * best.covered ? view : best)).lens;
    this.repaint();
  }

  /**
   * The lens that fits the layout from one side, and how much of the canvas it then covers.
   * @param {number[]} turn
   */
  frame(turn) {
    const { clientWidth: width, clientHeight: height } = this.marks;
    const { nodes } = this.game.graph;
    const stride = Math.ceil(nodes / 8000);
    const unit = { turn, zoom: 1, x: 0, y: 0 };
    const points = Array.from({ length: Math.ceil(nodes / stride) }, (_, i) => project(unit, this.places, i * stride));
    const [least, most] = [Math.min, Math.max].map((pick) => [0, 1].map((axis) => pick(...points.map((at) => at[axis]))));
    const margin = Math.min(width, height) < 500 ? [50, 115] : [110, this.progress ? 300 : 170];
    const zoom = Math.min(...[width, height].map((room, i) => Math.max(room - margin[i], 40) / (most[i] - least[i] + 0.01)));
    const [x, y] = [width, height + (this.progress ? -70 : 12)].map((room, i) => (room - zoom * (least[i] + most[i])) / 2);
    const squares = new Set(points.map(([x, y]) => Math.round((x * zoom) / 8) * 4096 + Math.round((y * zoom) / 8)));
    return { lens: { turn, zoom, x, y }, covered: squares.size };
  }

  /** @param {number} factor */
  zoom(factor, x = this.marks.clientWidth / 2, y = this.marks.clientHeight / 2) {
    const { lens } = this;
    const zoom = Math.min(Math.max(lens.zoom * factor, 20), 200000);
    lens.x = x + ((lens.x - x) * zoom) / lens.zoom;
    lens.y = y + ((lens.y - y) * zoom) / lens.zoom;
    lens.zoom = zoom;
    this.repaint();
  }

  /** Draws this view in every pane. */
  repaint() {
    for (const space of this.all) {
      Object.assign(space, { lens: this.lens, spots: undefined }).paint();
    }
  }

  paint() {
    this.painted = 0;
    delete this.cloud.dataset.painted;
    if (this.isPainting) return;
    this.isPainting = true;
    let before = 0;
    /** @param {number} now */
    const frame = (now) => {
      if (before > 0 && now - before > 50) this.pace = Math.max(this.pace / 1.5, 8000);
      if (before > 0 && now - before < 25) this.pace = Math.min(this.pace * 1.5, this.painter.size);
      before = now;
      if (this.painted === 1) {
        this.isPainting = false;
        this.cloud.dataset.painted = "";
        return;
      }
      if (this.painted === 0) this.redraw();
      const from = this.painted;
      this.painted = Math.min(from + this.pace / this.painter.size, 1);
      this.painter.paint(this.lens, from, this.painted);
      requestAnimationFrame(frame);
    };
    requestAnimationFrame(frame);
  }

  locateAll() {
    const spots = new Float32Array(2 * this.game.graph.nodes);
    for (let node = 0; 2 * node < spots.length; node++) spots.set(project(this.lens, this.places, node), 2 * node);
    return spots;
  }

  /** Draws all that lies over the graph. */
  redraw() {
    const { progress, caption } = this;
    if (progress) {
      const { step, frontier, search } = progress;
      const pen = /** @type {CanvasRenderingContext2D} */ (this.overlay.getContext("2d"));
      progress.draw(pen, (this.spots ??= this.locateAll()), this.lens.zoom);
      const result = progress.isOver && this.showsSolution ? ` · ${search.result}` : "";
      caption.textContent = `${search.name}\n${search.method.slice(search.name.length)}\n${counted(step, "state")} expanded · ${frontier.toLocaleString("en")} on the frontier${result}`;
    }
    this.mark();
  }

  /** Draws the way that has been come, the best way on, and the marker. */
  mark() {
    const { graph, steps, now } = this.game;
    const pen = /** @type {CanvasRenderingContext2D} */ (this.marks.getContext("2d"));
    /** @param {number} node */
    const at = (node) => project(this.lens, this.places, node);
    /** @type {(colour: string, width: number) => void} */
    const stroke = (colour, width) => {
      Object.assign(pen, { strokeStyle: "#0c1018b0", lineWidth: width + 2.5 }).stroke();
      Object.assign(pen, { strokeStyle: colour, lineWidth: width }).stroke();
    };
    pen.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, 0, 0);
    pen.clearRect(0, 0, this.marks.clientWidth, this.marks.clientHeight);
    pen.lineJoin = "round";

    const { progress } = this;
    const best = () => [now.node, ...(graph.measure ? [] : this.game.solution()).map((edge) => graph.targets[edge])];
    const onwards = !this.showsSolution ? [] : !progress ? best() : progress.isOver ? progress.search.path : [];
    pen.beginPath();
    for (const node of onwards) pen.lineTo(...at(node));
    stroke("#fff", 1.6);
    pen.beginPath();
    for (const { node, edge } of steps) pen[edge < 0 ? "moveTo" : "lineTo"](...at(node));
    pen.setLineDash([5, 3]);
    stroke("#7dff9b", 2.5);
    pen.setLineDash([]);

    const lettering = new Lettering(pen);
    progress?.drawNumbers(lettering, (this.spots ??= this.locateAll()), this.lens.zoom);
    const end = onwards.at(-1) ?? -1;
    for (const [word, node] of Object.entries({ start: graph.start, goal: graph.flags[end] & GOAL ? end : -1 })) {
      if (node < 0) continue;
      const [x, y] = at(node);
      lettering.write(word, x, y + (word === "goal" && !progress ? 22 : graph.labels.length > 0 || graph.measure ? -36 : -21));
      if (!progress) Object.assign(pen, { fillStyle: "#fff" }).fillRect(x - 3.5, y - 3.5, 7, 7);
    }
    Object.assign(this.marks.dataset, drawDetails(lettering, graph, at, now.node), { path: onwards.length });
    const [x, y] = at(now.node);
    pen.beginPath();
    pen.arc(x, y, progress ? 15 : 10, 0, 2 * Math.PI);
    stroke("#7dff9b", 3);
    Object.assign(this.marks.dataset, { x, y });
  }

  /**
   * The node nearest to a point of the canvas, or -1 if none is near.
   * @param {number} x
   * @param {number} y
   */
  nodeAt(x, y) {
    let [nearest, least] = [-1, 18 ** 2];
    for (let node = 0; node < this.game.graph.nodes; node++) {
      const at = project(this.lens, this.places, node);
      const apart = (at[0] - x) ** 2 + (at[1] - y) ** 2;
      if (apart < least) [nearest, least] = [node, apart];
    }
    return nearest;
  }

  /** @param {(node: number) => void} pick */
  listen(pick) {
    const { marks } = this;
    /** @type {Map<number, [number, number]>} */
    const pointers = new Map();
    let travelled = 0;
    marks.addEventListener("contextmenu", (event) => event.preventDefault());
    marks.addEventListener("pointerdown", ({ pointerId, offsetX, offsetY }) => {
      travelled = pointers.size === 0 ? 0 : Infinity;
      pointers.set(pointerId, [offsetX, offsetY]);
      marks.setPointerCapture(pointerId);
    });
    marks.addEventListener("pointermove", ({ pointerId, offsetX: x, offsetY: y, shiftKey, buttons }) => {
      const was = pointers.get(pointerId);
      if (!was) return;
      const [dx, dy] = [x - was[0], y - was[1]];
      const other = [...pointers.values()].find((place) => place !== was);
      pointers.set(pointerId, [x, y]);
      travelled += Math.hypot(dx, dy);
      if (other) {
        const apart = (/** @type {number[]} */ place) => Math.hypot(place[0] - other[0], place[1] - other[1]) + 1;
        this.zoom(apart([x, y]) / apart(was), (x + other[0]) / 2, (y + other[1]) / 2);
      }
      if (other || shiftKey || buttons > 1) {
        this.lens.x += dx / pointers.size;
        this.lens.y += dy / pointers.size;
      } else if (travelled > 4) {
        const speed = Math.min(2 / this.lens.zoom, 0.008);
        this.lens.turn = turned(this.lens.turn, dx * speed, dy * speed);
      }
      this.repaint();
    });
    marks.addEventListener("pointercancel", ({ pointerId }) => pointers.delete(pointerId));
    marks.addEventListener("pointerup", ({ pointerId, offsetX, offsetY }) => {
      const node = pointers.delete(pointerId) && travelled <= 4 ? this.nodeAt(offsetX, offsetY) : -1;
      if (node >= 0) pick(node);
    });
    marks.addEventListener("wheel", (event) => {
      event.preventDefault();
      this.zoom(Math.exp(-event.deltaY * (event.deltaMode === 0 ? 0.0015 : 0.04)), event.offsetX, event.offsetY);
    }, { passive: false });
    new ResizeObserver(() => {
      for (const canvas of [this.cloud, this.overlay, marks]) {
        canvas.width = Math.round(marks.clientWidth * devicePixelRatio);
        canvas.height = Math.round(marks.clientHeight * devicePixelRatio);
      }
      this.fit();
    }).observe(marks);
  }
}

/**
 * A rotation, turned further about the screen's upright axis and then its level one.
 * @param {number[]} turn
 * @param {number} across
 * @param {number} down
 */
function turned(turn, across, down) {
  const rows = [...turn];
  for (const [row, angle] of [[0, across], [3, down]]) {
    for (let i = 0; i < 3; i++) {
      const [flat, deep] = [rows[row + i], rows[6 + i]];
      rows[row + i] = flat * Math.cos(angle) + deep * Math.sin(angle);
      rows[6 + i] = deep * Math.cos(angle) - flat * Math.sin(angle);
    }
  }
  return rows;
}
