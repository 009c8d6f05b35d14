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
console.log(JSON.stringify({ milliseconds: times, faults }));
await browser.close();
