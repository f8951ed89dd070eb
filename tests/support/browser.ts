import { type Browser, chromium } from "playwright-core";
import { afterAll, beforeAll, onTestFinished } from "vitest";
import { findBrowser } from "../../scripts/system.mjs";

/** One headless browser for a test file. The function it returns opens a page, and records what the page does. */
export function useBrowser() {
  let browser: Browser;
  beforeAll(async () => {
    const executablePath = findBrowser();
    if (!executablePath) throw new Error("No Chromium or Chrome was found. npm test installs one.");
    browser = await chromium.launch({ executablePath, args: ["--disable-gpu", "--disable-quic"] });
  }, 60_000);
  afterAll(() => browser?.close());

  return async (options = {}) => {
    const page = await browser.newPage(options);
    onTestFinished(() => page.close());
    const requests = [];
    const errors = [];
    page.on("request", (request) => requests.push(request.url()));
    page.on("pageerror", (error) => errors.push(error.message));
    page.on("console", (message) => message.type() === "error" && errors.push(message.text()));
    return { page, requests, errors };
  };
}
