// One search at one of its steps: which states it has expanded, which are its frontier, and the picture of that.

/**
 * @typedef {import("./data.js").Graph} Graph
 * @typedef {import("./data.js").Search} Search
 */

const [UNSEEN, FRONTIER, EXPANDED] = [0, 1, 2];
const INKS = ["", "#ffd166", "#4896ff"];
/** The same as pixels, whose red comes first. */
const PIXELS = new Uint32Array(Uint8Array.of(0, 0, 0, 0, 255, 209, 102, 255, 72, 150, 255, 255).buffer);

/** Up to this many nodes are drawn as discs with their tree. More need room for it. */
const MOST_DISCS = 1500;

export class Progress {
  /**
   * @param {Graph} graph
   * @param {Search} search
   */
  constructor(graph, search) {
    this.graph = graph;
    this.search = search;
    this.kinds = new Uint8Array(graph.nodes);
    /** For each node that has been seen, its latest arrival. */
    this.latest = new Uint32Array(graph.nodes);
    this.step = 0;
    this.frontier = 0;
    /** @type {ImageData | undefined} */
    this.image = undefined;
  }

  get isOver() {
    return this.step === this.search.expanded;
  }

  /** The node that is to be expanded next, or the last one, or the goal. */
  get current() {
    const { order, path } = this.search;
    return order[this.step] ?? path.at(-1) ?? order.at(-1) ?? this.graph.start;
  }

  /** @param {number} step How many states have been expanded. */
  seek(step) {
    const { order, reached, steps, expanded } = this.search;
    const { kinds, latest } = this;
    this.step = Math.min(step, expanded);
    this.frontier = -this.step;
    kinds.fill(UNSEEN);
    for (let i = 0; i < reached.length && steps[i] <= this.step; i++) {
      if (kinds[reached[i]] === UNSEEN) this.frontier++;
      kinds[reached[i]] = FRONTIER;
      latest[reached[i]] = i;
    }
    for (let i = 0; i < this.step; i++) kinds[order[i]] = EXPANDED;
  }

  /**
   * @param {CanvasRenderingContext2D} pen
   * @param {Float32Array} spots Where each node is on the canvas.
   * @param {number} zoom
   */
  draw(pen, spots, zoom) {
    const { nodes } = this.graph;
    const width = Math.min(Math.max(zoom / Math.sqrt(nodes), 1.5), 22);
    if (nodes > MOST_DISCS && width < 7) return this.drawPixels(pen, spots, Math.round(width * devicePixelRatio * 0.8));
    pen.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, 0, 0);
    pen.clearRect(0, 0, pen.canvas.clientWidth, pen.canvas.clientHeight);
    const isShown = (/** @type {number} */ node) =>
      Math.abs(2 * spots[2 * node] / pen.canvas.clientWidth - 1) < 1.5 && Math.abs(2 * spots[2 * node + 1] / pen.canvas.clientHeight - 1) < 1.5;
    const seen = [...this.kinds.keys()].filter((node) => this.kinds[node] !== UNSEEN && isShown(node));
    pen.beginPath();
    for (const node of seen) {
      const parent = this.search.parents[this.latest[node]];
      pen.moveTo(spots[2 * parent], spots[2 * parent + 1]);
      pen.lineTo(spots[2 * node], spots[2 * node + 1]);
    }
    Object.assign(pen, { strokeStyle: INKS[EXPANDED], lineWidth: Math.min(width / 6, 2.5) }).stroke();
    for (const kind of [FRONTIER, EXPANDED]) {
      pen.beginPath();
      for (const node of seen.filter((node) => this.kinds[node] === kind)) {
        pen.moveTo(spots[2 * node] + width / 2, spots[2 * node + 1]);
        pen.arc(spots[2 * node], spots[2 * node + 1], width / 2, 0, 2 * Math.PI);
      }
      // The frontier is hollow, so that colour is not the only cue.
      Object.assign(pen, { fillStyle: kind === FRONTIER ? "#0c1018" : INKS[kind] }).fill();
      Object.assign(pen, { strokeStyle: INKS[kind], lineWidth: Math.min(width / 5, 2.5) }).stroke();
    }
  }

  /**
   * Numbers the expanded nodes, and writes under each node what the search goes by, if there is room.
   * @param {import("./details.js").Lettering} lettering
   * @param {Float32Array} spots
   * @param {number} zoom
   */
  drawNumbers(lettering, spots, zoom) {
    const { graph, search } = this;
    if (graph.nodes > MOST_DISCS || zoom / Math.sqrt(graph.nodes) < 18) return;
    search.order.subarray(0, this.step).forEach((node, i) => lettering.write(String(i + 1), spots[2 * node], spots[2 * node + 1]));
    this.kinds.forEach((kind, node) => {
      const [g, h] = [search.costs[this.latest[node]], graph.h[node] < 0 ? Infinity : graph.h[node]];
      const words = { astar: `f=${g + h}`, greedy: `h=${h}` }[search.algo] ?? `g=${g}`;
      if (kind === FRONTIER) lettering.write(words.replace("Infinity", "∞"), spots[2 * node], spots[2 * node + 1] + 22, INKS[kind]);
    });
  }

  /**
   * Sets the pixels one by one, which is many times faster than any call to the canvas for each node.
   * @param {CanvasRenderingContext2D} pen
   * @param {Float32Array} spots
   * @param {number} side
   */
  drawPixels(pen, spots, side) {
    const { width, height } = pen.canvas;
    if (width * height === 0) return;
    if (this.image?.width !== width || this.image.height !== height) this.image = new ImageData(width, height);
    const [pixels, ratio, { kinds }] = [new Uint32Array(this.image.data.buffer).fill(0), devicePixelRatio, this];
    for (const kind of [EXPANDED, FRONTIER]) {
      for (let node = 0; node < kinds.length; node++) {
        if (kinds[node] !== kind) continue;
        const x = Math.round(spots[2 * node] * ratio - side / 2);
        const y = Math.round(spots[2 * node + 1] * ratio - side / 2);
        if (x < 0 || y < 0 || x + side > width || y + side > height) continue;
        for (let row = y; row < y + side; row++) {
          for (let at = row * width + x; at < row * width + x + side; at++) pixels[at] = PIXELS[kind];
        }
      }
    }
    pen.putImageData(this.image, 0, 0);
  }
}
