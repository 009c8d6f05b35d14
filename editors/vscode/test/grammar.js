// Runs the TextMate grammar through the tokenizer that VS Code uses.

const assert = require("node:assert/strict");
const fs = require("node:fs");
const path = require("node:path");
const test = require("node:test");
const oniguruma = require("vscode-oniguruma");
const textmate = require("vscode-textmate");

const root = path.join(__dirname, "..");

/** @returns {Promise<textmate.IGrammar>} */
async function load() {
  await oniguruma.loadWASM(fs.readFileSync(require.resolve("vscode-oniguruma/release/onig.wasm")));
  const file = path.join(root, "syntaxes", "puz.tmLanguage.json");
  const registry = new textmate.Registry({
    onigLib: Promise.resolve(oniguruma),
    loadGrammar: async () => textmate.parseRawGrammar(fs.readFileSync(file, "utf8"), file),
  });
  const grammar = await registry.loadGrammar("source.puz");
  assert.ok(grammar);
  return grammar;
}

const loaded = load();

/**
 * The innermost scope of the last place where `part` stands in `text`.
 * @param {string} text
 * @param {string} part
 * @returns {Promise<string | undefined>}
 */
async function scopeOf(text, part) {
  const grammar = await loaded;
  let state = textmate.INITIAL;
  let scope;
  for (const line of text.split("\n")) {
    const { tokens, ruleStack } = grammar.tokenizeLine(line, state);
    const column = line.lastIndexOf(part);
    scope = tokens.find((token) => token.startIndex <= column && column < token.endIndex)?.scopes.at(-1) ?? scope;
    state = ruleStack;
  }
  return scope;
}

test("words are coloured by their position", async () => {
  for (const [text, part, scope] of [
    ["goal count b in Box: true", "goal", "keyword.other.declaration"],
    ["goal count b in Box: true", "count", "keyword.control"],
    ["move m() { count += 1 }", "count", "source"],
    ["move m() { score = 1 }", "score", "source"],
    ["move m() { score 2 }", "score", "keyword.other.declaration"],
    ["move slide(b: Block) { }", "slide", "entity.name.function"],
    ["move leap(by: Leap) { c = c + by }", "by", "source"],
    ["map 4 by 4", "by", "keyword.other"],
    ['about "Push."', "about", "keyword.other.declaration"],
    ["move m() { about = 1 }", "about", "source"],
    ["move m() { if hit { lose } }", "lose", "keyword.other.declaration"],
    ["move m(d: Dir) { super(d) }", "super", "keyword.control"],
    ["move m(d: Dir) { match d { _ => {} } }", "match", "keyword.control"],
    ['move m(d: Dir) { rewrite along d: "@." -> ".@" }', "along", "keyword.other"],
    ["var two: set of Cell max 2", "max", "keyword.other"],
    ['map floors """', "floors", "keyword.other.declaration"],
    ['show { draw words """', "draw", "keyword.other"],
    ["  'a' = c for c in pile upward", "upward", "keyword.other"],
    ["piece Car shaped", "shaped", "storage.modifier"],
    ["legend { '\"' = Box }", "Box", "entity.name.type"],
    ['map """\n  // if\n"""', "if", "string.quoted.triple"],
    ['puzzle "a\\"b" // if', "if", "comment.line.double-slash"],
  ]) {
    assert.equal(await scopeOf(text, part), `${scope}.puz`, `${part} in ${text}`);
  }
});

test("no example leaves a string or a picture open", async () => {
  const examples = path.join(root, "..", "..", "examples");
  const names = fs.readdirSync(examples).filter((name) => name.endsWith(".puz"));
  assert.ok(names.length > 0);
  for (const name of names) {
    const text = fs.readFileSync(path.join(examples, name), "utf8");
    assert.equal(await scopeOf(`${text}\nrequire`, "require"), "keyword.control.puz", name);
  }
});
