/**
 * Confines what tools and models reach through the services that they are given: which tools run, which origins the
 * `HttpClient` calls, and which directories the `FileSystem` reads and writes. It is not operating-system isolation.
 */
import * as AiError from "effect/ai/AiError"
import type * as Tool from "effect/ai/Tool"
import type * as Toolkit from "effect/ai/Toolkit"
import * as Cause from "effect/Cause"
import * as Context from "effect/Context"
import * as Duration from "effect/Duration"
import * as Effect from "effect/Effect"
import { FileSystem } from "effect/FileSystem"
import { dual } from "effect/Function"
import type { HttpClient } from "effect/http/HttpClient"
import * as Layer from "effect/Layer"
import * as Option from "effect/Option"
import * as Schema from "effect/Schema"
import * as Stream from "effect/Stream"
import { PermissionDeniedError } from "./Denial.ts"
import { guardsFor, reguard } from "./internal/confine.ts"
import * as Grants from "./internal/grants.ts"
import { locate } from "./internal/paths.ts"

export { PermissionDeniedError }

/** The limits of each tool call. */
export interface Limits {
  /** 60 seconds by default. */
  readonly timeout?: Duration.Input | undefined
  /** The size of the result as UTF-8 JSON. 1 MiB by default. */
  readonly maxResultBytes?: number | undefined
}

/** What a sandbox grants. */
export interface Policy {
  /** Exact tool names, or `"*"` for all. */
  readonly tools?: ReadonlyArray<string> | undefined
  /** Exact origins, such as `"https://example.com"`, or `"*"` for all. */
  readonly network?: ReadonlyArray<string> | undefined
  /** Directories that may be read. They need not exist yet. */
  readonly read?: ReadonlyArray<string> | undefined
  /** Directories that may be written, created, renamed and removed. This does not grant reading them. */
  readonly write?: ReadonlyArray<string> | undefined
  readonly limits?: Limits | undefined
}

const TypeId = "~effect-stategraph/Sandbox"

/** The sandbox that `layer` provides. Use it through `call`, `guard` and `narrow`. */
export class Sandbox extends Context.Service<Sandbox, { readonly [TypeId]: unknown }>()("effect-stategraph/Sandbox") {}

interface Walls {
  /** Runs an Effect under this sandbox, and under any that surrounds it. */
  readonly confine: <A, E, R>(work: Effect.Effect<A, E, R>) => Effect.Effect<A, E, R>
  /** Runs an Effect under a further policy. */
  readonly narrow: <A, E, R>(work: Effect.Effect<A, E, R>, to: Policy) => Effect.Effect<A, E | InvalidPolicyError, R>
}

const walls = Sandbox.useSync((sandbox) => sandbox[TypeId] as Walls)

/** The policy's `key` holds something that is not an origin, a directory or a limit. */
export class InvalidPolicyError extends Schema.TaggedError<InvalidPolicyError>()("InvalidPolicyError", {
  key: Schema.String,
  message: Schema.String
}) {}

/** A tool call was interrupted at the time limit. What it had done by then stays done. */
export class ToolTimeoutError extends Schema.TaggedError<ToolTimeoutError>()("ToolTimeoutError", {
  tool: Schema.String,
  millis: Schema.Finite,
  message: Schema.String
}) {}

/** A tool ran, but its result is over the size limit and is withheld. */
export class ResultTooLargeError extends Schema.TaggedError<ResultTooLargeError>()("ResultTooLargeError", {
  tool: Schema.String,
  bytes: Schema.Int,
  limit: Schema.Int,
  message: Schema.String
}) {}

/** The ways in which the sandbox ends a tool call. */
export type CallError = PermissionDeniedError | ToolTimeoutError | ResultTooLargeError

const invalid = (key: string, problem: string) =>
  new InvalidPolicyError({ key, message: `The sandbox policy's "${key}" ${problem}` })

/** Directories become real paths once, so that replacing one with a link later moves no grant. */
const grantsOf = Effect.fnUntraced(function* (fs: FileSystem, policy: Policy) {
  const { maxResultBytes = Infinity, timeout = Infinity } = policy.limits ?? {}
  const timeoutMillis = Option.match(Duration.fromInput(timeout), { onNone: () => 0, onSome: Duration.toMillis })
  if (!(timeoutMillis > 0)) return yield* invalid("limits.timeout", "must be a positive duration")
  if (!(maxResultBytes > 0 && Math.floor(maxResultBytes) === maxResultBytes)) {
    return yield* invalid("limits.maxResultBytes", "must be a positive integer")
  }
  const each = (
    key: "tools" | "network" | "read" | "write",
    settle: (entry: string) => Effect.Effect<string, InvalidPolicyError>
  ) => {
    const entries = policy[key]
    if (entries === undefined) return Effect.undefined
    const isList = Array.isArray(entries) && entries.every((entry) => typeof entry === "string" && entry !== "")
    return isList ? Effect.forEach(entries, settle) : Effect.fail(invalid(key, "must be a list of non-empty strings"))
  }
  const directories = (key: "read" | "write") =>
    each(key, (path) =>
      Effect.mapBoth(locate(fs, path, true), {
        onSuccess: ([place]) => place.real,
        onFailure: (error) => invalid(key, `holds ${JSON.stringify(path)}, which cannot be resolved: ${error.message}`)
      })
    )
  return {
    key: Grants.freshKey(),
    tools: yield* each("tools", Effect.succeed),
    network: yield* each("network", (text) => {
      const origin = Grants.originOf(text)
      return origin
        ? Effect.succeed(origin)
        : Effect.fail(invalid("network", `must hold "*" or origins such as "https://example.com", with no path`))
    }),
    read: yield* directories("read"),
    write: yield* directories("write"),
    timeoutMillis,
    maxResultBytes
  } satisfies Grants.Grants
})

/**
 * Combines two policies into one that grants whatever either does. A limit in `more` replaces the one in `policy`.
 *
 * **Example** (Adding a tool to a policy)
 *
 * ```ts
 * import { Sandbox } from "effect-stategraph"
 *
 * const policy = Sandbox.extend({ tools: ["search"], read: ["notes"] }, { tools: ["summarise"] })
 *
 * console.log(policy.tools, policy.read) // => [ 'search', 'summarise' ] [ 'notes' ]
 * ```
 */
export const extend: {
  (more: Policy): (policy: Policy) => Policy
  (policy: Policy, more: Policy): Policy
} = dual(2, (policy: Policy, more: Policy): Policy => {
  const both = (key: "tools" | "network" | "read" | "write") =>
    (policy[key] ?? more[key]) && { [key]: [...new Set([policy[key] ?? [], more[key] ?? []].flat())] }
  return {
    ...both("tools"),
    ...both("network"),
    ...both("read"),
    ...both("write"),
    limits: {
      timeout: more.limits?.timeout ?? policy.limits?.timeout,
      maxResultBytes: more.limits?.maxResultBytes ?? policy.limits?.maxResultBytes
    }
  }
})

/**
 * Provides the sandbox, and replaces the `FileSystem` and the `HttpClient` with ones that obey `policy`. Provide it to
 * the Layers of the tools and the model with `Layer.provideMerge`. A key that the policy leaves out grants nothing.
 * Inside another sandbox, both policies apply.
 *
 * **Example** (Refusing to read outside one folder)
 *
 * ```ts
 * import { NodeFileSystem } from "@effect/platform-node"
 * import { Effect, FileSystem, Layer, Option } from "effect"
 * import { Sandbox } from "effect-stategraph"
 * import { FetchHttpClient } from "effect/http"
 *
 * const Confined = Sandbox.layer({ read: ["notes"] }).pipe(
 *   Layer.provide([NodeFileSystem.layer, FetchHttpClient.layer])
 * )
 *
 * const program = Effect.gen(function* () {
 *   const fs = yield* FileSystem.FileSystem
 *   const error = yield* Effect.flip(fs.readFileString("salaries.csv"))
 *   console.log(Option.getOrUndefined(Sandbox.denial(error))?.grant) // => read
 * })
 * await Effect.runPromise(Effect.provide(program, Confined))
 * ```
 */
export const layer = (
  policy: Policy
): Layer.Layer<Sandbox | FileSystem | HttpClient, InvalidPolicyError, FileSystem | HttpClient> =>
  Layer.effectContext(
    Effect.gen(function* () {
      const beneath = yield* Effect.context<FileSystem | HttpClient>()
      const fs = Context.get(beneath, FileSystem)
      const { limits, network = [], read = [], tools = [], write = [] } = policy
      const own = yield* grantsOf(fs, {
        tools,
        network,
        read,
        write,
        limits: { timeout: limits?.timeout ?? "60 seconds", maxResultBytes: limits?.maxResultBytes ?? 1024 * 1024 }
      })
      const bound = Grants.contextOf(own)
      const confine: Walls["confine"] = (work) => Effect.provideContext(reguard(work), bound)
      const narrow: Walls["narrow"] = (work, to) =>
        Effect.flatMap(grantsOf(fs, to), (more) => confine(Effect.provideContext(work, Grants.contextOf(more))))
      const sandbox = Sandbox.of({ [TypeId]: { confine, narrow } satisfies Walls })
      const services = Context.add(Context.merge(bound, guardsFor(beneath, own)), Sandbox, sandbox)
      return services as Context.Context<Sandbox | FileSystem | HttpClient>
    })
  )

/**
 * Runs an Effect with only the permissions that both the surrounding sandbox and `policy` grant. A key that `policy`
 * leaves out is not narrowed.
 */
export const narrow: {
  (policy: Policy): <A, E, R>(work: Effect.Effect<A, E, R>) => Effect.Effect<A, E | InvalidPolicyError, R | Sandbox>
  <A, E, R>(work: Effect.Effect<A, E, R>, policy: Policy): Effect.Effect<A, E | InvalidPolicyError, R | Sandbox>
} = dual(2, <A, E, R>(work: Effect.Effect<A, E, R>, policy: Policy) =>
  Effect.flatMap(walls, ({ narrow }) => narrow(work, policy))
)

/**
 * Finds the `PermissionDeniedError` that caused a `PlatformError` or an `HttpClientError`. It also looks in an error's
 * `cause`.
 */
export const denial = (error: unknown): Option.Option<PermissionDeniedError> =>
  Option.fromUndefinedOr(Grants.findDenial(error))

const surfaceDenials = <E>(cause: Cause.Cause<E>): Cause.Cause<E | PermissionDeniedError> =>
  Cause.fromReasons(
    cause.reasons.map((reason): Cause.Reason<E | PermissionDeniedError> => {
      if (Cause.isInterruptReason(reason)) return reason
      const found = Grants.findDenial(Cause.isFailReason(reason) ? reason.error : reason.defect)
      return found ? Cause.makeFailReason(found).annotate(Cause.reasonAnnotations(reason)) : reason
    })
  )

/**
 * Runs `work` as a call of the tool `name`, for code that dispatches tool calls itself. It checks that the tool is
 * granted and applies the limits. A failure or a defect that a denial caused becomes that `PermissionDeniedError`.
 * `toJson` converts the result to the JSON whose size is limited.
 */
export const guard = <A, E, R>(
  name: string,
  work: Effect.Effect<A, E, R>,
  toJson: (result: A) => unknown
): Effect.Effect<A, E | CallError, R | Sandbox> => {
  const limited = Effect.gen(function* () {
    const all = yield* Grants.current()
    if (!Grants.lists(all, "tools", name)) return yield* Grants.denied("tools", name)
    const timeoutMillis = Math.min(...all.map((grants) => grants.timeoutMillis))
    const limit = Math.min(...all.map((grants) => grants.maxResultBytes))
    const result = yield* work.pipe(
      Effect.catchCause((cause) => Effect.failCause(surfaceDenials(cause))),
      Effect.timeoutOrElse({
        duration: timeoutMillis,
        orElse: () => {
          const message = `The tool "${name}" was stopped after ${timeoutMillis} ms, and may have done part of its work`
          return Effect.fail(new ToolTimeoutError({ tool: name, millis: timeoutMillis, message }))
        }
      })
    )
    const bytes = new TextEncoder().encode(JSON.stringify(toJson(result))).length
    if (bytes <= limit) return result
    const message = `The tool "${name}" ran, but its result of ${bytes} bytes is over the limit of ${limit}`
    return yield* new ResultTooLargeError({ tool: name, bytes, limit, message })
  })
  return Effect.flatMap(walls, ({ confine }) => confine(limited))
}

const invoke = Effect.fnUntraced(function* (
  toolkit: Toolkit.Toolkit<Record<string, Tool.Any>>,
  name: string,
  args: unknown
) {
  const handlers = yield* toolkit
  const schema = Object.hasOwn(handlers.tools, name) ? handlers.tools[name].parametersSchema : Schema.Unknown
  const params = yield* Effect.mapError(Schema.encodeUnknownEffect(Schema.toCodecJson(schema))(args), (error) =>
    AiError.make({
      module: "Sandbox",
      method: "call",
      reason: new AiError.ToolParameterValidationError({ toolName: name, description: error.message })
    })
  )
  const last = Option.getOrThrow(yield* Stream.runLast(Stream.unwrap(handlers.handle(name, params))))
  return last.isFailure ? yield* Effect.fail(last.result) : last
})

/**
 * Calls one tool by name, through the sandbox. The tool's failure is in the error channel whatever its `failureMode`.
 * Arguments or a result that do not fit the tool's Schemas are an `AiError`. `needsApproval` is not consulted.
 */
export const call = <Tools extends Record<string, Tool.Any>, Name extends keyof Tools & string>(
  toolkit: Toolkit.Toolkit<Tools>,
  name: Name,
  args: Tool.Parameters<Tools[Name]>
): Effect.Effect<
  Tool.Success<Tools[Name]>,
  Tool.Failure<Tools[Name]> | AiError.AiError | CallError,
  | Sandbox
  | Tool.HandlersFor<Tools>
  | Tool.HandlerServices<Tools[Name]>
  | Tools[Name]["parametersSchema"]["EncodingServices"]
> =>
  Effect.map(
    guard(name, invoke(toolkit as never, name, args), (last) => last.encodedResult),
    (last) => last.result
  ) as Effect.Effect<never>
