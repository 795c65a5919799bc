import { defineConfig } from "vitest/config"

export default defineConfig({
  ssr: { resolve: { conditions: ["effect-stategraph-source"] } },
  test: { include: ["test/llama/*.llama.ts"], globalSetup: "test/llama/server.ts", testTimeout: 600_000 }
})
