// Serves the release site from a sub-path, as a plain file server would, and starts browsers that need no network.
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import sirv from "sirv";

export const chromiumOptions = {
  executablePath: process.env["CHROMIUM"] ?? "/usr/bin/chromium",
  args: ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--no-first-run"],
};

export interface Site {
  url: string;
  close: () => void;
}

/** The test logs are on the same origin, under /artefacts/. What is under /locked/ and /locked-elsewhere/ needs a login. */
export async function serve(dist = "dist"): Promise<Site> {
  const folders = { "/tools/klogline": sirv(dist, { dev: true }), "/artefacts": sirv("tests/logs", { dev: true }) };
  const server = createServer((request, response) => {
    const url = request.url ?? "";
    if (url.startsWith("/locked/")) return void response.writeHead(302, { location: "/login" }).end();
    if (url.startsWith("/locked-elsewhere/")) return void response.writeHead(302, { location: `http://localhost:${port}/login` }).end();
    if (url === "/login") return void response.writeHead(200, { "content-type": "text/html" }).end("<!doctype html><h1>Log in</h1>");
    const [prefix, files] = Object.entries(folders).find(([prefix]) => url.startsWith(`${prefix}/`)) ?? [];
    if (!prefix || !files) return void response.writeHead(404).end();
    request.url = url.slice(prefix.length);
    files(request, response);
  });
  await new Promise<void>((resolve) => server.listen(0, "127.0.0.1", resolve));
  const { port } = server.address() as AddressInfo;
  return { url: `http://127.0.0.1:${port}/tools/klogline/`, close: () => server.close().closeAllConnections() };
}
