// Usage: node measure.js PAGE.html [SCREENSHOT.png]
// Prints how long a page takes to load and to answer, and can save a picture of it.

import { resolve } from "node:path";
import { launch, open } from "./browser.js";

const [file, picture] = process.argv.slice(2);
const browser = await launch();
const { page, faults, playable, drawn } = await open(browser, resolve(file));
if (picture) await page.screenshot({ path: picture });

/** The milliseconds from a click on a button to the frame after the one that shows it. @param {string} id */
function answer(id) {
  return page.locator(id).evaluate(async (/** @type {HTMLElement} */ button) => {
    const began = performance.now();
    button.click();
    await new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)));
    return Math.round(performance.now() - began);
  });
}

const times = { playable: Math.round(playable), drawn: Math.round(drawn), move: await answer("#moves button >> nth=0"), zoom: await answer("#zoom-in") };

/** Plays a search to its end, and gives the median, the 99th percentile and the longest of the times between frames. */
function play() {
  return page.locator("#play").evaluate(async (/** @type {HTMLElement} */ button) => {
    /** @type {number[]} */
    const frames = [];
    for (button.click(); button.textContent === "Pause"; ) frames.push(await new Promise(requestAnimationFrame));
    const gaps = frames.slice(1).map((time, i) => Math.round(time - frames[i])).sort((a, b) => a - b);
    return [0.5, 0.99, 1].map((share) => gaps[Math.floor(share * (gaps.length - 1))]);
  });
}

await page.waitForSelector("#cloud[data-painted]", { timeout: 120000 });
if (await page.locator("#play").isVisible()) Object.assign(times, { frames: await play() });
console.log(JSON.stringify({ milliseconds: times, faults }));
await browser.close();
