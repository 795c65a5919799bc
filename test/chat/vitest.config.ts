import { defineConfig } from "vitest/config"

export default defineConfig({
  test: { include: ["test/chat/*.chat.ts"], testTimeout: 240_000, hookTimeout: 120_000 }
})
