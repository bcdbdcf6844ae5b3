import { chromium } from "playwright-core";
import { afterAll, beforeAll, expect } from "vitest";
import { serve } from "../../src/server/serve.ts";
import { findProgram } from "../../src/system/find-program.ts";

export const PHONE = { viewport: { width: 380, height: 700 } };

/**
 * Starts one browser for a suite, and returns a function that opens a page in it: an address, or `view` of a viewer
 * with a route. A page must end with no error, no request to anywhere else, and no script of a stranger's run.
 */
export function sharedBrowser() {
  let browser = {};
  beforeAll(async () => {
    browser = await chromium.launch({ executablePath: findProgram("chromium") });
  });
  afterAll(() => browser.close());

  return async function visit(target, { route = "", person = "", ...options } = {}) {
    const server = typeof target === "string" ? undefined : await serve(target, 0);
    const url = server ? `${server.url}#${route}` : target;
    const [address] = url.split("#");
    const context = await browser.newContext(options);
    const page = await context.newPage();
    const troubles = [];
    page.on("pageerror", (error) => troubles.push(error.message));
    page.on("request", (request) => request.url().startsWith(address) || troubles.push(request.url()));
    if (person) await page.addInitScript((name) => localStorage.setItem("repotrial-person", name), person);
    await page.goto(url);
    return Object.assign(page, {
      shows: (text) => page.getByText(text).first().waitFor(),
      link: (name) => page.getByRole("link", { name }),
      button: (name) => page.getByRole("button", { name, exact: true }),
      go: (next) => page.goto(`${address}#${next}`),
      async [Symbol.asyncDispose]() {
        const strangers = await page.evaluate(() => [window.hacked, document.images.length]);
        await context.close();
        await server?.[Symbol.asyncDispose]();
        expect([troubles, strangers]).toEqual([[], [undefined, 0]]);
      },
    });
  };
}
