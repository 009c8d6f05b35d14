// How many states lie at each distance.

import { byId, counted, ramp, say } from "./dom.js";

const MOST_BARS = 170;

/**
 * Draws the bars, each of which leads to one of its states. Gives a function that marks a node's bar.
 * @param {Float64Array} distances
 * @param {(node: number) => void} pick
 */
export function drawHistogram(distances, pick) {
  const furthest = distances.reduce((a, b) => Math.max(a, b), 0);
  const span = Math.ceil((furthest + 1) / MOST_BARS);
  /** @param {number} node */
  const barOf = (node) => Math.floor(distances[node] / span);
  const counts = new Uint32Array(Math.floor(furthest / span) + 1);
  const samples = new Uint32Array(counts.length);
  for (let node = 0; node < distances.length; node++) {
    if (distances[node] >= 0 && counts[barOf(node)]++ === 0) samples[barOf(node)] = node;
  }
  const tallest = Math.max(...counts, 1);
  const bars = Array.from(counts, (count, i) => {
    const [bar, fill] = [document.createElement("div"), document.createElement("span")];
    fill.style.height = `${(100 * count) / tallest}%`;
    fill.style.background = count > 0 ? `rgb(${ramp((i * span) / (furthest || 1)).join()})` : "none";
    bar.title = `${counted(count, "state")} at ${i * span}${span > 1 ? ` to ${(i + 1) * span - 1}` : ""}`;
    bar.append(fill);
    if (count > 0) bar.addEventListener("click", () => pick(samples[i]));
    return bar;
  });
  byId("histogram", HTMLElement).replaceChildren(...bars);
  say("furthest", String(furthest));
  return (/** @type {number} */ node) => bars.forEach((bar, i) => bar.classList.toggle("here", i === barOf(node)));
}
