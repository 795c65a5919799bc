// npm run -s conformance -- FILE
import { NodeRuntime } from "@effect/platform-node"
import { Console, Effect } from "effect"
import { Checkpointer } from "effect-stategraph"
import { resolve } from "node:path"
import { readCases } from "./cases.ts"
import { replay } from "./replayer.ts"

const [file] = process.argv.slice(2)
if (file === undefined) {
  console.error("usage: npm run -s conformance -- FILE")
  process.exit(2)
}

Effect.forEach(readCases(resolve(process.env.INIT_CWD ?? ".", file)), ({ calls, graph, id }) =>
  Effect.flatMap(Effect.provide(replay({ id, graph, calls }), Checkpointer.layerMemory), (observed) =>
    Console.log(JSON.stringify({ id, observed }))
  )
).pipe(NodeRuntime.runMain)
