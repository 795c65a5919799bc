/** What `npm start` runs: the weather agent, then a runaway loop. */
console.log("== An agent calls a tool and answers ==")
await import("./weather.ts")

if (!process.exitCode) {
  console.log("\n== A runaway loop is caught, then continued ==")
  await import("./runaway.ts")
}
