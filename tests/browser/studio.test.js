// Drives the studio as a person would. `board.test.js` has the board's own tests.

import assert from "node:assert/strict";
import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { after, describe, test } from "node:test";
import { deflateSync, gzipSync } from "node:zlib";
import { STUDIO, launch, link, openStudio, puzl, settled, shows, visit } from "./browser.js";

const folder = mkdtempSync(join(tmpdir(), "puzl-studio-"));
const browser = await launch();
after(async () => {
  await browser.close();
  rmSync(folder, { recursive: true });
});

/** A test in a browser with no stored work, which checks that the page has done nothing that it should not. */
function studio(title, hash, body, options = {}) {
  test(title, async (t) => {
    const context = await browser.newContext({ viewport: { width: 1280, height: 800 }, reducedMotion: "reduce", ...options });
    t.after(() => context.close());
    const { page, faults } = await openStudio(context, hash, {}, "#levels button");
    await body(page, context);
    assert.deepEqual(faults, []);
  });
}

/** The text of a short puzzle, which is all on the screen. */
function source(page) {
  return page.locator(".cm-line").evaluateAll((lines) => lines.map((line) => {
    const copy = line.cloneNode(true);
    for (const inlay of copy.querySelectorAll(".inlay")) inlay.remove();
    return copy.textContent;
  }).join("\n"));
}

async function append(page, text) {
  await page.locator(".cm-content").focus();
  await page.keyboard.press("Control+End");
  await page.keyboard.insertText(text);
}

/** Drops files, or pastes a text. Each file is its name and its bytes. */
function give(page, selector, files, text) {
  return page.locator(selector).evaluate((target, [files, text]) => {
    const data = new DataTransfer();
    for (const [name, bytes] of files) data.items.add(new File([new Uint8Array(bytes)], name));
    if (text) data.setData("text/plain", text);
    const common = { bubbles: true, cancelable: true };
    const event = text ? new ClipboardEvent("paste", common) : new DragEvent("drop", common);
    target.dispatchEvent(Object.defineProperty(event, text ? "clipboardData" : "dataTransfer", { value: data }));
  }, [files.map(([name, contents]) => [name, [...Buffer.from(contents)]]), text]);
}

async function press(page, ...keys) {
  for (const key of keys) await page.keyboard.press(key);
  await settled(page);
}

async function saved(page, button) {
  const [download] = await Promise.all([page.waitForEvent("download"), page.click(button)]);
  await download.saveAs(join(folder, download.suggestedFilename()));
  return join(folder, download.suggestedFilename());
}

const COUNTER = "// How far we are.\nvar fuel: 0..9\nmove add(by: 1..2) { require fuel + by <= 9; fuel += by }\ngoal fuel == 5\n";
const PACK = 'puzzle "Two rooms"\nuse "sokoban"\nabout "Tidy up."\n' +
  'level "Hall" {\n  map """\n    ######\n    #@$ .#\n    #    #\n    ######\n  """\n}\nlevel "Nook" { map """#.$@#"""; expect moves = 1 }\n';

test("the site is one file of at most 2.5 MB compressed, which names no folder of the machine that built it", () => {
  assert(gzipSync(readFileSync(STUDIO)).length <= 2.5e6);
  assert.doesNotMatch(readFileSync(new URL("../../web/pkg/core_bg.wasm", import.meta.url), "latin1"), /\.cargo\/|\.rustup\//);
});

describe("write", () => {
  studio("errors, colours, hover, completion and formatting", link(COUNTER), async (page) => {
    await shows(page, ".inlay", "moves = 3");
    assert.deepEqual(await page.locator(".cm-content .keyword").allTextContents(), ["var", "move", "require", "goal"]);
    await page.locator(".cm-line").nth(3).hover({ position: { x: 55, y: 8 } });
    await shows(page, ".hover", "// How far we are.\nvar fuel: 0..9");
    await append(page, "lose feul>8");
    await shows(page, "#problems", /line 5.*did you mean `fuel`/s);
    assert.equal(await page.locator(".cm-lintRange-error").textContent(), "feul");
    await shows(page, "#levels", "error");
    await press(page, ...Array(6).fill("Backspace"));
    await page.keyboard.type("fu");
    await shows(page, ".cm-tooltip-autocomplete", "fuel");
    // CodeMirror takes no choice in the first moments of a list.
    await page.waitForTimeout(100);
    await page.keyboard.press("Enter");
    await page.keyboard.type("==4");
    await page.click("#format");
    await shows(page, ".cm-line", "lose fuel == 4");
    await shows(page, "#levels", "moves = 3");
    assert.equal(await page.locator("#problems button").count(), 0);
  });

  studio("work survives a reload, an example, a link and another tab", "", async (page, context) => {
    await shows(page, "#par", "22");
    await append(page, "// mine");
    const isMine = async (tab, text) => {
      await shows(tab, "#saved", "Saved");
      await tab.locator(".cm-content").press("Control+End");
      await shows(tab, ".cm-line", text);
    };
    await page.waitForURL(/#own=/);
    await page.reload();
    await isMine(page, "// mine");
    await page.click("#open");
    await page.locator('#examples [href="#example=sokoban"] img').waitFor();
    await page.click('#examples [href="#example=sokoban"]');
    await shows(page, "#saved", "Edit it");
    await append(page, "// second");
    await page.goto(page.url().split("#")[0] + link(COUNTER));
    await shows(page, "#par", "3");
    await page.click("#open");
    assert.deepEqual(await page.locator("#own a").allTextContents(), ["Sokoban", "Sokoban"]);
    await page.locator("#own a").last().click();
    await isMine(page, "// mine");

    const other = await openStudio(context, new URL(page.url()).hash);
    await append(other.page, " too");
    await page.bringToFront();
    await isMine(page, "// mine too");
    await isMine((await openStudio(context)).page, "// mine too");
  });

  studio("a browser that will not store says so, and the work lasts as long as the page", link(COUNTER), async (page) => {
    await page.evaluate(() => (Storage.prototype.setItem = () => { throw new DOMException("full", "QuotaExceededError"); }));
    await append(page, "// mine");
    await shows(page, "#notice", "will not store your work");
    await page.evaluate(() => (location.hash = "#example=jugs"));
    await shows(page, "#par", "7");
    await page.goBack();
    await shows(page, ".cm-line", "// mine");
  });

  studio("files of any format and encoding are opened by drop or by paste", "", async (page) => {
    await give(page, ".cm-content", [["two.sok", Buffer.from("\ufeff#####\r\n#@$.#\r\n#####\r\n\r\n######\r\n#@$ .#\r\n######\r\n", "utf16le")]]);
    await shows(page, "#levels", /moves = 1.*moves = 2/);
    await give(page, "body", [], "GBBoLoGHIoLMGHIAAMCCCKoMooJKDDEEJFFo");
    await shows(page, "#par", "51");
    await page.locator(".cm-content").press("Control+a");
    await give(page, ".cm-content", [], "1 2 3\n4 5 6\n0 7 8");
    await shows(page, "#levels", "moves = 2");
    await give(page, "body", [["photo.png", Buffer.from("89504e470d0a1a0a0000000d49484452", "hex")]]);
    await shows(page, "#notice", /^photo\.png: /);

    await give(page, "body", [["level.puz", 'use "./rules.puz"\nfuel = 3\n']]);
    await shows(page, "#problems", "drop that file on the page");
    await give(page, "body", [["rules.puz", COUNTER]]);
    await shows(page, "#levels", "moves = 1");
    await page.click("#open");
    assert.equal(await page.locator("#own a").count(), 4);
  });

  studio("painting changes the map's text, and its par", link(PACK), async (page) => {
    await shows(page, "#par", "2");
    await page.click("#modes [value=paint]");
    const place = (x, y) => page.locator(`#canvas [data-at="${x} ${y}"]`);
    await page.getByRole("button", { name: "Player (@)" }).click();
    await place(4, 2).click();
    await shows(page, "#levels", "moves = 6");
    await page.click("#taller");
    await place(1, 4).waitFor();
    await page.getByRole("button", { name: "wall" }).click();
    await place(1, 3).dragTo(place(3, 3));
    await page.locator("#canvas").press("ArrowUp");
    await page.keyboard.press(".");
    await shows(page, ".cm-line", "#  .@#");
    assert.equal(await source(page), PACK.replace("#@$ .#\n    #    #", "# $ .#\n    #  .@#\n    #### #"));
    await page.click("#modes [value=play]");
    await shows(page, "#rows", "#  .@#");
  });
});

describe("play", () => {
  studio("refusals, dead ends, hints and the next level", link(PACK), async (page) => {
    await shows(page, "#par", "2");
    await press(page, "ArrowUp");
    await shows(page, "#status", "Not walk(up): step(Player, d)");
    await press(page, "ArrowDown", "ArrowRight", "ArrowRight", "ArrowUp", "ArrowLeft");
    await shows(page, "#status", "A dead end");
    await press(page, "u", "h");
    await shows(page, "#status", "Hint: walk(down), moves to the goal: 6");
    await page.reload();
    await shows(page, "#cost", "4");
    await page.locator(".cm-line").first().click();
    await page.keyboard.insertText(" // The moves outlast an edit.");
    await shows(page, "#par", "2");
    assert.equal(await page.textContent("#cost"), "4");
    await page.click("#restart");
    for (const cost of ["1", "2"]) {
      await page.click("#hint");
      await page.click("#targets .hinted");
      await shows(page, "#cost", cost);
    }
    await shows(page, "#ending", /Solved!.*That is par/);
    await page.click("#ending button");
    await shows(page, "#level-name", "2/2 Nook");
    await shows(page, "#rows", "#.$@#");
  });

  studio("2048 has a score, hints and an end", "#example=2048", async (page) => {
    await shows(page, "#score", "0");
    await press(page, "h");
    await shows(page, "#status", /Hint: swipe\(\w+\), score to come/);
    await press(page, "h");
    assert.equal(await page.textContent("#cost"), "1");
    while (!(await page.textContent("#ending")).includes("Game over")) await press(page, "ArrowLeft", "ArrowUp", "ArrowRight", "ArrowDown");
    const { record } = await page.evaluate(() => JSON.parse(sessionStorage.getItem("puzl.game")));
    const replay = JSON.parse(puzl("apply", "2048", "--level", "1", "--seed", String(record.seed), "--json", ...record.moves));
    assert.deepEqual([await page.textContent("#score"), await page.textContent("#rows")], [replay.score.toLocaleString("en"), replay.board.join("\n")]);
    assert.equal(await page.locator("#actors > g").count(), 16);
    await page.getByText("New game").click();
    await shows(page, "#cost", /^0$/);
  });

  studio("a phone has a pane for each part, and takes taps and swipes", "#example=tiles", async (page, context) => {
    await shows(page, "#par", "31");
    const [board, actions] = [await page.locator("#board").boundingBox(), await page.locator("#actions").boundingBox()];
    assert(board.height > 240 && actions.y + actions.height <= 700);
    const gap = await page.locator("#actors > g", { hasText: "5" }).boundingBox().then(({ x, y, width }) => [x + width / 2, y + 1.6 * width]);
    await page.locator("#actors > g", { hasText: "5" }).tap();
    await page.touchscreen.tap(...gap);
    await shows(page, "#cost", "1");
    const touch = await context.newCDPSession(page);
    for (const [type, up] of [["touchStart", 0], ["touchMove", 30], ["touchMove", 70], ["touchEnd"]]) {
      await touch.send("Input.dispatchTouchEvent", { type, touchPoints: up === undefined ? [] : [{ x: gap[0], y: gap[1] - up }] });
    }
    await shows(page, "#cost", "2");
    for (const [pane, part] of [["write", ".cm-content"], ["solve", "#levels"], ["play", "#board"]]) {
      await page.tap(`#panes [value=${pane}]`);
      assert.deepEqual([await page.isVisible(part), await page.evaluate(() => document.documentElement.scrollWidth)], [true, 360]);
    }
  }, { viewport: { width: 360, height: 700 }, hasTouch: true, isMobile: true, colorScheme: "dark" });

  studio("the keyboard alone reaches every part", "#example=hanoi", async (page) => {
    await shows(page, "#par", "255");
    const reached = [];
    while (reached.at(-1) !== "generate") {
      await page.keyboard.press("Tab");
      assert(reached.push(await page.evaluate(() => document.activeElement.id || document.activeElement.className)) < 60);
      if (reached.at(-1) === "board") await press(page, "Space", "ArrowRight", "ArrowRight", "Space", "ArrowRight");
    }
    assert.match(reached.join(" "), /open share .*cm-content.* board undo restart hint solve .*show-graph/);
    assert.equal(await page.textContent("#rows"), "on = [3, 2, 1, 1, 1, 1, 1, 1]");
  });
});

describe("solve", () => {
  studio("pars follow the text and the metric, and the solution plays", link(PACK), async (page) => {
    await shows(page, "#levels", /Hall.*moves = 2.*Nook.*moves = 1/);
    await page.selectOption("#metrics", "pushes");
    await shows(page, "#levels", /Hall.*pushes = 2.*Nook.*pushes = 1/);
    await append(page, 'level "Stuck" { map """#$@.#""" }');
    await shows(page, ".inlay", "unsolvable");
    await shows(page, "#level-name", "3/3 Stuck");
    await page.click("#levels button");
    await page.click("#solve");
    await shows(page, "#ending", "pushes: 2");
  });

  studio("a long search shows its progress, and stops with its bound", link('use "hanoi"\ndisks = 20\npegs = 4'), async (page) => {
    await shows(page, "#progress", /Solving: [\d,]+ states/);
    await press(page, "Space", "ArrowRight");
    await shows(page, "#cost", "1");
    await shows(page, "#levels", /moves ≥ \d+/);
    await page.click("#stop");
    await shows(page, "#method", "The search was stopped.");
    assert.deepEqual([await page.isVisible("#searching"), await page.isVisible("#par"), await page.isVisible("#search")], [false, false, true]);
    assert.match(await page.textContent("#levels"), /moves ≥ \d+/);
  });

  studio("a search that needs too much memory says so", link('use "2048"\nmap 4 by 4'), async (page) => {
    // On a small device, a busy machine still fills the memory before its time is up.
    await page.addInitScript(() => Object.defineProperty(navigator, "deviceMemory", { value: 0.25 }));
    await page.reload();
    await shows(page, "#method", "Out of memory: the search needs more than the 32 MB");
  });

  studio("figures, the graph and new levels", "#example=sokoban", async (page) => {
    await shows(page, "#figures", /States15,298Goal states16Dead ends13,026 \(85\.1%\).*32 from a goal/);
    await page.click("#show-graph");
    const graph = page.frameLocator("#graph iframe");
    await shows(graph, "#figures", /^15,298 states/);
    await graph.locator("#cloud[data-painted]").waitFor();
    await graph.locator("#moves button").first().click();
    await shows(graph, "#cost", "1");
    await page.click("#graph [aria-label=Close]");

    await page.selectOption("[name=seconds]", "3");
    await page.click("#generate");
    const par = await page.locator("#generated b").first().textContent();
    await page.locator("#generated button").first().click();
    await shows(page, "#level-name", "2/2 Generated");
    await shows(page, "#levels [aria-current=true]", par);
  });

  studio("a generator that is stopped offers the levels that it has found", "#example=sokoban", async (page) => {
    await page.selectOption("[name=seconds]", "60");
    await page.click("#generate");
    await shows(page, "#generate-note", /^Best moves/);
    await page.click("#generate");
    const [, best] = /^Stopped\. Best (moves = \d+)/.exec(await shows(page, "#generate-note", /^Stopped/));
    assert.equal(await page.locator("#generated b").first().textContent(), best);
    await page.locator("#generated button").first().click();
    await shows(page, "#level-name", "2/2 Generated");
    await shows(page, "#levels [aria-current=true]", best);
  });
});

describe("share", () => {
  studio("a link holds the text", link(COUNTER), async (page) => {
    await append(page, "// größer ✓");
    await page.click("#share");
    await page.locator("#sharing").waitFor();
    const { page: other } = await openStudio(browser, new URL(await page.inputValue("#link")).hash);
    assert.equal(await source(other), `${COUNTER}// größer ✓`);
    assert.equal(readFileSync(await saved(page, "#download"), "utf8"), `${COUNTER}// größer ✓`);
    await other.close();
  });

  // People keep these, so they are never to be written again.
  const FIRST_LINK = "#puz=eJyrVspLzE1VslLKz0nRKyitUtJRKkmtKFGyUiotTlWIUcoqTS-OUVLSAXGLlayqa2sBnRUQXw";
  const FIRST_STORED = ["puzl.puzzle.old", '{"name":"old.puz","text":"use \\"klotski\\"\\nuse \\"./map.puz\\"","uses":{"map.puz":"map \\"\\"\\"B..\\"\\"\\"\\ngoal \'B\'.cell.x == 2"},"title":"Old","time":1}'];
  studio("the first form of a link and of stored work still opens", FIRST_LINK, async (page) => {
    await shows(page, "#par", "7");
    await page.evaluate((entry) => localStorage.setItem(...entry), FIRST_STORED);
    await page.evaluate(() => (location.hash = "#own=old"));
    await shows(page, "#par", /^1$/);
  });

  studio("a saved game plays offline, and tells par only once a level is solved", link(PACK, "rooms.puz"), async (page) => {
    await shows(page, "#levels", "moves = 1");
    await page.click("#share");
    const file = await saved(page, "#save-game");
    assert.doesNotMatch(readFileSync(file, "utf8"), /expect moves|"Nook"/);
    const { page: game, faults } = await visit(browser, file, { offline: true }, "", "#actors > g");
    assert.deepEqual([await game.title(), await game.textContent("#about"), await game.locator("option").allTextContents()], ["Two rooms", "Tidy up.", ["1. Hall", "2. Nook"]]);
    assert((await game.locator("#board").boundingBox()).width > 600);
    await press(game, "h", "p", "ArrowDown", "ArrowUp");
    assert.doesNotMatch(await game.locator("body").innerText(), /par|hint|solution|dead end/i);
    await press(game, "ArrowRight", "ArrowRight");
    await shows(game, "#ending", "moves: 4. Par is 2.");
    await game.getByText("Next level").click();
    await shows(game, "#rows", "#.$@#");
    assert.equal(await game.isVisible("#par"), false);
    await press(game, "ArrowLeft");
    await game.reload();
    await shows(game, "#ending", "That is par");
    assert.deepEqual([await game.locator("option").allTextContents(), faults], [["1. Hall ✓", "2. Nook ★"], []]);
    await game.close();
  });
});

describe("a hostile link", () => {
  const NAME = "</script><img src=x onerror=alert(1)>{{core}}<!--";
  const marked = `puzzle "${NAME}"\nabout "${NAME}"\npiece P\nlegend { "<b>" = P }\n// ${NAME}\nmove go(p: P, d: Dir) { step(p, d) }\n` +
    `level "${NAME}" { map words """<b> ."""; goal P.cell.x == 1 }\n`;
  studio("has its text kept as text", link(marked, NAME), async (page) => {
    await shows(page, "#figures", "States2");
    await append(page, " ");
    await page.click("#modes [value=paint]");
    await shows(page, "#brushes", "<b>");
    await page.click("#open");
    for (const selector of ["#title", "#about", "#level-name", "#levels span", "#own a"]) assert.equal(await page.textContent(selector), NAME);
    await page.keyboard.press("Escape");
    await page.click("#show-graph");
    await shows(page.frameLocator("iframe"), "h1", NAME);
    await page.click("#graph [aria-label=Close]");
    await page.click("#share");
    const { page: game, faults } = await visit(browser, await saved(page, "#save-game"), {}, "", "#actors > g");
    assert.deepEqual([await game.title(), await game.textContent("h1"), await game.textContent("#actors"), faults], [NAME, NAME, "<b>", []]);
    assert.deepEqual([await page.locator("img[src=x], #actors b").count(), await game.locator("img, b").count()], [0, 0]);
    await game.close();
  });

  const cases = [
    [`#puz=${deflateSync(Buffer.alloc(2e8, " ")).toString("base64url")}`, "#notice", "It holds too much"],
    [link(COUNTER).slice(0, -9), "#notice", "damaged, or was cut short"],
    [`#puz=${deflateSync('{"text":1}').toString("base64url")}`, "#notice", "damaged"],
    ["#own=elsewhere", "#notice", "kept in another browser"],
    [link(`goal ${"(".repeat(50000)}`), "#problems", /deep/],
    [link(`goal ${"-(".repeat(45)}1${")".repeat(45)} == 2\nvar n: 0..1\nmove go() { n = 1 }`), "#levels", "unsolvable"],
    [link('use "lights-out"\nmap 500 by 500'), "#status", /a page can show|took too long/],
    [link("var n: 0..99999\nmove go(to: 0..99999) { n = to }\ngoal n == 7"), "#status", /a page can show/],
    [link(`use "jugs"\n${Array.from({ length: 20000 }, (_, i) => `level "${i}" { }`).join("\n")}`), "#levels", "moves = 7"],
    [link("var n: 0..1\nmove go() { for a in 1..99999, b in 1..99999 { n = (a + b + n) % 2 } }\ngoal n == 2"), "#status", /out of time|too long|too much|steps/i],
  ];
  studio("costs no more than a stopped worker", "#example=jugs", async (page) => {
    for (const [hash, selector, pattern] of cases) {
      await page.evaluate((hash) => (location.hash = hash), hash);
      await shows(page, selector, pattern, 60000);
      await page.evaluate(() => (location.hash = "#example=knights"));
      await shows(page, "#par", "16");
      await page.evaluate(() => (location.hash = "#example=jugs"));
      await shows(page, "#par", "7");
    }
  });
});
