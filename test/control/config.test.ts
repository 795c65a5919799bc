import { NodeFileSystem } from "@effect/platform-node"
import { expect, it } from "@effect/vitest"
import { ConfigProvider, Duration, Effect, FileSystem, Redacted, Schema } from "effect"
import { Loop, RuntimeConfig, START, State, StateGraph } from "effect-stategraph"
import { writeFileSync } from "node:fs"
import { inspect } from "node:util"

const scenario = (name, content, env, body) =>
  it.effect(name, () =>
    Effect.gen(function* () {
      const directory = yield* (yield* FileSystem.FileSystem).makeTempDirectoryScoped()
      const file = `${directory}/config.yaml`
      if (content !== undefined) writeFileSync(file, content)
      yield* body(file, directory)
    }).pipe(Effect.provide([NodeFileSystem.layer, ConfigProvider.layer(ConfigProvider.fromEnv({ env }))]))
  )

const clean = `runtime:
  loopMaxIterations: 3
  graphConcurrency: 2
sandbox:
  tools: "*"
  network:
    - https://example.com
  read: [input, /data]
  write: []
  limits:
    timeout: 5 seconds
    maxResultBytes: 100
model:
  url: http://localhost:8080/v1
  name: small
  timeout: 2 minutes
  temperature: 0
  topP: 0.9
  maxOutputTokens: 50
  seed: 7
`

for (const [name, content] of Object.entries({
  clean,
  "with a byte-order mark and CRLF": `\uFEFF${clean.replaceAll("\n", "\r\n")}`,
  "with other spacing": `---\n${clean.replaceAll("  ", "    ").replaceAll(": ", " :   ").replaceAll("\n", "  # note\n\n")}`,
  "with capitals in values": clean.replace("seconds", "Seconds").replace("https://example.com", "HTTPS://Example.com/")
})) {
  scenario(`reads a file ${name}`, content, {}, function* (file, directory) {
    expect(yield* RuntimeConfig.load({ file })).toEqual({
      runtime: { loopMaxIterations: 3, graphConcurrency: 2 },
      sandbox: {
        tools: ["*"],
        network: ["https://example.com"],
        read: [`${directory}/input`, "/data"],
        write: [],
        limits: { timeout: Duration.seconds(5), maxResultBytes: 100 }
      },
      model: {
        url: "http://localhost:8080/v1",
        name: "small",
        timeout: Duration.minutes(2),
        temperature: 0,
        topP: 0.9,
        maxOutputTokens: 50,
        seed: 7
      }
    })
  })
}

for (const content of ["", "# nothing\n", "runtime:\nmodel:\n  name:\n"]) {
  scenario(`sets nothing for ${JSON.stringify(content)}, as for no file`, content, {}, function* (file) {
    const nothing = { runtime: {}, sandbox: {}, model: {} }
    expect([yield* RuntimeConfig.load({ file }), yield* RuntimeConfig.load()]).toEqual([nothing, nothing])
  })
}

const env = {
  RUNTIME_LOOP_MAX_ITERATIONS: " 9 ",
  SANDBOX_TOOLS: "a, b",
  SANDBOX_READ: "here",
  SANDBOX_NETWORK: ",",
  SANDBOX_LIMITS_TIMEOUT: "1 second",
  MODEL_URL: " ",
  MODEL_NAME: "7",
  MODEL_TOP_P: "0.5",
  MODEL_API_KEY: "hunter2\r"
}

scenario("the environment overrides key by key, and holds the secret", clean, env, function* (file) {
  const loaded = yield* RuntimeConfig.load({ file })
  expect(loaded).toMatchObject({
    runtime: { loopMaxIterations: 9, graphConcurrency: 2 },
    sandbox: {
      tools: ["a", "b"],
      read: ["here"],
      network: [],
      limits: { timeout: Duration.seconds(1), maxResultBytes: 100 }
    },
    model: { url: "http://localhost:8080/v1", name: "7", topP: 0.5 }
  })
  expect(Redacted.value(loaded.model.apiKey)).toBe("hunter2")
  expect(JSON.stringify(loaded) + inspect(loaded, { depth: 9 })).not.toMatch("hunter2")
})

for (const [content, key, cause] of [
  [undefined, undefined, "does not exist"],
  ["model: [hunter2", undefined, "not valid YAML"],
  ["model:\n\tname: a", undefined, "line 2"],
  ["model: {}\nmodel: {}", undefined, "not valid YAML"],
  ["- a", undefined, "must be a mapping"],
  [Buffer.from(`\uFEFF${clean}`, "utf16le"), undefined, "not UTF-8"],
  ["#".repeat(2 ** 20 + 1), undefined, "larger than 1 MiB"],
  ["Runtime: {}", "Runtime", "The keys are: runtime, sandbox, model"],
  ["__proto__: {}", "__proto__", "not a known key"],
  ["runtime: { loopmaxiterations: 1 }", "runtime.loopmaxiterations", "loopMaxIterations"],
  ["runtime: [3]", "runtime", "must be a mapping"],
  ["runtime: { loopMaxIterations: 0 }", "runtime.loopMaxIterations", "positive integer"],
  ["runtime: { graphConcurrency: 1.5 }", "runtime.graphConcurrency", "positive integer"],
  ["sandbox: { limits: { timeout: 30 } }", "sandbox.limits.timeout", "with its unit"],
  ["sandbox: { network: [example.com] }", "sandbox.network", "origins"],
  ["sandbox: { read: [a, ''] }", "sandbox.read", "directories"],
  ["model: { apiKey: hunter2 }", "model.apiKey", "MODEL_API_KEY"],
  ["model: { url: 'https://me:hunter2@example.com' }", "model.url", "password"],
  ["model: { topP: 2 }", "model.topP", "0 to 1"]
]) {
  scenario(`names the file, ${String(key ?? "no key")} and "${String(cause)}"`, content, {}, function* (file) {
    const error = yield* Effect.flip(RuntimeConfig.load({ file }))
    expect([error._tag, error.file, error.key]).toEqual(["InvalidConfigError", file, key])
    for (const part of [file, key ?? "", cause]) expect(error.message).toContain(part)
    expect(inspect(error)).not.toMatch("hunter2")
  })
}

scenario("refuses a directory", "", {}, function* (_, file) {
  expect((yield* Effect.flip(RuntimeConfig.load({ file }))).message).toMatch("not a regular file")
})

scenario("names a bad variable", clean, { RUNTIME_GRAPH_CONCURRENCY: "many" }, function* (file) {
  const error = yield* Effect.flip(RuntimeConfig.load({ file }))
  expect([error.file, error.key]).toEqual([undefined, "RUNTIME_GRAPH_CONCURRENCY"])
})

scenario("its Layer gives a Loop its limit", clean, {}, function* (file) {
  const graph = StateGraph.make(State.make({ n: Schema.Int }))
    .addNode("a", ({ n }) => Effect.succeed({ n: n + 1 }))
    .addEdge(START, "a")
    .compile()
  const loop = Loop.make({ graph, bind: (n) => ({ n }), update: (_, { n }) => n, done: () => false })
  const both = Effect.all([Effect.flip(loop.run(0)), RuntimeConfig.RuntimeConfig])
  expect(yield* Effect.provide(both, RuntimeConfig.layer({ file }))).toMatchObject([
    { limit: 3, state: 3 },
    { model: { name: "small" } }
  ])
})
