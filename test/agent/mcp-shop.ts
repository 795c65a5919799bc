// An MCP server over stdio whose tools end in the ways that real ones do. It logs each call to the file in its argument.
import { NodeRuntime, NodeStdio } from "@effect/platform-node"
import { Context, Effect, Layer, Logger } from "effect"
import { McpProtocol, McpSchema, McpServer } from "effect/ai"
import { appendFileSync } from "node:fs"

const text = (text) => ({ type: "text", text })
const image = (size) => ({ type: "image", mimeType: "image/png", data: new Uint8Array(size).fill(7) })

const tools = {
  slow: Effect.never,
  slow_lookup: Effect.never,
  crash: Effect.sync(() => process.exit(1)),
  declined: Effect.succeed({ isError: true, content: [text("Card declined"), text("Try another")] }),
  chart: Effect.succeed({ content: [text("Sales"), image(3)] }),
  photo: Effect.succeed({ content: [image(100_000)] })
}

const register = McpServer.McpServer.use((server) =>
  Effect.forEach(Object.entries(tools), ([name, result]) =>
    server.addTool({
      tool: new McpSchema.Tool({
        name,
        inputSchema: { type: "object" },
        ...(name === "slow_lookup" && { annotations: { readOnlyHint: true } })
      }),
      annotations: Context.empty(),
      handle: () => {
        appendFileSync(process.argv[2], `${name}\n`)
        return Effect.map(result, (fields) => new McpSchema.CallToolResult(fields))
      }
    })
  )
)

Layer.effectDiscard(register).pipe(
  Layer.provide(McpServer.layerStdio({ name: "shop", version: "1", protocols: [McpProtocol.v2025_11_25] })),
  Layer.provide([NodeStdio.layer, Layer.succeed(Logger.LogToStderr, true)]),
  Layer.launch,
  NodeRuntime.runMain
)
