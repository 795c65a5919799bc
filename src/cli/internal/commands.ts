/**
 * The subcommands and their flags.
 */
import * as Argument from "effect/cli/Argument"
import * as Command from "effect/cli/Command"
import * as Flag from "effect/cli/Flag"
import * as Console from "effect/Console"
import * as Effect from "effect/Effect"
import { analyze as analyzeGraph, toMermaid } from "../../graph/internal.ts"
import { overview } from "../../sql/internal.ts"
import { checkMetadata, STATUSES } from "../../threads/internal.ts"
import { actingCommands } from "./actingCommands.ts"
import { UnboundedCycleError } from "./errors.ts"
import { integer, json, ofThread, optional, output, store } from "./flags.ts"
import { loadGraph } from "./module.ts"
import { makeOperator } from "./operator.ts"
import { openStore } from "./store.ts"
import * as browse from "./browse.ts"
import * as print from "./print.ts"

const ofModule = {
  file: Argument.String("module").pipe(Argument.withDescription("A module that exports a compiled graph")),
  name: optional(Flag.String("export"), "Which export, if the module has several graphs"),
  json
}

const draw = Command.make("draw", ofModule, ({ file, json, name }) =>
  Effect.flatMap(loadGraph(file, name), (graph) =>
    output(json, { mermaid: toMermaid(analyzeGraph(graph)) }, ({ mermaid }) => mermaid.trimEnd())
  )
).pipe(Command.withDescription("Draws a graph as a Mermaid flowchart"))

const requireBounds = Flag.Boolean("require-bounds").pipe(
  Flag.withDescription("Fails if a cycle has no bound"),
  Flag.withDefault(false)
)

const analyze = Command.make("analyze", { ...ofModule, requireBounds }, ({ file, json, name, requireBounds }) =>
  Effect.gen(function* () {
    const analysis = analyzeGraph(yield* loadGraph(file, name))
    if (requireBounds && analysis.unbounded.length > 0) {
      const cycles = analysis.unbounded.map((cycle) => `(${print.cycle(cycle)})`).join(", ")
      return yield* new UnboundedCycleError({
        message:
          `No maxVisits bounds ${cycles}. Give it to a node of each cycle, with no otherwise that leads back in. ` +
          "A router without a path map counts as leading to every node"
      })
    }
    return yield* output(json, analysis, print.analysis)
  })
).pipe(Command.withDescription("Reports a graph's cycles, and its shortest and longest run"))

const threads = Command.make(
  "threads",
  {
    store,
    graph: optional(Flag.String("graph"), "Only this graph's threads"),
    status: optional(Flag.Literals("status", STATUSES), "Only threads with this status"),
    where: optional(Flag.KeyValuePair("where"), "Only threads with this metadata, as KEY=VALUE"),
    limit: integer("limit", 1).pipe(Flag.withDescription("At most this many (100)"), Flag.withDefault(100)),
    json
  },
  ({ graph, json, limit, status, store, where }) =>
    Effect.gen(function* () {
      if (graph !== undefined) yield* browse.describe(graph)
      yield* checkMetadata("where", where)
      yield* output(json, yield* overview({ graph, status, where, limit }), print.threads)
    }).pipe(Effect.provide(openStore(store)))
).pipe(Command.withDescription("Lists a store's threads, the latest first"))

const show = Command.make("show", ofThread, ({ graph, id, json, store }) =>
  Effect.gen(function* () {
    const { standing, state, steps } = yield* browse.thread(yield* browse.find(id, graph), 0)
    yield* output(json, { ...standing, state, history: steps }, print.thread)
  }).pipe(Effect.provide(openStore(store)))
).pipe(Command.withDescription("Shows where a thread stands, its history and its state"))

const inspect = Command.make(
  "inspect",
  {
    store,
    file: optional(Flag.String("module"), "A module that exports the threads, to answer, continue and fork them"),
    port: integer("port", 0, 65535).pipe(Flag.withDescription("The port (any free one)"), Flag.withDefault(0))
  },
  ({ file, port, store }) =>
    Effect.gen(function* () {
      // Loaded here, so that the other commands start without the server and the layout library.
      const { serve } = yield* Effect.promise(() => import("./server.ts"))
      const url = yield* serve(port, yield* makeOperator(store, file))
      yield* Console.log(`The inspector is at ${url}. Stop it with Ctrl-C.`)
      return yield* Effect.never
    }).pipe(Effect.scoped)
).pipe(Command.withDescription("Serves a page on this machine that shows a store's threads"))

export const command = Command.make("effect-stategraph").pipe(
  Command.withDescription("Looks at graphs and their runs"),
  Command.withSubcommands([draw, analyze, threads, show, inspect, ...actingCommands])
)
