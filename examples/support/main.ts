/** One turn of a support conversation in support.db. Each command is a process of its own. */
import { NodeRuntime } from "@effect/platform-node"
import { Console, Effect, Layer } from "effect"
import { Messages, type ToolNode } from "effect-stategraph"
import { SqlCheckpointer } from "effect-stategraph/sql"
import { modelOr } from "../model.ts"
import { layer, Support } from "./agent.ts"
import { script, ShopStandIn } from "./standIns.ts"

const [command = "", id, text] = process.argv.slice(2)
if (!["say", "approve", "reject"].includes(command) || !id || (command === "say" && !text)) {
  console.error("usage: main.ts say THREAD TEXT | approve THREAD | reject THREAD [REASON]")
  process.exit(2)
}

const program = Effect.gen(function* () {
  const threads = yield* Support
  const decide = Effect.flatMap(threads.state(id), ({ questions }) => {
    const decision: ToolNode.Decision =
      command === "approve" ? { decision: "approve" } : { decision: "reject", reason: text }
    return threads.answer(id, Object.fromEntries(questions.map((question) => [question.id, decision])))
  })
  const outcome = yield* command === "say" ? threads.start(id, { messages: text }) : decide
  for (const { question } of outcome.checkpoint.questions)
    yield* Console.log(`Waiting for a person: ${JSON.stringify(question)}`)
  if (outcome._tag === "Done") yield* Console.log(`Agent: ${Messages.answer(outcome.output.messages)}`)
  yield* Console.log("Spent so far:", (yield* threads.state(id)).spent)
})

program.pipe(
  Effect.provide(Layer.provide(layer, [ShopStandIn, modelOr(script), SqlCheckpointer.layerSqlite("support.db")])),
  NodeRuntime.runMain
)
