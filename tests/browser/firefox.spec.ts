// Playwright drives only its own Firefox, so Puppeteer drives the system's.
import { readFileSync } from "node:fs";
import { launch } from "puppeteer-core";
import { SHOWCASE, expect, test } from "./fixtures.ts";

test("drop, search and zoom work in Firefox", async ({ site }) => {
  test.slow();
  const browser = await launch({ browser: "firefox", executablePath: process.env["FIREFOX"] ?? "/usr/bin/firefox-esr" });
  try {
    const page = await browser.newPage();
    const text = (selector: string) => page.$eval(selector, (element) => element.textContent);
    await page.setViewport({ width: 1440, height: 900 });
    await page.goto(site.url);
    await page.waitForSelector("main[data-state=empty]");
    await page.evaluate((log) => {
      const dataTransfer = new DataTransfer();
      dataTransfer.items.add(new File([log], "apiserver.log"));
      document.body.dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true, cancelable: true }));
    }, readFileSync(SHOWCASE, "utf8"));
    await page.waitForSelector("main[data-state=ready]");
    expect(await text(".verdict")).toContain("failed closed");

    await page.type("#search", "priorityclass system");
    await expect.poll(() => text(".count")).toBe("2 hits");
    const whole = await text(".ruler");
    await page.mouse.move(800, 300);
    await page.mouse.wheel({ deltaY: -400 });
    await expect.poll(() => text(".ruler")).not.toBe(whole);
  } finally {
    await browser.close();
  }
});
