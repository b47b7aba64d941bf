// The benchmark. Its arguments name the parts to run; without any, it runs all.
import { cpus } from "node:os";
import { download } from "../browser/download.ts";
import { serve } from "../browser/site.ts";
import { FORMS, STRESS, auditLog, large, repeatedName, runs } from "./logs.ts";
import { type Cost, run, sideBySide } from "./native.ts";
import { MIXES, type Mix } from "./records.ts";
import { Tab } from "./tab.ts";

const MEGABYTES = 500;
const mixes = Object.keys(MIXES) as Mix[];

// `scripts/bench` builds version 1.0.0 there.
const folder = process.env["KLOGLINE_EARLIER"] ?? "";
const now = { command: "target/release/klogline", site: await serve() };
const earlier = { command: `${folder}/klogline`, site: await serve(`${folder}/dist`) };
type Build = typeof now;

const klogline = (build: Build, path: string, flag = "--json") => (): Promise<Cost> => run(build.command, flag, path);
const inPage = (build: Build, path: string | string[]) => (): Promise<Cost> => Tab.with(build.site.url, (tab) => tab.open(path));
const onlyReading = (path: string) => (): Promise<Cost> => Tab.with("about:blank", (tab) => tab.read(path));
const show = (cost: Cost): string => `${cost.seconds.toFixed(2)} s, ${cost.megabytes.toFixed(0)} MB`;

/** This build's, and that of 1.0.0 if it has one. */
type Values = [number, number?];

function figure(name: string, values: Values, target: string, isMet: boolean): void {
  const [own, before] = values.map((value) => value?.toFixed(value < 100 ? 2 : 0));
  const row = `  ${name.padEnd(56)} ${own?.padStart(7)}   ${target.padEnd(14)}${isMet ? "      " : "MISSED"}`;
  console.log(before ? `${row}   1.0.0: ${before}` : row.trimEnd());
}
const atMost = (name: string, values: Values, target: number): void => figure(name, values, `at most ${target}`, values[0] <= target);
const atLeast = (name: string, values: Values, target: number): void => figure(name, values, `at least ${target}`, values[0] >= target);

/** The longest task in milliseconds, the 95th percentile of frames, and the seconds to each search's full count. */
function use(build: Build, mix: Mix): Promise<{ longestTask: number; frame: number; searches: Record<string, number> }> {
  return Tab.with(build.site.url, async (tab) => {
    const { longestTask } = await tab.open(large(mix, MEGABYTES));
    const frames = await tab.frames();
    const word = await tab.search(mix === "webhooks" ? "Refused" : "HTTP");
    await (build === now ? tab.tick("Filter", "Regex") : tab.page.getByRole("button", { name: "Regex" }).click());
    const searches = {
      "a word": word,
      "a regex": await tab.search(mix === "webhooks" ? "x509: .*(expired|unknown)" : "(leases|secrets)[/?,]"),
      "a regex with no word": await tab.search(String.raw`\d+\.\d+\.\d+\.\d+:9\d`),
    };
    return { longestTask, frame: frames[Math.floor(frames.length * 0.95)] ?? NaN, searches };
  });
}

const PARTS: Record<string, () => Promise<void> | void> = {
  size() {
    const { beforeUsable, inAll } = download();
    atMost("KB gzipped, before the empty page is usable", [beforeUsable], 350);
    atMost("KB gzipped, in all", [inAll], 3000);
  },

  async small() {
    for (const name of ["1.29.4-bootstrap", "1.29.4-restart", "1.29.4-webhooks"]) {
      const path = `tests/logs/recorded/${name}.log`;
      const [own, before] = await sideBySide(inPage(now, path), inPage(earlier, path));
      atMost(`ms until ${name} is drawn`, [own.seconds * 1000, before.seconds * 1000], 150);
    }
  },

  async cli() {
    for (const mix of mixes) {
      const path = large(mix, MEGABYTES);
      const peer = (): Promise<Cost> => run("lnav", "-n", "-c", ":goto 100%", "-q", path);
      const [own, before, lnav, tenth] = await sideBySide(klogline(now, path), klogline(earlier, path), peer, klogline(now, large(mix, MEGABYTES / 10)));
      console.log(`${mix}: ${show(own)}; 1.0.0 ${show(before)}; lnav ${show(lnav)}`);
      atLeast("speed against lnav", [lnav.seconds / own.seconds, lnav.seconds / before.seconds], mix === "requests" || mix === "repeated-webhooks" ? 3 : 1.5);
      atMost("memory against lnav", [own.megabytes / lnav.megabytes, before.megabytes / lnav.megabytes], 1);
      atMost("time for ten times the log", [own.seconds / tenth.seconds], 12);
    }
  },

  async audit() {
    const path = auditLog(MEGABYTES);
    const [own, before, jq] = await sideBySide(klogline(now, path), klogline(earlier, path), () => run("jq", "-r", ".user.username", path));
    console.log(`audit log: ${show(own)}; 1.0.0 ${show(before)}; jq ${show(jq)}`);
    atLeast("speed against jq", [jq.seconds / own.seconds, jq.seconds / before.seconds], 6);
  },

  async forms() {
    const path = large("requests", MEGABYTES);
    for (const [name, form] of Object.entries(FORMS)) {
      const [own, plain, before, plainBefore] = await sideBySide(klogline(now, form(MEGABYTES)), klogline(now, path), klogline(earlier, form(MEGABYTES)), klogline(earlier, path));
      console.log(`${name}: ${show(own)}; 1.0.0 ${show(before)}`);
      atMost("time for a byte, against plain", [own.seconds / plain.seconds, before.seconds / plainBefore.seconds], 2.5);
    }
  },

  async redact() {
    for (const mix of mixes) {
      const path = large(mix, MEGABYTES);
      const [own, reading, before, readingBefore] = await sideBySide(klogline(now, path, "--redact"), klogline(now, path), klogline(earlier, path, "--redact"), klogline(earlier, path));
      console.log(`${mix}: ${show(own)}; 1.0.0 ${show(before)}`);
      atMost("--redact against --json", [own.seconds / reading.seconds, before.seconds / readingBefore.seconds], 8);
    }
    const [whole, tenth] = await sideBySide(klogline(now, repeatedName(1e6), "--redact"), klogline(now, repeatedName(1e5), "--redact"));
    atMost("time for ten times a node's name inside one word", [whole.seconds / tenth.seconds], 12);
  },

  async page() {
    for (const mix of mixes) {
      const path = large(mix, MEGABYTES);
      const [own, before, reading, tenth] = await sideBySide(inPage(now, path), inPage(earlier, path), onlyReading(path), inPage(now, large(mix, MEGABYTES / 10)));
      console.log(`${mix}: ${show(own)}; 1.0.0 ${show(before)}; only reading ${reading.seconds.toFixed(2)} s`);
      atMost("seconds to a first timeline", [own.firstSeconds ?? NaN, before.firstSeconds], 1);
      atMost("time against only reading", [own.seconds / reading.seconds, before.seconds / reading.seconds], mix === "webhooks" || mix === "traces" ? 2.5 : 2);
      atMost("peak memory against the log", [own.megabytes / MEGABYTES, before.megabytes / MEGABYTES], 0.4);
      atMost("time for ten times the log", [own.seconds / tenth.seconds], 12);
    }
  },

  async use() {
    for (const mix of ["requests", "webhooks", "traces"] as const) {
      const [reading] = await sideBySide(onlyReading(large(mix, MEGABYTES)));
      const own = await use(now, mix);
      const before = await use(earlier, mix);
      console.log(`${mix}: longest task ${own.longestTask ? `${own.longestTask} ms` : "under 50 ms"}`);
      atMost("ms for a whole frame, 95th percentile", [own.frame, before.frame], 17);
      for (const [name, seconds] of Object.entries(own.searches)) {
        atMost(`full count against only reading: ${name}`, [seconds / reading.seconds, (before.searches[name] ?? NaN) / reading.seconds], 2);
      }
    }
  },

  async huge() {
    await Tab.with(now.site.url, async (tab) => {
      const cost = await tab.open(large("requests", 4295));
      await tab.page.locator("#log").press("End");
      await tab.page.getByRole("option", { name: /the very last line/ }).waitFor();
      console.log(`4 GiB: ${show(cost)}; its last line was reached`);
      atMost("seconds to a first timeline", [cost.firstSeconds], 1);
    });
  },

  async runs() {
    const [all, before, tenth] = await sideBySide(inPage(now, runs(500)), inPage(earlier, runs(500)), inPage(now, runs(50)));
    atMost("seconds to compare 500 runs", [all.seconds, before.seconds], 3);
    atMost("time for ten times the runs", [all.seconds / tenth.seconds], 12);
  },

  async stress() {
    for (const [name, log] of Object.entries(STRESS)) {
      const [whole, tenth] = await sideBySide(klogline(now, log(1)), klogline(now, log(0.1)));
      console.log(`${name}: ${show(whole)}; in the page ${show(await inPage(now, log(1))())}`);
      atMost("time for ten times the input", [whole.seconds / tenth.seconds], 12);
    }
  },
};

console.log(`${cpus().length} cores of ${cpus()[0]?.model}`);
for (const [name, part] of Object.entries(PARTS).filter(([name]) => process.argv.length === 2 || process.argv.includes(name))) {
  console.log(`\n== ${name}`);
  await part();
}
now.site.close();
earlier.site.close();
