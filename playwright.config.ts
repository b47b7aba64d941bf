import { defineConfig } from "@playwright/test";
import { chromiumOptions } from "./tests/browser/site.ts";

export default defineConfig({
  testDir: "tests/browser",
  forbidOnly: true,
  workers: 1,
  reporter: "list",
  timeout: 60_000,
  expect: { timeout: 15_000 },
  use: { launchOptions: chromiumOptions, viewport: { width: 1440, height: 900 }, permissions: ["clipboard-read", "clipboard-write"], actionTimeout: 15_000 },
});
