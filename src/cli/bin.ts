#!/usr/bin/env node
/**
 * The `effect-stategraph` command. Only it needs the optional `@effect/platform-node`.
 */
try {
  import.meta.resolve("@effect/platform-node")
} catch {
  console.error("The command needs @effect/platform-node. Install it with: npm install @effect/platform-node@~4.2.1")
  process.exit(1)
}

await import("./internal/main.ts")
