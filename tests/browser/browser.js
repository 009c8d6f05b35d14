// Opens pages in the chromium that is on PATH, or that CHROMIUM names.

import { execFileSync } from "node:child_process";
import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { pathToFileURL } from "node:url";
import { chromium } from "playwright-core";

/** @param {string[]} flags */
export function launch(...flags) {
  const onPath = (process.env.PATH ?? "").split(delimiter).map((folder) => join(folder, "chromium")).find(existsSync);
  const args = ["--disable-background-networking", "--disable-component-update", "--enable-unsafe-swiftshader", ...flags];
  return chromium.launch({ executablePath: process.env.CHROMIUM ?? onPath, args });
}

/**
 * Runs the binary that PUZL names.
 * @param {string[]} args
 */
export function puzl(...args) {
  return execFileSync(process.env.PUZL ?? "puzl", args, { encoding: "utf8" });
}

/**
 * Opens an explorer page, and keeps a list of all that it should never do.
 * @param {import("playwright-core").Browser} browser
 * @param {string} file
 * @param {import("playwright-core").BrowserContextOptions} options
 */
export async function open(browser, file, options = {}, hash = "") {
  const page = await browser.newPage({ viewport: { width: 1280, height: 800 }, reducedMotion: "reduce", ...options });
  const url = pathToFileURL(file).href;
  /** @type {string[]} */
  const faults = [];
  page.on("console", (message) => message.type() === "error" && faults.push(message.text()));
  page.on("pageerror", (error) => faults.push(String(error)));
  page.on("dialog", (dialog) => faults.push(`a dialog: ${dialog.message()}`) && dialog.dismiss());
  page.on("request", (request) => !request.url().startsWith(url) && faults.push(`a request: ${request.url()}`));
  const began = performance.now();
  await page.goto(url + hash);
  await page.waitForSelector("body[data-state]").catch((error) => Promise.reject(new Error(`${faults} ${error}`)));
  const playable = performance.now() - began;
  await page.waitForSelector("#cloud[data-painted]", { timeout: 120000 });
  return { page, faults, playable, drawn: performance.now() - began };
}
