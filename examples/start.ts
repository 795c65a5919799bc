/** What `npm start` runs: the weather agent, a runaway loop, then a release brief. */
console.log("== An agent calls a tool and answers ==")
await import("./weather.ts")

if (!process.exitCode) {
  console.log("\n== A runaway loop is caught, then continued ==")
  await import("./runaway.ts")
}

if (!process.exitCode) {
  console.log("\n== A loop plans, searches and repairs until a checker is satisfied ==")
  await import("./release-brief/demo.ts")
}
