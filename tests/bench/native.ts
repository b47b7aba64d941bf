// Times a command, and reads its peak memory from Linux's /proc.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";

export interface Cost {
  seconds: number;
  megabytes: number;
  /** Until the page first shows a timeline, be it a partial one. */
  firstSeconds?: number;
}

export function memoryOf(pid: number | undefined, field: "VmHWM" | "VmRSS"): number {
  try {
    return Number(new RegExp(`${field}:\\s+(\\d+)`).exec(readFileSync(`/proc/${pid}/status`, "utf8"))?.[1] ?? 0) * 1024e-6;
  } catch {
    return 0; // It has ended.
  }
}

export async function run(command: string, ...parameters: string[]): Promise<Cost> {
  const start = performance.now();
  const child = spawn(command, parameters, { stdio: "ignore" });
  let megabytes = 0;
  const watch = setInterval(() => (megabytes = Math.max(megabytes, memoryOf(child.pid, "VmHWM"))), 5);
  const [code] = (await once(child, "exit")) as [number];
  clearInterval(watch);
  if (code !== 0) throw new Error(`${command} exited with ${code}`);
  return { seconds: (performance.now() - start) / 1000, megabytes };
}

function median(values: number[]): number {
  return [...values].sort((a, b) => a - b)[Math.floor(values.length / 2)] ?? NaN;
}

/** Takes turns between the contenders, so that a busy moment hits all of them. */
export async function sideBySide<T extends (() => Promise<Cost>)[]>(...contenders: T): Promise<{ [K in keyof T]: Cost }> {
  const costs = contenders.map((): Cost[] => []);
  for (let round = 0; round < Number(process.env["ROUNDS"] ?? 5); round++) {
    for (const [index, contender] of contenders.entries()) costs[index]?.push(await contender());
  }
  const middle = (all: Cost[], field: keyof Cost): number => median(all.map((it) => it[field] ?? NaN));
  return costs.map((all) => ({ seconds: middle(all, "seconds"), megabytes: middle(all, "megabytes"), firstSeconds: middle(all, "firstSeconds") })) as { [K in keyof T]: Cost };
}
