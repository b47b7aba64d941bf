// One fresh browser with the page in it, and what can be measured there.
import { type Browser, type Page, chromium } from "@playwright/test";
import { chromiumOptions } from "../browser/site.ts";
import { type Cost, memoryOf } from "./native.ts";

export class Tab {
  private constructor(
    private readonly browser: Browser,
    readonly page: Page,
  ) {}

  static async with<T>(url: string, work: (tab: Tab) => Promise<T>): Promise<T> {
    const browser = await chromium.launch(chromiumOptions);
    try {
      const page = await browser.newPage({ viewport: { width: 1440, height: 900 } });
      page.setDefaultTimeout(120_000);
      // The TypeScript loader wraps named functions in this helper.
      await page.addInitScript("globalThis.__name = (it) => it");
      await page.goto(url);
      await page.waitForTimeout(2000); // As while a user finds the file. The worker starts meanwhile.
      return await work(new Tab(browser, page));
    } finally {
      await browser.close();
    }
  }

  /** Of all renderer processes, which hold the page and its workers. */
  async memory(field: "VmHWM" | "VmRSS"): Promise<number> {
    const { processInfo } = await (await this.browser.newBrowserCDPSession()).send("SystemInfo.getProcessInfo");
    return processInfo.filter((it) => it.type === "renderer").reduce((sum, it) => sum + memoryOf(it.id, field), 0);
  }

  /** From the file's arrival to `ready`. The memory is the peak above the page before. */
  async open(path: string | string[]): Promise<Required<Cost> & { longestTask: number }> {
    const before = await this.memory("VmRSS");
    const measured = await this.page.evaluateHandle(() => ({
      result: new Promise<{ seconds: number; firstSeconds: number; longestTask: number }>((resolve, reject) => {
        let [start, firstSeconds, longestTask] = [0, Infinity, 0];
        const main = document.querySelector("main") as HTMLElement;
        addEventListener("change", () => (start = performance.now()), { capture: true, once: true });
        new PerformanceObserver((tasks) => tasks.getEntries().forEach((task) => (longestTask = Math.max(longestTask, task.duration)))).observe({ type: "longtask" });
        new MutationObserver(() => {
          const seconds = (performance.now() - start) / 1000;
          const isReady = main.dataset["state"] === "ready";
          if (isReady || main.querySelector(".partial")) firstSeconds = Math.min(firstSeconds, seconds);
          if (isReady) setTimeout(() => resolve({ seconds, firstSeconds, longestTask }), 50);
          if (main.dataset["state"] === "error") reject(new Error(main.innerText));
        }).observe(main, { attributeFilter: ["data-state"], childList: true });
      }),
    }));
    await this.page.setInputFiles("input[type=file]", path);
    const result = await measured.evaluate((it) => it.result);
    return { ...result, megabytes: (await this.memory("VmHWM")) - before };
  }

  /** Only reads the file, with `File.stream()` in a worker. */
  async read(path: string): Promise<Cost> {
    await this.page.setContent("<input type=file>");
    await this.page.setInputFiles("input", path);
    const seconds = await this.page.evaluate(async () => {
      const script = "postMessage(0); onmessage = async (e) => { const r = e.data.stream().getReader(); while (!(await r.read()).done); postMessage(0); }";
      const worker = new Worker(URL.createObjectURL(new Blob([script])));
      await new Promise((resolve) => (worker.onmessage = resolve));
      const start = performance.now();
      worker.postMessage(document.querySelector("input")?.files?.[0]);
      await new Promise((resolve) => (worker.onmessage = resolve));
      return (performance.now() - start) / 1000;
    });
    return { seconds, megabytes: 0 };
  }

  /** Milliseconds of the main thread's work, with layout and paint, for each of many steps of zooming, panning and scrolling. */
  async frames(): Promise<number[]> {
    const session = await this.page.context().newCDPSession(this.page);
    await session.send("Performance.enable");
    const busy = async (): Promise<number> => {
      const { metrics } = await session.send("Performance.getMetrics");
      return (metrics.find((it) => it.name === "TaskDuration")?.value ?? 0) * 1000;
    };
    const costs = [];
    for (const [target, across, down] of [[".plot", 0, -120], [".plot", 80, 0], ["#log", 0, 200]] as const) {
      await this.page.locator(target).last().hover();
      for (let step = 0; step < 30; step++) {
        const before = await busy();
        await this.page.mouse.wheel(across, down);
        await this.page.waitForTimeout(40);
        costs.push((await busy()) - before);
      }
    }
    return costs.sort((a, b) => a - b);
  }

  /** Ticks a box in a menu. */
  async tick(menu: string, box: string): Promise<void> {
    const opener = this.page.locator(".menu > summary", { hasText: menu });
    await opener.click();
    await this.page.getByRole("checkbox", { name: box }).click();
    await opener.click();
  }

  /** Seconds to the full count. */
  async search(text: string): Promise<number> {
    await this.page.fill("#search", "");
    return this.page.evaluate(
      (text) =>
        new Promise((resolve) => {
          const [field, count, start] = [document.querySelector("#search") as HTMLInputElement, document.querySelector(".count") as HTMLElement, performance.now()];
          new MutationObserver(() => {
            if (/hits?$/.test(count.textContent)) resolve((performance.now() - start) / 1000);
          }).observe(count, { subtree: true, childList: true, characterData: true });
          field.value = text;
          field.dispatchEvent(new InputEvent("input", { bubbles: true }));
        }),
      text,
    );
  }
}
