// Draws the nodes and edges: with WebGL if there is any, and otherwise on a plain canvas.

/**
 * @typedef {import("./data.js").Graph} Graph
 *
 * @typedef {object} Lens
 * @property {number[]} turn A rotation, row by row.
 * @property {number} zoom Pixels for the radius of the layout.
 * @property {number} x Where the middle of the layout is, in pixels.
 * @property {number} y
 *
 * @typedef {object} Painter
 * @property {(places: Int16Array, colours: Uint8Array) => void} load
 * @property {(lens: Lens, from: number, to: number) => void} paint Draws a share of the graph; from 0, afresh.
 */

/** The radius of a layout. */
const RADIUS = 8191;
/** How much larger the nearest node looks than one in the middle, about. */
const PERSPECTIVE = 0.22;

/**
 * Where a node is on the screen.
 * @param {Lens} lens
 * @param {Int16Array} places
 * @param {number} node
 * @returns {[number, number]}
 */
export function project({ turn, zoom, x, y }, places, node) {
  const a = places[4 * node] / RADIUS;
  const b = places[4 * node + 1] / RADIUS;
  const c = places[4 * node + 2] / RADIUS;
  const scale = zoom / (1 - PERSPECTIVE * (turn[6] * a + turn[7] * b + turn[8] * c));
  return [x + scale * (turn[0] * a + turn[1] * b + turn[2] * c), y + scale * (turn[3] * a + turn[4] * b + turn[5] * c)];
}

/**
 * @param {HTMLCanvasElement} canvas
 * @param {Graph} graph
 * @returns {Painter & {size: number}}
 */
export function makePainter(canvas, graph) {
  const dots = shuffled(Uint32Array.from(graph.flags, (_, node) => node), 1);
  const lines = shuffled(linesOf(graph), 2);
  /** @type {(lens: Lens) => {dot: number, line: number}} The width of a dot and the opacity of a line. */
  const weights = ({ zoom }) => ({
    dot: Math.min(Math.max((0.85 * zoom) / Math.sqrt(dots.length), 1.3), 13),
    line: Math.min(Math.max((0.3 * zoom * dots.length ** 0.5) / (lines.length + 1) + 0.06, 0.08), 0.7),
  });
  const gl = canvas.getContext("webgl2", { preserveDrawingBuffer: true, antialias: false, depth: false, alpha: false });
  const painter = gl ? glPainter(gl, dots, lines, weights) : plainPainter(canvas, dots, lines, weights);
  return { ...painter, size: dots.length + lines.length / 2 };
}

/**
 * The ends of each edge, and of a two-way one only once.
 * @param {Graph} graph
 */
function linesOf({ nodes, edges, firstEdge, targets }) {
  const lines = new Uint32Array(2 * edges);
  let count = 0;
  for (let node = 0; node < nodes; node++) {
    for (let edge = firstEdge[node]; edge < firstEdge[node + 1]; edge++) {
      const target = targets[edge];
      let isDrawn = false;
      for (let back = firstEdge[target]; target < node && back < firstEdge[target + 1] && !isDrawn; back++) {
        isDrawn = targets[back] === node;
      }
      if (isDrawn) continue;
      lines[count++] = node;
      lines[count++] = target;
    }
  }
  return lines.subarray(0, count);
}

/**
 * Deals items out so that any first part of them is spread over the whole graph.
 * @param {Uint32Array} items
 * @param {number} width How many numbers make an item.
 */
function shuffled(items, width) {
  const HANDS = 61;
  const dealt = new Uint32Array(items.length);
  let next = 0;
  for (let hand = 0; hand < HANDS; hand++) {
    for (let i = ((hand * 38) % HANDS) * width; i < items.length; i += HANDS * width) {
      for (let part = 0; part < width; part++) dealt[next++] = items[i + part];
    }
  }
  return dealt;
}

const VERTEX_SHADER = `#version 300 es
layout(location = 0) in vec3 place;
layout(location = 1) in vec4 colour;
uniform mat3 turn;
uniform vec4 view;
uniform float size, opacity;
out vec4 tint;
void main() {
  vec3 turned = (place / ${RADIUS}.0) * turn;
  float near = 1.0 / (1.0 - ${PERSPECTIVE} * turned.z);
  gl_Position = vec4(view.xy + turned.xy * near * view.zw, 0.0, 1.0);
  gl_PointSize = size * near * (colour.a > 0.9 ? 1.5 : 1.0);
  tint = vec4(colour.rgb * clamp(0.9 + 0.9 * turned.z, 0.4, 1.0), 0.8) * opacity;
}`;

const FRAGMENT_SHADER = `#version 300 es
precision mediump float;
uniform bool isDot;
in vec4 tint;
out vec4 pixel;
void main() {
  pixel = isDot ? tint * (1.0 - smoothstep(0.38, 0.56, length(gl_PointCoord - 0.5))) : tint;
}`;

/**
 * @param {WebGL2RenderingContext} gl
 * @param {Uint32Array} dots
 * @param {Uint32Array} lines
 * @param {(lens: Lens) => {dot: number, line: number}} weights
 * @returns {Painter}
 */
function glPainter(gl, dots, lines, weights) {
  const program = gl.createProgram();
  for (const [type, source] of new Map([[gl.VERTEX_SHADER, VERTEX_SHADER], [gl.FRAGMENT_SHADER, FRAGMENT_SHADER]])) {
    const shader = /** @type {WebGLShader} */ (gl.createShader(type));
    gl.shaderSource(shader, source);
    gl.compileShader(shader);
    gl.attachShader(program, shader);
  }
  gl.linkProgram(program);
  gl.useProgram(program);
  gl.clearColor(12 / 255, 16 / 255, 24 / 255, 1);
  gl.enable(gl.BLEND);
  gl.blendFunc(gl.ONE, gl.ONE_MINUS_SRC_ALPHA);
  const [placeBuffer, colourBuffer] = [gl.createBuffer(), gl.createBuffer()];
  const passes = [lines, dots].map((indices) => {
    const buffer = gl.createBuffer();
    gl.bindBuffer(gl.ELEMENT_ARRAY_BUFFER, buffer);
    gl.bufferData(gl.ELEMENT_ARRAY_BUFFER, indices, gl.STATIC_DRAW);
    return { buffer, isDot: indices === dots, length: indices.length };
  });
  /** @param {string} name */
  const uniform = (name) => gl.getUniformLocation(program, name);
  return {
    load(places, colours) {
      gl.bindBuffer(gl.ARRAY_BUFFER, placeBuffer);
      gl.bufferData(gl.ARRAY_BUFFER, Float32Array.from(places), gl.STATIC_DRAW);
      gl.vertexAttribPointer(0, 3, gl.FLOAT, false, 16, 0);
      gl.bindBuffer(gl.ARRAY_BUFFER, colourBuffer);
      gl.bufferData(gl.ARRAY_BUFFER, colours, gl.STATIC_DRAW);
      gl.vertexAttribPointer(1, 4, gl.UNSIGNED_BYTE, true, 0, 0);
      gl.enableVertexAttribArray(0);
      gl.enableVertexAttribArray(1);
    },
    paint(lens, from, to) {
      const { width, height } = gl.canvas;
      const [across, down] = [(2 * devicePixelRatio) / width, (-2 * devicePixelRatio) / height];
      const { dot, line } = weights(lens);
      gl.viewport(0, 0, width, height);
      if (from === 0) gl.clear(gl.COLOR_BUFFER_BIT);
      gl.uniformMatrix3fv(uniform("turn"), false, lens.turn);
      gl.uniform4f(uniform("view"), lens.x * across - 1, lens.y * down + 1, lens.zoom * across, lens.zoom * down);
      gl.uniform1f(uniform("size"), dot * devicePixelRatio);
      for (const { buffer, isDot, length } of passes) {
        const [first, last] = [from, to].map((share) => (share < 1 ? 2 * Math.floor((share * length) / 2) : length));
        gl.uniform1i(uniform("isDot"), Number(isDot));
        gl.uniform1f(uniform("opacity"), isDot ? Math.min(0.3 + dot / 8, 1) : line);
        gl.bindBuffer(gl.ELEMENT_ARRAY_BUFFER, buffer);
        gl.drawElements(isDot ? gl.POINTS : gl.LINES, last - first, gl.UNSIGNED_INT, 4 * first);
      }
    },
  };
}

/**
 * @param {HTMLCanvasElement} canvas
 * @param {Uint32Array} dots
 * @param {Uint32Array} lines
 * @param {(lens: Lens) => {dot: number, line: number}} weights
 * @returns {Painter}
 */
function plainPainter(canvas, dots, lines, weights) {
  const pen = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
  /** @type {{places: Int16Array, colours: Uint8Array}} */
  let loaded = { places: new Int16Array(), colours: new Uint8Array() };
  /** @param {number} node */
  const colour = (node) => `rgb(${loaded.colours.subarray(4 * node, 4 * node + 3).join()})`;
  return {
    load(places, colours) {
      loaded = { places, colours };
    },
    paint(lens, from, to) {
      const { dot, line } = weights(lens);
      pen.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, 0, 0);
      if (from === 0) pen.clearRect(0, 0, canvas.clientWidth, canvas.clientHeight);
      pen.globalAlpha = line;
      for (let i = Math.floor((from * lines.length) / 2); i < Math.floor((to * lines.length) / 2); i++) {
        pen.strokeStyle = colour(lines[2 * i]);
        pen.beginPath();
        pen.moveTo(...project(lens, loaded.places, lines[2 * i]));
        pen.lineTo(...project(lens, loaded.places, lines[2 * i + 1]));
        pen.stroke();
      }
      pen.globalAlpha = 0.85;
      for (const node of dots.subarray(Math.floor(from * dots.length), Math.floor(to * dots.length))) {
        const [x, y] = project(lens, loaded.places, node);
        pen.fillStyle = colour(node);
        pen.fillRect(x - 0.4 * dot, y - 0.4 * dot, 0.8 * dot, 0.8 * dot);
      }
    },
  };
}
