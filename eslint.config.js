import js from "@eslint/js";
import { defineConfig } from "eslint/config";
import typescript from "typescript-eslint";

export default defineConfig(
  { ignores: ["dist", "target", "fuzz", "test-results"] },
  js.configs.recommended,
  typescript.configs.recommended,
  // The compiler checks names, in the JavaScript too.
  { rules: { "no-undef": "off" } },
);
