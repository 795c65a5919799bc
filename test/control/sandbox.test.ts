import { NodeFileSystem } from "@effect/platform-node"
import { describe, expect, it } from "@effect/vitest"
import { Cause, Effect, Fiber, FileSystem, Layer, Schema } from "effect"
import { Agent, Sandbox, START, State, StateGraph, Workers } from "effect-stategraph"
import { TestModel } from "effect-stategraph/testing"
import { Tool, Toolkit } from "effect/ai"
import { TestClock } from "effect/testing"
import { disk, reading, sandbox } from "./sandbox-fixtures.ts"

class Boom extends Schema.TaggedError()("Boom", { cause: Schema.optionalKey(Schema.Defect()) }) {}

const kitOf = (options) =>
  Toolkit.make(
    Tool.make("work", {
      parameters: Schema.Struct({ text: Schema.String }),
      success: Schema.String,
      failure: Boom,
      ...options
    })
  )
const kit = kitOf()
const echo = ({ text }) => Effect.succeed(text)
const tools = ["work"]
const under = (policy, work, toolkit = kit) =>
  Effect.provide(Layer.provideMerge(toolkit.toLayer({ work }), sandbox(policy)))
const call = (text = "a", toolkit = kit) => Sandbox.call(toolkit, "work", { text })

/** Handlers that capture their FileSystem when they are built. */
const readers = (onError, toolkit = kit) =>
  toolkit.toLayer(FileSystem.FileSystem.useSync((fs) => ({ work: ({ text }) => onError(fs.readFileString(text)) })))

describe("call", () => {
  it.effect("takes and gives decoded values", () => {
    const dates = kitOf({ parameters: Schema.Struct({ at: Schema.Date }), success: Schema.Date })
    return Sandbox.call(dates, "work", { at: new Date(1) }).pipe(
      Effect.map((result) => expect(result).toEqual(new Date(2))),
      under({ tools: ["*"] }, ({ at }) => Effect.succeed(new Date(at.getTime() + 1)), dates)
    )
  })

  it.effect("checks the exact name, before the look-up", () =>
    Effect.gen(function* () {
      for (const name of ["work", "absent"]) {
        const error = yield* Effect.flip(Sandbox.call(kit, name, { text: "a" }))
        expect(error).toMatchObject({ _tag: "PermissionDeniedError", grant: "tools", target: name })
      }
      expect((yield* Effect.flip(Sandbox.call(kit, "Work", {}))).reason._tag).toBe("ToolNotFoundError")
    }).pipe(under({ tools: ["Work", "wor*"] }, () => Effect.die("ran")))
  )

  for (const failureMode of ["error", "return"]) {
    const toolkit = kitOf({ failureMode })

    it.effect(`fails with the tool's failure or bad arguments, in mode ${failureMode}`, () =>
      Effect.gen(function* () {
        expect(yield* Effect.flip(call("a", toolkit))).toBeInstanceOf(Boom)
        expect((yield* Effect.flip(call(1, toolkit))).reason._tag).toBe("ToolParameterValidationError")
      }).pipe(under({ tools }, () => Effect.fail(new Boom()), toolkit))
    )

    it.effect.each([
      ["dies of", Effect.orDie, "PermissionDeniedError"],
      ["passes on", (read) => read, "PermissionDeniedError"],
      ["wraps", Effect.mapError((cause) => new Boom({ cause })), "PermissionDeniedError"],
      ["replaces", Effect.mapError(() => new Boom()), "Boom"]
    ])(`reports a denial that the handler %s, in mode ${failureMode}`, ([, onError, tag]) =>
      Effect.gen(function* () {
        const { box } = yield* disk
        const services = Layer.provideMerge(readers(onError, toolkit), sandbox({ tools, read: [box] }))
        const error = yield* Effect.flip(Effect.provide(call(`${box}/leak`, toolkit), services))
        expect(error).toMatchObject({ _tag: tag, ...(tag !== "Boom" && { grant: "read", target: `${box}/leak` }) })
      })
    )
  }

  it.effect("leaves another defect a defect", () =>
    Effect.sandbox(call()).pipe(
      Effect.flip,
      Effect.map((cause) => expect(Cause.hasDies(cause)).toBe(true)),
      under({ tools }, () => Effect.die("bug"))
    )
  )

  it.effect("interrupts the handler after 60 seconds by default", () => {
    let stopped = false
    return Effect.gen(function* () {
      const fiber = yield* Effect.forkChild(Effect.flip(Sandbox.narrow(call(), { limits: { timeout: "1 hour" } })))
      yield* TestClock.adjust(59_999)
      expect(stopped).toBe(false)
      yield* TestClock.adjust(1)
      expect(yield* Fiber.join(fiber)).toMatchObject({ _tag: "ToolTimeoutError", tool: "work", millis: 60_000 })
      expect(stopped).toBe(true)
    }).pipe(under({ tools }, () => Effect.onInterrupt(Effect.never, () => Effect.sync(() => (stopped = true)))))
  })

  it.effect("limits the result in bytes, to 1 MiB by default", () =>
    Effect.gen(function* () {
      const small = Sandbox.narrow({ limits: { maxResultBytes: 6 } })
      expect(yield* small(call("éé"))).toBe("éé")
      expect(yield* Effect.flip(small(call("ééa")))).toMatchObject({ _tag: "ResultTooLargeError", bytes: 7, limit: 6 })
      expect((yield* Effect.flip(call("a".repeat(2 ** 20)))).limit).toBe(2 ** 20)
    }).pipe(under({ tools }, echo))
  )
})

describe("policies", () => {
  it("extend keeps what was granted", () => {
    const base = { tools: ["a"], network: ["https://example.com"], limits: { timeout: 1, maxResultBytes: 2 } }
    expect(Sandbox.extend(base, { tools: ["a", "b"], read: ["in"], limits: { timeout: 3 } })).toEqual({
      tools: ["a", "b"],
      network: ["https://example.com"],
      read: ["in"],
      limits: { timeout: 3, maxResultBytes: 2 }
    })
  })

  it.effect.each([
    ["network", { network: ["example.com"] }],
    ["network", { network: ["https://example.com/v1"] }],
    ["network", { network: ["https://*.example.com"] }],
    ["read", { read: [""] }],
    ["write", { write: "/" }],
    ["limits.timeout", { limits: { timeout: 0 } }],
    ["limits.timeout", { limits: { timeout: "soon" } }],
    ["limits.maxResultBytes", { limits: { maxResultBytes: NaN } }]
  ])("a bad %s is refused", ([key, policy]) =>
    Effect.map(Effect.flip(Layer.build(sandbox(policy))), (error) =>
      expect(error).toMatchObject({ _tag: "InvalidPolicyError", key })
    )
  )

  it.effect("narrow confines a captured service, on that fiber alone", () =>
    Effect.gen(function* () {
      const { box, out } = yield* disk
      const read = call(`${out}/file`)
      const [narrowed, free] = yield* Effect.all([Effect.flip(Sandbox.narrow(read, { read: [box] })), read], {
        concurrency: 2
      }).pipe(Effect.provide(Layer.provideMerge(readers(Effect.orDie), sandbox({ tools, read: [box, out] }))))
      expect([narrowed.grant, free]).toEqual(["read", "out"])
    })
  )

  const onWorker = (layer) =>
    Effect.map(Layer.build(Workers.layer({ other: { layer } })), (workers) => (work) => {
      const graph = StateGraph.make(State.make({ seen: Schema.Array(Schema.String) }))
        .addNode("a", () => Effect.map(work, (seen) => ({ seen })))
        .addEdge(START, "a")
        .compile()
      const run = Workers.place(graph, { a: "other" }).invoke({ seen: [] })
      return Effect.map(Effect.provide(run, workers), ({ seen }) => seen)
    })

  it.effect.each([
    ["narrow", (wide) => Effect.succeed(Sandbox.narrow(wide))],
    ["a nested Layer", (wide) => Effect.succeed(Effect.provide(Sandbox.layer(wide)))],
    ["a Layer over a new FileSystem", (wide) => Effect.succeed(Effect.provide(sandbox(wide), { local: true }))],
    ["a sandbox built outside", (wide) => Effect.map(Layer.build(sandbox(wide)), (built) => Effect.provide(built))],
    ["a worker's sandbox", (wide) => onWorker(sandbox(wide))]
  ])("%s does not widen", ([, widening]) =>
    Effect.gen(function* () {
      const { box, out, root } = yield* disk
      const widen = yield* widening({ tools: ["*"], read: [root] })
      const tries = [reading(`${box}/file`), reading(`${out}/file`), Effect.map(Effect.flip(call()), (e) => e.grant)]
      expect(yield* widen(Effect.all(tries)).pipe(under({ read: [box] }, echo))).toEqual(["ok", "read", "tools"])
    })
  )

  it.effect("a call guards a plain FileSystem that was provided over the sandbox's", () =>
    Effect.gen(function* () {
      const { out } = yield* disk
      const run = Effect.provide(call(`${out}/file`), NodeFileSystem.layer)
      expect(yield* run.pipe(under({ tools }, ({ text }) => reading(text)))).toBe("read")
    })
  )
})

describe("the tool node", () => {
  const told = (...calls) =>
    Agent.make({ toolkit: kit })
      .invoke({ messages: "q" })
      .pipe(
        Effect.map(({ messages }) => messages[2].content.map((part) => [part.isFailure, part.result])),
        Effect.provide(
          TestModel.layer([{ toolCalls: calls.map(([name, text]) => ({ name, params: { text } })) }, "done"], {
            strict: true
          })
        )
      )

  it.effect("tells the model of a tool that is not granted, whether or not it exists", () =>
    Effect.gen(function* () {
      expect(yield* told(["work", "a"], ["absent", "a"])).toEqual([
        [true, `The sandbox has no "tools" grant for "work"`],
        [true, `The sandbox has no "tools" grant for "absent"`]
      ])
    }).pipe(under({}, () => Effect.die("ran")))
  )

  it.effect("confines a handler's files", () =>
    Effect.gen(function* () {
      const { box } = yield* disk
      const services = Layer.provideMerge(readers(Effect.orDie), sandbox({ tools, read: [box] }))
      expect(yield* Effect.provide(told(["work", `${box}/file`], ["work", `${box}/leak`]), services)).toEqual([
        [false, "box"],
        [true, `The sandbox has no "read" grant for "${box}/leak"`]
      ])
    })
  )

  it.effect("applies the limits to each call", () =>
    Effect.gen(function* () {
      const fiber = yield* Effect.forkChild(told(["work", "slow"], ["work", "a".repeat(9)], ["work", "fine"]))
      yield* TestClock.adjust("1 second")
      expect(yield* Fiber.join(fiber)).toEqual([
        [true, expect.stringContaining("stopped after 1000 ms")],
        [true, expect.stringContaining("11 bytes is over the limit of 10")],
        [false, "fine"]
      ])
    }).pipe(
      under({ tools, limits: { timeout: "1 second", maxResultBytes: 10 } }, (args) =>
        args.text === "slow" ? Effect.never : echo(args)
      )
    )
  )

  it.effect("still fails with a tool's own failure", () =>
    Effect.flip(told(["work", "a"])).pipe(
      Effect.map((error) => expect(error).toBeInstanceOf(Boom)),
      under({ tools }, () => Effect.fail(new Boom()))
    )
  )
})
