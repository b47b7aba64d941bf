// Writes the benchmark's logs, in each form, and keeps them in the temporary folder.
import { execFileSync } from "node:child_process";
import { closeSync, existsSync, mkdirSync, openSync, readFileSync, renameSync, writeSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { writeRuns } from "../browser/runs.ts";
import { MIXES, type Mix, START, START_UP, type Source, audit, etcd, iso, kubelet, line, startUp } from "./records.ts";

const folder = join(process.env["KLOGLINE_BENCH_LOGS"] ?? tmpdir(), "klogline-bench-logs");
const time = (index: number): number => 10e6 + index * 20_011;

/** Puts a record into a form. */
type Wrapper = (record: string, microseconds: number) => string;

interface Plan {
  source: Source;
  /** It ends with whichever comes first. */
  megabytes?: number;
  records?: number;
  wrap?: Wrapper;
  /** Without this, an apiserver's start-up comes first, and a line to look for comes last. */
  isBare?: boolean;
  around?: [string, string];
}

function write(name: string, { source, megabytes = Infinity, records = Infinity, wrap = (record) => record, isBare, around = ["", ""] }: Plan): string {
  const path = join(folder, name);
  if (existsSync(path)) return path;
  mkdirSync(dirname(path), { recursive: true });
  const file = openSync(`${path}.part`, "w");
  let pending = around[0] + (isBare ? "" : START_UP.map((_, index) => wrap(startUp(index, index * 20_000), index * 20_000)).join(""));
  let index = 0;
  for (let bytes = 0; index < records && bytes < megabytes * 1e6; index++) {
    const record = wrap(source(index, time(index)), time(index));
    pending += record;
    bytes += record.length;
    if (pending.length > 1 << 20) {
      writeSync(file, pending);
      pending = "";
    }
  }
  writeSync(file, pending + (isBare ? "" : wrap(line("I", "last.go:1] the very last line", time(index)), time(index))) + around[1]);
  closeSync(file);
  renameSync(`${path}.part`, path);
  return path;
}

export function large(mix: Mix, megabytes: number): string {
  return write(`${mix}-${megabytes}.log`, { source: MIXES[mix], megabytes });
}

export function auditLog(megabytes: number): string {
  return write(`audit-${megabytes}.log`, { source: audit, megabytes, isBare: true });
}

export function runs(count: number): string[] {
  return writeRuns(join(folder, `runs-${count}`), count);
}

const prefixed = (record: string, prefix: string): string => record.replace(/^(?=.)/gm, prefix);
const cri: Wrapper = (record, microseconds) => prefixed(record, `${iso(microseconds)}123Z stderr F `);
const journal = (unit: string): Wrapper => (record, microseconds) => prefixed(record, `${iso(microseconds)}+00:00 cp-1 ${unit}: `);

const json: Wrapper = (record, microseconds) => {
  const [, caller, message = ""] = /^\S+ \S+ +\d+ (\S+)\] (.*)\n$/s.exec(record) ?? [];
  const isRequest = message.startsWith('"HTTP" ');
  const pairs = [...(isRequest ? message : "").matchAll(/(\S+?)=(?:"([^"]*)"|(\d+))/g)].map(([, key = "", text, number]) => [key, text ?? Number(number)] as const);
  return JSON.stringify({ ts: START + microseconds / 1e3, caller: `server/${caller}`, msg: isRequest ? "HTTP" : message, v: 0, ...Object.fromEntries(pairs) }) + "\n";
};

const cloudWatch: Wrapper = (record, microseconds) => {
  const timestamp = START + Math.floor(microseconds / 1e3);
  const event = { logStreamName: "kube-apiserver-0f3c9a7d52b14e68a1c07d9e4b2f6a35", timestamp, message: record.trimEnd(), ingestionTime: timestamp + 900, eventId: `${timestamp}${microseconds}` };
  return `${microseconds ? "," : ""}\n${prefixed(JSON.stringify(event, null, 4), " ".repeat(8))}`;
};

/** Request lines, in the forms that people bring. */
export const FORMS: Record<string, (megabytes: number) => string> = {
  CRI: (megabytes) => write(`cri-${megabytes}.log`, { source: MIXES.requests, megabytes, wrap: cri }),
  "a mixed journal": (megabytes) => {
    const wrap: Wrapper = (record, microseconds) => journal(/^\{/.test(record) ? "etcd[702]" : /(reconciler_common|pod_workers)\.go/.test(record) ? "kubelet[911]" : "kube-apiserver[845]")(record, microseconds);
    const source: Source = (index, microseconds) => (index % 10 === 0 ? etcd : index % 10 < 3 ? kubelet : MIXES.requests)(index, microseconds);
    return write(`journal-${megabytes}.log`, { source, megabytes, wrap });
  },
  "JSON format": (megabytes) => write(`json-${megabytes}.log`, { source: MIXES.requests, megabytes, wrap: json }),
  "a CloudWatch export": (megabytes) => write(`cloudwatch-${megabytes}.json`, { source: MIXES.requests, megabytes, wrap: cloudWatch, around: ['{\n    "events": [', "\n    ]\n}\n"] }),
  "a node's bundle": (megabytes) => {
    const [node, pod] = [`node-${megabytes}`, (name: string): string => `pods/kube-system_${name}-cp-1_860b113dbc1b14c9815301a4aa0c14d5/${name}/0.log`];
    write(join(node, pod("kube-apiserver")), { source: MIXES.requests, megabytes: megabytes * 0.7, wrap: cri });
    write(join(node, pod("etcd")), { source: etcd, megabytes: megabytes * 0.1, wrap: cri, isBare: true });
    write(join(node, "journal.log"), { source: kubelet, megabytes: megabytes * 0.2, wrap: journal("kubelet[911]"), isBare: true });
    return join(folder, node);
  },
};

const failure = (name: string): string =>
  `dispatcher.go:225] Failed calling webhook, failing closed ${name}: failed calling webhook "${name}": failed to call webhook: Post "https://s.n.svc:443/": EOF`;
const counted = (name: string, records: number, source: Source): string => write(`${name}-${records}.log`, { source, records });

/** A node's name, and then one word that repeats it. */
export function repeatedName(times: number): string {
  return write(`name-${times}.log`, { source: (index, at) => line("I", `cacher.go:1] ${index ? "worker-7.".repeat(times) : "GET /api/v1/nodes/worker-7"}`, at), records: 2 });
}

/** A folder as one file, which the page can be given too. */
function packed(name: string): string {
  const path = join(folder, `${name}.tar`);
  if (!existsSync(path)) execFileSync("tar", ["-cf", path, "-C", folder, name]);
  return path;
}

/** Operators, each with a webhook, a Service and a pod. Every tenth pod is not ready, and its webhook fails. */
function job(operators: number): string {
  const objects: Source = (index) => {
    const isReady = index % 10 > 0;
    const metadata = { name: "hook", namespace: `team-${index}`, creationTimestamp: `${iso(0).slice(0, 19)}Z` };
    const container = { name: "hook", ready: isReady, restartCount: isReady ? 0 : 4, state: isReady ? { running: {} } : { waiting: { reason: "CrashLoopBackOff" } } };
    const items = [
      { kind: "ValidatingWebhookConfiguration", metadata: { name: `hook${index}` }, webhooks: [{ name: `hook${index}.example.com`, clientConfig: { service: { name: "hook", namespace: metadata.namespace, port: 443 } } }] },
      { kind: "Service", metadata, spec: { selector: { app: "hook" }, ports: [{ port: 443, targetPort: 9443 }] } },
      { kind: "Pod", metadata: { ...metadata, name: "hook-7d9f8b6c5-x2x9z", labels: { app: "hook" } }, spec: { nodeName: "worker", containers: [{ name: "hook", image: "hook:1" }] }, status: { phase: "Running", conditions: [{ type: "Ready", status: isReady ? "True" : "False" }], containerStatuses: [container] } },
    ];
    return items.map((item) => `${JSON.stringify({ apiVersion: "v1", ...item }, null, 4)}\n`).join("");
  };
  const failedCall: Source = (index, at) => line("W", failure(`hook${index * 10}.example.com`).replace("s.n.svc", `hook.team-${index * 10}.svc`).replace("EOF", "dial tcp 10.96.0.9:443: connect: connection refused"), at);
  write(`job-${operators}/objects.json`, { source: objects, records: operators, isBare: true });
  write(`job-${operators}/kube-apiserver.log`, { source: failedCall, records: operators / 10 });
  return packed(`job-${operators}`);
}

/** Each on a node of its own, with the same fault of etcd. */
function replicas(count: number): string {
  const log = readFileSync("tests/logs/recorded/1.29.4-etcd.log", "utf8");
  for (let node = 0; node < count; node++) {
    const pod = `replicas-${count}/cp-${node}/pods/kube-system_kube-apiserver-cp-${node}_860b113dbc1b14c9815301a4aa0c14d5`;
    write(`${pod}/kube-apiserver/0.log`, { source: () => log.replaceAll("10.0.0.10", `10.0.${node >> 8}.${node % 256}`), records: 1, isBare: true });
  }
  return packed(`replicas-${count}`);
}

/** Each shape at a part of its full size. */
export const STRESS: Record<string, (part: number) => string> = {
  "a job with 30,000 objects": (part) => job(1e4 * part),
  "300 replicas": (part) => replicas(300 * part),
  "1,000,000 errors, each with another port": (part) =>
    counted("ports", 1e6 * part, (index, at) => line("W", failure("hook.example.com").replace("EOF", `tls: bad record MAC from 10.244.${index % 251}.7:${32768 + (index % 28001)}`), at)),
  "100,000 webhooks": (part) => counted("hooks", 1e5 * part, (index, at) => line("W", failure(`hook${index}.example.com`), at)),
  "100,000 API groups": (part) => counted("groups", 1e5 * part, (index, at) => line("I", `handler.go:275] Adding GroupVersion g${index}.example.com v1 to ResourceManager`, at)),
  "10,000 restarts": (part) => counted("restarts", 1e4 * part * START_UP.length, startUp),
  "1,000,000 traces": (part) => counted("many-traces", 1e6 * part, MIXES.traces),
  "18,000,000 lines, newest first": (part) => counted("reverse", 18e6 * part, (index) => line("I", "cacher.go:1] a", time(18e6 * part - index))),
  "one line of 100 MB": (part) => write(`flat-${100 * part}.log`, { source: MIXES.traces, megabytes: 100 * part, wrap: (record) => record.replace(/\s+/g, " ") }),
  "an unfinished trace and 5 MB of indented lines": (part) =>
    counted("indented", 2.5e5 * part, (index, at) => (index ? "    an indented line\n" : `${MIXES.traces(0, at).split("\n")[0]}\n`)),
  "20,000 faults of etcd, each with its effects": (part) =>
    counted("joins", 6e4 * part, (index) => {
      const at = 10e6 + Math.floor(index / 3) * 600e6 + (index % 3) * 1e6;
      const slowSync = JSON.stringify({ level: "warn", ts: `${iso(at)}Z`, caller: "wal/wal.go:805", msg: "slow fdatasync", took: "4.1s", "expected-duration": "1s" });
      const effects = [`status.go:71] apiserver received an error that is not an metav1.Status: etcdserver: request timed out`, failure(`hook${index}.example.com`)];
      return index % 3 ? line("E", effects[(index % 3) - 1] ?? "", at) : `${slowSync}\n`;
    }),
};
