/** One turn of a research job in research.db. Each command is a process of its own. */
import { NodeRuntime } from "@effect/platform-node"
import { Console, Effect, Layer } from "effect"
import { Messages, type ToolNode } from "effect-stategraph"
import { SqlCheckpointer } from "effect-stategraph/sql"
import { modelOr } from "../model.ts"
import { layer, Research } from "./agents.ts"
import { costTable } from "./report.ts"
import { script, SourcesStandIn } from "./standIns.ts"

const [command = "", id, text] = process.argv.slice(2)
if (!["ask", "approve", "reject", "continue"].includes(command) || !id || (command === "ask" && !text)) {
  console.error("usage: main.ts ask JOB QUESTION | approve JOB | reject JOB [REASON] | continue JOB")
  process.exit(2)
}

const program = Effect.gen(function* () {
  const jobs = yield* Research
  const decide = Effect.flatMap(jobs.state(id), ({ questions }) => {
    const decision: ToolNode.Decision =
      command === "approve" ? { decision: "approve" } : { decision: "reject", reason: text }
    return jobs.answer(id, Object.fromEntries(questions.map((question) => [question.id, decision])))
  })
  const outcome = yield* command === "ask"
    ? jobs.start(id, { messages: text })
    : command === "continue"
      ? jobs.continue(id)
      : decide
  for (const { path, question } of outcome.checkpoint.questions)
    yield* Console.log(`${path.at(-1)} waits for a person: ${JSON.stringify(question)}`)
  if (outcome._tag === "Done") yield* Console.log(`Report: ${Messages.answer(outcome.output.messages)}`)
  yield* Console.log(`\n${costTable(yield* jobs.state(id))}`)
})

program.pipe(
  Effect.provide(Layer.provide(layer, [SourcesStandIn, modelOr(script), SqlCheckpointer.layerSqlite("research.db")])),
  NodeRuntime.runMain
)
