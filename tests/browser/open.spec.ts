// The ways in for a log, and what happens when it is none.
import { mkdirSync, readFileSync, utimesSync, writeFileSync } from "node:fs";
import { gzipSync } from "node:zlib";
import { zipSync } from "fflate";
import { SHOWCASE, expect, recording, test } from "./fixtures.ts";

const restarts = readFileSync(recording("1.29.4-restart"), "utf8");
const LOOP = /The server kept restarting: 3 runs/;

test("a picked log is drawn", async ({ app, page }) => {
  await expect(page.getByText("--previous")).toBeVisible();
  await app.pick(SHOWCASE);
  await expect(app.verdict).toHaveText(/vmonitor.dns.basalt.example.com failed closed: untrusted certificate/);
  await expect(page.locator(".cards")).toContainText("Serving in 2.1 s, ready by 4.8 s");
  await expect(page.locator(".labels .lane .name")).toHaveText(["Findings", "Phases", "Installations", "All records"]);
  await expect(page.locator(".labels")).toContainText("vmonitor.dns.basalt.example.com");
  await expect(app.plot).toContainText("Running");
  for (const tone of ["accent", "notice", "problem", "running"]) await expect(app.plot.locator(`path.${tone}`)).toHaveAttribute("d", /^M\d/);
  await app.scrollToTop();
  await expect(app.lines.first()).toContainText("external host was not specified");
});

test("a drop, a paste, the text box and an example each open a log", async ({ app, page }) => {
  await page.getByLabel("Log text").fill("Error: unknown flag: --typo");
  await app.button("Read this text").click();
  await expect(app.verdict).toHaveText(/rejected the flag --typo/);
  await app.drop({ anything: restarts });
  await expect(app.verdict).toHaveText(LOOP);
  await app.paste(readFileSync(recording("1.29.4-bootstrap"), "utf8"));
  await expect(app.verdict).toHaveText(/^Healthy/);
  await app.button("Close this log").click();
  await app.button(/An etcd outage/).click();
  await expect(app.verdict).toHaveText(/etcd was out of reach/);
});

test("xz, zstd, bzip2 and a file that changes its form give the plain log's verdict", async ({ app, page }) => {
  const cut = restarts.indexOf("\nI", 20_000) + 1;
  // Longer than the worker's first slice, so that it is streamed until the gzip begins.
  const chatter = "Waiting for the runner to pick up this job.\n".repeat(60_000);
  const files: Record<string, Buffer> = { joined: Buffer.concat([Buffer.from(chatter + restarts.slice(0, cut)), gzipSync(restarts.slice(cut))]) };
  for (const suffix of ["xz", "zst", "bz2"]) files[`log.${suffix}`] = readFileSync(`tests/packed/1.29.4-restart.log.${suffix}`);
  for (const [name, buffer] of Object.entries(files)) {
    await page.locator("input[type=file]").first().setInputFiles({ name, mimeType: "application/octet-stream", buffer });
    await expect(page.locator(".file")).toContainText(name);
    await expect(app.verdict).toHaveText(LOOP);
  }
});

test("a gzip, a zip and two files at once give the plain log's verdict", async ({ app, page }) => {
  const cut = restarts.indexOf("\n", 20_000) + 1;
  const drops: Record<string, Buffer | string>[] = [{ "a.gz": gzipSync(restarts) }, { "b.zip": Buffer.from(zipSync({ "x/y": Buffer.from(restarts) })) }, { c: restarts.slice(cut), d: restarts.slice(0, cut) }];
  for (const files of drops) {
    await app.drop(files);
    await expect(page.locator(".file")).toContainText(Object.keys(files).join(" and "));
    await expect(app.verdict).toHaveText(LOOP);
  }
  await app.filterBy("Source", "c");
  await expect(app.lines.first().locator(".number")).toHaveText("1");
});

test("a few lines open on their diagnosis, their deciding words and the next command", async ({ app, page }) => {
  await app.pick("tests/logs/pastes/kubectl-error-only.txt");
  await expect(app.details).toContainText("kubectl -n frontdoor get services,endpointslices");
  await expect(app.details).toContainText("Way out: this changes the cluster");
  await expect(app.plot).toHaveCount(0);
  await expect(page.locator(".quote .deciding")).toHaveText("deadline exceeded");
  await expect(page.locator("body")).not.toContainText("0 records");
  expect(await page.locator("button:visible, select:visible, input:visible, summary:visible").count()).toBeLessThanOrEqual(14);
  await app.button("Show all lines").click();
  await expect(app.lines.first()).toContainText("failed calling webhook");
});

test("advice says which platform it assumes, and follows the chooser", async ({ app, page }) => {
  await app.drop({ "exit.txt": "Error: unknown flag: --insecure-port" });
  await expect(app.details).toContainText("This is for kubeadm");
  await page.getByLabel("Advice for").selectOption("k3s");
  await expect(app.details).toContainText("kube-apiserver-arg");
  await expect(app.details).not.toContainText("/etc/kubernetes");
  await expect(page.getByLabel("Advice for")).toHaveValue("k3s");
});

test("what is no log is named, and the open log stays", async ({ app, page }) => {
  await app.pick(recording("1.29.4-restart"));
  const inputs = { "is empty": "", "binary file": "\0\x01\x02", "metrics-server log": "E0413 10:00:01.000000       1 scraper.go:1] Failed to scrape node" };
  for (const [words, content] of Object.entries(inputs)) {
    await app.drop({ input: content });
    await expect(page.getByRole("alert")).toContainText(words);
    await expect(page.getByRole("alert")).toContainText("kubectl -n kube-system logs");
    await app.is("error");
    await expect(app.verdict).toHaveText(LOOP);
  }
  await app.button("Dismiss").click();
  await app.is("ready");
});

test("a load can be cancelled or replaced, and too large a file is refused", async ({ app, page }) => {
  const dropRepeated = (megabytes: number) =>
    page.evaluate(([text, megabytes]) => {
      const [dataTransfer, megabyte] = [new DataTransfer(), new Blob([text.repeat(1e6 / text.length)])];
      dataTransfer.items.add(new File(Array<Blob>(megabytes).fill(megabyte), "large"));
      document.body.dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true, cancelable: true }));
    }, [restarts, megabytes] as const);
  await dropRepeated(1500);
  await expect(page.getByRole("progressbar")).toBeVisible();
  await app.button("Cancel").click();
  await app.is("empty");
  await dropRepeated(1500);
  await app.pick(SHOWCASE);
  await dropRepeated(5500);
  await expect(page.getByRole("alert")).toContainText("limit of 5 GiB");
  await expect(app.verdict).toHaveText(/failed closed/);
});

test("a large log shows its beginning at once, with no verdict until its end", async ({ app, page }) => {
  const drop = (megabytes: number) =>
    page.evaluate(([text, megabytes]) => {
      const line = 'I1225 12:00:00.000000       1 httplog.go:134] "HTTP" verb="GET" URI="/version" latency="1ms" resp=200\n';
      const [dataTransfer, megabyte] = [new DataTransfer(), new Blob([line.repeat(1e6 / line.length)])];
      dataTransfer.items.add(new File([text, ...Array<Blob>(megabytes).fill(megabyte)], "large", { lastModified: 0 }));
      document.body.dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true, cancelable: true }));
    }, [readFileSync(recording("1.29.4-bootstrap"), "utf8"), megabytes] as const);
  const partial = page.getByRole("region", { name: "Partial timeline" });
  await app.pick(SHOWCASE);
  await drop(1500);
  await expect(partial).toContainText("Phases");
  await expect(page.getByRole("heading", { level: 1 })).toHaveText(/^Partial The first [\d,]+ records of large$/);
  await app.is("reading");
  await expect(app.button("Share")).toBeHidden();
  await page.keyboard.press("w");
  await app.button("Cancel").click();
  await expect(partial).toBeHidden();
  await expect(app.verdict).toHaveText(/failed closed/);
  expect(await app.button("Reset the zoom").count()).toBe(0);

  await drop(300);
  await expect(partial).toBeVisible();
  await expect(page.locator("main")).toHaveAttribute("data-state", "ready", { timeout: 60_000 });
  await expect(partial).toBeHidden();
});

test("a panic in the worker shows an error, and the page goes on", async ({ app, page }) => {
  await app.pick(SHOWCASE);
  await page.evaluate(() => {
    const post = Worker.prototype.postMessage;
    Worker.prototype.postMessage = function () {
      Worker.prototype.postMessage = post;
      this.postMessage([new Uint8Array([99]), []]);
    };
  });
  await app.button("Zoom in").click();
  await expect(page.getByRole("alert")).toContainText("fault of its own");
  app.faults.length = 0; // The browser reports the worker's end too.
  await app.pick(SHOWCASE);
});

test("?url= opens a log from the page's own origin, and no other", async ({ site, visit }) => {
  await expect((await visit(`${site.url}?url=/artefacts/recorded/1.29.4-restart.log`)).verdict).toHaveText(LOOP);
  await expect((await visit(`${site.url}?url=//elsewhere.invalid/a.log`)).page.getByRole("alert")).toContainText("only from the origin");
});

test("?url= names its log in plain words, and leaves the address when another log opens", async ({ site, visit }) => {
  const address = `${site.url}?url=${encodeURIComponent("/artefacts/recorded/1.29.4%2Drestart.log")}`;
  const app = await visit(address);
  await expect(app.page.locator(".file")).toHaveText("1.29.4-restart.log×");
  await app.pick(SHOWCASE);
  await expect(app.page).toHaveURL(site.url);
  await app.page.goBack();
  await expect(app.verdict).toHaveText(LOOP);
  await expect(app.page).toHaveURL(address);
});

test("?url= names a redirect to a login page as such", async ({ site, visit }) => {
  for (const folder of ["locked", "locked-elsewhere"]) {
    const app = await visit(`${site.url}?url=/${folder}/a.log`);
    await expect(app.page.getByRole("alert")).toContainText(/the server redirected to .*, such as a login page/);
    app.faults.length = 0; // The browser reports the redirect that it refused to follow.
  }
});

test("a large file's lines are read again on demand, and a change to it is told", async ({ app, page }, info) => {
  const path = info.outputPath("large.log");
  const line = (index: number) => `I1225 12:00:00.${String(index).padStart(6, "0")}       1 cacher.go:1] number ${index} ${"x".repeat(700)}\n`;
  writeFileSync(path, restarts + Array.from({ length: 100_000 }, (_, index) => line(index)).join(""));
  utimesSync(path, 1_700_000_000, 1_700_000_000); // One that is being written would be copied.
  await app.pick(path);
  await page.locator("#log").press("End");
  await expect(app.selected).toContainText("number 99999");
  await page.locator("#search").fill("777 x");
  await expect(page.locator(".count")).toHaveText("100 hits");
  writeFileSync(path, "rotated");
  await page.locator("#search").fill("number 50000");
  await expect(page.getByRole("alert")).toContainText("large.log has changed since it was read");
  await expect(app.verdict).toHaveText(LOOP);
  await app.button("Share").click();
  await app.button("Saved page").click();
  await expect(page.getByRole("dialog")).toContainText("has changed");
});

test("pins and their notes stay when files are added", async ({ app, page }) => {
  await app.pick(SHOWCASE);
  await app.scrollToTop();
  await app.lines.first().click();
  await page.keyboard.press("p");
  await page.locator(".tabs button", { hasText: "Story" }).click();
  await page.locator(".pin-note textarea").fill("it began here");
  await page.keyboard.press("Enter");
  await page.getByLabel("Add files").setInputFiles(recording("1.29.4-restart"));
  await expect(app.button(/^Back to/)).toBeVisible();
  await page.locator(".tabs button", { hasText: "Story" }).click();
  await expect(page.locator(".pin-note textarea")).toHaveValue("it began here");
});

test("the search and the platform stay when files are added, and a wrong file can be taken out", async ({ app, page }) => {
  await app.pick(recording("1.29.4-nostart"));
  await page.getByLabel("Advice for").selectOption("k3s");
  await page.getByLabel("Search the log").fill("Version");
  await page.locator(".bar").getByLabel("Add files").setInputFiles({ name: "cut.log.gz", mimeType: "application/gzip", buffer: gzipSync(restarts).subarray(0, 15) });
  await expect(page.getByRole("alert")).toContainText("Not read");
  await app.button("Take out cut.log.gz").click();
  await expect(page.locator(".file")).toHaveText("1.29.4-nostart.log×");
  await expect(page.getByRole("alert")).toHaveCount(0);
  await expect(page.getByLabel("Search the log")).toHaveValue("Version");
  await expect(page.getByLabel("Advice for")).toHaveValue("k3s");
});

test("an empty folder is called that", async ({ app, page }, info) => {
  const folder = info.outputPath("empty");
  mkdirSync(folder, { recursive: true });
  const session = await page.context().newCDPSession(page);
  const data = { items: [], files: [folder], dragOperationsMask: 1 };
  for (const type of ["dragEnter", "dragOver", "drop"] as const) await session.send("Input.dispatchDragEvent", { type, x: 300, y: 300, data });
  await app.is("error");
  await expect(page.getByRole("alert")).toContainText("The folder is empty");
});

test("the verdict is copied as redacted Markdown", async ({ app, page }) => {
  await app.pick(recording("1.29.4-etcd"));
  await app.button("Copy as Markdown").click();
  await expect(app.button("Copied, redacted")).toBeVisible();
  const copied = await page.evaluate(() => navigator.clipboard.readText());
  expect(copied).toContain("etcd was out of reach");
  expect(copied).not.toContain("10.0.0.10");
});
