// The log list: search, filters and moving through it.
import { SHOWCASE, expect, test } from "./fixtures.ts";

test("search counts, highlights, steps, and marks the timeline", async ({ app, page }) => {
  await app.pick(SHOWCASE);
  const [search, count] = [page.getByLabel("Search the log"), page.locator(".count")];
  await page.keyboard.press("/");
  await page.keyboard.type("PRIORITYCLASS SYSTEM");
  await expect(count).toHaveText("2 hits");
  await expect(app.plot.locator("path.hit")).toBeVisible();
  await search.press("Enter");
  await expect(app.selected.locator("mark")).toHaveText("PriorityClass system");
  await app.button("Next hit").click();
  await expect(count).toHaveText("2 of 2 hits");
  await search.press("Shift+Enter");
  await expect(count).toHaveText("1 of 2 hits");
  await app.button("Only hits").click();
  await expect(app.lines).toHaveCount(2);

  await app.button("Regex").click();
  await search.fill("node-(crit");
  await expect(count).toHaveText("Bad pattern: unclosed group");
  await search.fill(String.raw`node-(crit|x)ical with value \d+`);
  await expect(count).toHaveText(/1 hit$/);
});

test("filters narrow the list, and context widens it again", async ({ app, page }) => {
  await app.pick(SHOWCASE);
  await page.getByLabel("Lane", { exact: true }).selectOption("Services");
  await expect(app.lines.first()).toContainText("default/kubernetes");
  await app.button("Clear filters").click();
  await app.button("Hide routine").click();
  await expect(app.lines.nth(1)).toContainText("Serving securely");
  await app.button("Hide routine").click();

  for (const name of [/^Info/, /^Warnings/]) await app.button(name).click();
  await expect(app.lines.first()).toContainText("while syncing ConfigMap");
  await app.lines.first().click();
  await app.button("Context").click();
  await expect(page.locator(".line.context").first()).toBeVisible();
  await expect(app.selected).toContainText("while syncing ConfigMap");
});

test("a line can be gone to, wrapped, opened and copied", async ({ app, page }) => {
  await app.pick(SHOWCASE);
  await page.keyboard.press("g");
  await page.keyboard.type("3\n");
  await expect(app.selected).toContainText("Golang settings");
  await expect(app.details.locator("dt").filter({ hasText: "GOMAXPROCS" })).toBeVisible();
  await page.keyboard.press("Escape");
  await page.keyboard.press("ArrowUp");
  await expect(app.selected).toContainText("Version: v1.34.3");
  await page.keyboard.press("c");
  await expect.poll(() => page.evaluate(() => navigator.clipboard.readText())).toMatch(/^I1225 .* Version: v1.34.3$/);

  await app.button("Wrap").click();
  await expect.poll(async () => (await app.lines.filter({ hasText: "policySource" }).first().boundingBox())?.height).toBeGreaterThan(30);
});

test("a list past the browser's height limit scrolls right to its last record", async ({ app, page }) => {
  test.slow();
  await page.evaluate(() => {
    const line = (text: string) => `I0413 10:00:00.000000       1 alloc.go:1] ${text}\n`;
    const [dataTransfer, block] = [new DataTransfer(), new Blob([line("x").repeat(100_000)])];
    dataTransfer.items.add(new File([...Array<Blob>(100).fill(block), line("the end")], "large"));
    document.body.dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true, cancelable: true }));
  });
  await expect(page.locator("main")).toHaveAttribute("data-state", "ready", { timeout: 120_000 });
  const [list, top] = [page.getByRole("listbox"), app.lines.first().locator(".number")];
  await list.hover();
  await page.mouse.wheel(0, 100);
  await expect(top).toHaveText("6");
  await list.evaluate((list) => (list.scrollTop = list.scrollHeight));
  await expect(app.lines.last()).toHaveText(/^10000001.*the end$/);
  await expect(app.lines.last()).toBeInViewport({ ratio: 1 });
  await page.getByLabel("Go to line").fill("7654321");
  await page.keyboard.press("Enter");
  await expect(app.selected.locator(".number")).toHaveText("7654321");
});
