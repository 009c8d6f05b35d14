// Runs the core, built for wasm32 with no default features, under Node. $WASM is the module.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";

let pollsLeft = Infinity;
const host = { should_stop: () => pollsLeft-- <= 0 };
const { instance } = await WebAssembly.instantiate(readFileSync(process.env.WASM ?? ""), { host });
const core = /** @type {{ memory: WebAssembly.Memory, buffer(length: number): number, solve(): number }} */ (
  /** @type {unknown} */ (instance.exports)
);

/**
 * @param {string} text A puzzle.
 * @param {number} polls How often the search may ask whether to stop, before it is told to.
 */
function solve(text, polls = Infinity) {
  /** @param {number} length */
  const bytes = (length) => {
    const start = core.buffer(length);
    return new Uint8Array(core.memory.buffer, start, length);
  };
  const input = new TextEncoder().encode(text);
  bytes(input.length).set(input);
  pollsLeft = polls;
  return JSON.parse(new TextDecoder().decode(bytes(core.solve())));
}

/** @param {string} name */
const example = (name) => readFileSync(new URL(`../../examples/${name}.puz`, import.meta.url), "utf8");

test("Klotski is solved on ground rules", () => {
  const { report, has_ground_rules } = solve(example("klotski"));
  assert.deepEqual([report.status, report.cost, report.optimal, has_ground_rules], ["solved", 81, true, true]);
});

test("a puzzle with no ground rules is solved on general code", () => {
  const { report, has_ground_rules } = solve(`var n: 0..1000000 = 1
    move double() { require n <= 500000; n *= 2 }
    move more() { require n < 1000000; n += 1 }
    goal n == 999999`);
  // One doubling for each binary digit after the first, and one more for each 1 among them.
  assert.deepEqual([report.status, report.cost, has_ground_rules], ["solved", 19 + 11, false]);
});

test("bounds and chance need no clock and no threads", () => {
  assert.equal(solve(example("tiles")).report.cost, 31);
  const { report } = solve('use "2048"\nmap 2 by 2\ngoal any c in Cell: tile[c] >= 32');
  assert.ok(Math.abs(report.chance - 0.082887) < 1e-6, JSON.stringify(report));
});

test("the poll callback stops a search, which keeps its bound", () => {
  const { report } = solve('use "hanoi"\ndisks = 40', 100);
  assert.deepEqual([report.status, report.limit], ["limit", "interrupted"]);
  assert.ok(report.lower_bound > 0);
});

test("an error comes back as data", () => {
  assert.equal(solve("var n: 0..9\ngoal m == 1").problems[0].line, 2);
});
