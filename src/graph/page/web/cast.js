// Follows the things on the board from state to state.
//
// A state does not tell interchangeable pieces apart, so which one went where is worked out here.

/**
 * @typedef {import("./data.js").Graph} Graph
 *
 * @typedef {object} Actor
 * @property {number} id Kept from move to move.
 * @property {number} look The look that it has had all along.
 * @property {number} role The look that this state's data gives to whatever stands here.
 * @property {number} x
 * @property {number} y
 */

let actorsMade = 0;

/**
 * The actors of a node, each taking over from the likeliest of those before.
 * @param {Graph} graph
 * @param {number} node
 * @param {Actor[]} before
 * @param {number[]} [from] Where the piece that the move names stood. It may leap over a nearer one of its kind.
 * @returns {Actor[]}
 */
export function recast(graph, node, before, from = []) {
  const { looks } = graph;
  const actors = graph.spritesOf(node).map(([look, x, y]) => ({ id: -1, look, role: look, x, y }));
  /** @type {(actor: Actor) => string} */
  const breed = ({ look }) => (looks[look].breed === null ? `look ${look}` : `breed ${looks[look].breed}`);
  /** @type {((actor: Actor) => string | null)[]} */
  const likenesses = [
    (actor) => `${breed(actor)} at ${actor.x} ${actor.y}`,
    (actor) => (looks[actor.look].travels ? breed(actor) : null),
    ({ look }) => (looks[look].kind === null ? null : `kind ${looks[look].kind}`),
  ];
  const left = new Set(before);
  for (const likeness of likenesses) {
    const [was, now] = [groups([...left], likeness), groups(actors.filter(({ id }) => id < 0), likeness)];
    for (const [key, heirs] of now) {
      const kin = was.get(key) ?? [];
      // Where like tiles come and go, there is no telling which went where.
      if (kin.length !== heirs.length && looks[heirs[0].look].kind === null) continue;
      for (const heir of heirs.slice(0, kin.length)) {
        /** @type {(actor: Actor) => number} */
        const remoteness = ({ x, y }) =>
          heirs.length === 1 && x === from[0] && y === from[1] ? -1 : Math.hypot(x - heir.x, y - heir.y);
        kin.sort((a, b) => remoteness(b) - remoteness(a));
        const nearest = /** @type {Actor} */ (kin.pop());
        left.delete(nearest);
        heir.id = nearest.id;
        if (breed(nearest) === breed(heir)) heir.look = nearest.look;
      }
    }
  }
  for (const actor of actors) if (actor.id < 0) actor.id = actorsMade++;
  return actors;
}

/**
 * @param {Actor[]} actors
 * @param {(actor: Actor) => string | null} keyOf
 */
function groups(actors, keyOf) {
  /** @type {Map<string, Actor[]>} */
  const byKey = new Map();
  for (const actor of actors) {
    const key = keyOf(actor);
    if (key !== null) byKey.set(key, [...(byKey.get(key) ?? []), actor]);
  }
  return byKey;
}
