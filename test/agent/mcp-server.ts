// An MCP server over stdio, for the agent's tests.
import { NodeRuntime, NodeStdio } from "@effect/platform-node"
import { Effect, Layer, Logger, Schema } from "effect"
import { McpProtocol, McpServer, Tool, Toolkit } from "effect/ai"

const toolkit = Toolkit.make(
  Tool.make("double", { parameters: Schema.Struct({ n: Schema.Int }), success: Schema.Int }),
  Tool.make("wipe", { success: Schema.String })
)

McpServer.toolkit(toolkit).pipe(
  Layer.provide(toolkit.toLayer({ double: ({ n }) => Effect.succeed(n * 2), wipe: () => Effect.succeed("wiped") })),
  Layer.provide(McpServer.layerStdio({ name: "numbers", version: "1", protocols: [McpProtocol.v2025_11_25] })),
  Layer.provide([NodeStdio.layer, Layer.succeed(Logger.LogToStderr, true)]),
  Layer.launch,
  NodeRuntime.runMain
)
