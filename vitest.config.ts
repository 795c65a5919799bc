import { defineConfig } from "vitest/config"

export default defineConfig({
  // Tests import the library by its package name and get src/.
  ssr: { resolve: { conditions: ["effect-stategraph-source"] } },
  test: {
    include: ["test/**/*.test.ts", "examples/**/*.test.ts"],
    globalSetup: "test/support/setup.ts",
    // Importing Effect and the library afresh for each file would take minutes, and no test changes a module.
    isolate: false,
    // Many tests wait for a process or a database, so no core is kept free.
    maxWorkers: "100%",
    // No test measures speed, so a timeout only has to catch a hang, even on a busy machine.
    testTimeout: 120_000,
    hookTimeout: 120_000,
    typecheck: { enabled: true, include: ["test/**/*.test-d.ts"], tsconfig: "tsconfig.typetest.json" }
  }
})
