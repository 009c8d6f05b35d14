// What the page asks of `web/core`, and what it gets back.

/**
 * @typedef {object} Files A puzzle.
 * @property {string} name
 * @property {string} text
 * @property {Record<string, string>} uses The files that it may use, by name.
 *
 * @typedef {{from: number, to: number}} Range
 *
 * @typedef {object} Outline
 * @property {string | null} title
 * @property {boolean} isPuzzleScript
 * @property {(Range & {severity: "error" | "warning", message: string})[]} markers
 * @property {string[]} classes
 * @property {number[]} tokens The start, the end and the class of each.
 * @property {{name: string, anchor: number | null, range: [number, number] | null}[]} levels
 *
 * @typedef {object} Canvas
 * @property {{symbol: string, name: string, svg: string}[]} brushes
 * @property {{column: number, row: number, x: number, y: number, width: number, height: number, symbol: string, isCell: boolean}[]} spots
 * @property {string} wall
 * @property {string} floor
 * @property {string | null} picture The board as it is played, unless the level has errors.
 *
 * @typedef {{x: number, y: number, symbol: string} | {column: boolean, grow: boolean}} Stroke
 *
 * @typedef {{level: number, metric: string, seed: number, moves: string[]}} Game
 *
 * @typedef {import("#board/types.js").Setting & {about: string | null, metric: string, metrics: string[]}} Setting
 *
 * @typedef {object} Standing
 * @property {number[]} actors
 * @property {(import("#board/types.js").Gesture & {text: string, after: number[] | null})[]} moves
 * @property {number} made How many of the game's moves could be made.
 * @property {string | null} refusal Why the next could not.
 * @property {number} cost
 * @property {number | null} score
 * @property {boolean} isSolved
 * @property {boolean} isLost
 * @property {string[]} rows
 *
 * @typedef {Standing & import("#board/types.js").Tables} View
 *
 * @typedef {{seconds: number | null, bytes: number}} Limits
 * @typedef {{level: number, metric: string, limits: Limits, any?: boolean}} Task
 * @typedef {{states?: number, bound?: number, summary?: string, levels?: Generated[]}} Progress
 *
 * @typedef {object} Report The JSON of `puzl solve`.
 * @property {"solved" | "unsolvable" | "limit" | "error"} status
 * @property {string} [metric]
 * @property {number} [cost]
 * @property {boolean} [optimal]
 * @property {number} [lower_bound]
 * @property {number} [chance]
 * @property {number} [score]
 * @property {string} [limit]
 * @property {string} [proof]
 * @property {string[]} [moves]
 * @property {string} [method]
 * @property {number} [expanded]
 * @property {string[]} [warnings]
 *
 * @typedef {object} Figures The JSON of `puzl explore`, unless there is a limit.
 * @property {string} [limit]
 * @property {number} states
 * @property {[number, number][]} depths
 * @property {number} goal_states
 * @property {number} dead_ends
 * @property {string} [optimal_solutions]
 * @property {{cost: number, picture?: string}} [hardest]
 * @property {number} [bottleneck_count]
 * @property {string[]} [unused_moves]
 * @property {string[]} [unused_pieces]
 * @property {{line: number}[]} [unused_rules]
 * @property {string | null} reach
 *
 * @typedef {{count: number, pack: boolean, walls: boolean, unique: boolean, seed: number}} Wish
 * @typedef {{metric: string, cost: number, text: string, picture: string}} Generated
 *
 * @typedef {object} Calls Each request, with its arguments and its answer.
 * @property {[{}, {name: string, title: string, text: string}[]]} examples
 * @property {[{name: string}, string]} thumbnail
 * @property {[{name: string, bytes: Uint8Array}, {text: string, isImported: boolean, notes: string[]}]} import
 * @property {[{}, Outline]} analyse
 * @property {[{at: number}, (Range & {text: string}) | null]} hover
 * @property {[{at: number}, {label: string, kind: number, detail?: string}[]]} complete
 * @property {[{}, string]} format
 * @property {[{level: number}, Canvas]} canvas
 * @property {[{level: number, stroke: Stroke}, string]} paint
 * @property {[Game, Setting]} setting
 * @property {[Game, View]} view
 * @property {[{game: Game, grasp: import("#board/types.js").Grasp}, string[]]} reasons
 * @property {[{game: Game, wantsHint: boolean, isHasty: boolean, limits: Limits}, {best?: string, words?: string, isDeadEnd?: boolean}]} advise
 * @property {[Task, Report]} solve
 * @property {[Task, Figures]} explore
 * @property {[Task, string]} graph
 * @property {[{task: Task, wish: Wish}, {levels: Generated[], summary: string, notes: string[]}]} generate
 *
 * @typedef {{progress: Progress} | {answer: unknown, bytes: number} | {error: string, isFatal: boolean, isMemory: boolean}} Reply
 */

export {};
