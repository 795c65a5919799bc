/** Starts PostgreSQL, three runners and the API on loopback, sends twelve parcels, and kills a runner on their way. */
import { NodeRuntime } from "@effect/platform-node"
import { Console, Effect, Schedule, Stream } from "effect"
import { FetchHttpClient, HttpClient, HttpClientRequest } from "effect/http"
import { HttpApiClient } from "effect/http-api"
import { spawn } from "node:child_process"
import { once } from "node:events"
import { freePort, startPostgres } from "../../scripts/postgres.ts"
import { Api } from "./shipping.ts"

const API_TOKEN = crypto.randomUUID()

const launch = (file: string, DATABASE_URL: string) =>
  Effect.acquireRelease(
    Effect.map(Effect.promise(freePort), (port) => {
      const env = { ...process.env, DATABASE_URL, API_TOKEN, PORT: String(port) }
      const child = spawn(process.execPath, [...process.execArgv, `${import.meta.dirname}/${file}`], {
        env,
        stdio: ["ignore", "ignore", "inherit"]
      })
      return { child, port, closed: once(child, "close") }
    }),
    ({ child, closed }) => Effect.promise(() => (child.kill("SIGKILL"), closed))
  )

const program = Effect.gen(function* () {
  const postgres = yield* Effect.acquireRelease(
    Effect.promise(() => startPostgres()),
    ({ stop }) => Effect.promise(stop)
  )
  const runners = yield* Effect.replicateEffect(launch("runner.ts", postgres.url), 3)
  const baseUrl = `http://127.0.0.1:${(yield* launch("api.ts", postgres.url)).port}`
  const nameOf = (pid: number) => "ABC"[runners.findIndex(({ child }) => child.pid === pid)]
  const { parcels } = yield* HttpApiClient.make(Api, {
    baseUrl,
    transformClient: HttpClient.mapRequest(HttpClientRequest.bearerToken(API_TOKEN))
  })
  yield* Effect.retry(parcels.list({ query: {} }), { schedule: Schedule.spaced(200), times: 300 })
  yield* Console.log(`PostgreSQL, the runners A, B and C, and the API at ${baseUrl} are up.`)

  const ids = Array.from({ length: 12 }, (_, index) => `parcel-${index + 1}`)
  yield* Effect.forEach(ids, (id) => parcels.submit({ params: { id }, payload: { input: { stops: 16 } } }), {
    concurrency: "unbounded"
  })
  const { state } = yield* Effect.repeat(parcels.state({ params: { id: ids[0] } }), {
    until: ({ step }) => step >= 6,
    schedule: Schedule.spaced(100)
  })
  const victim = state.drivers[state.drivers.length - 1]
  runners.find(({ child }) => child.pid === victim)?.child.kill("SIGKILL")
  yield* Console.log(`Twelve parcels are on their way, 16 stops each. Killed runner ${nameOf(victim)} with kill -9.`)

  const follow = (id: string) =>
    Stream.runForEach(Stream.unwrap(parcels.attach({ params: { id }, query: {}, headers: {} })), ({ data }) =>
      data._tag === "Done"
        ? Console.log(`${id.padEnd(9)} arrived, driven by ${data.output.drivers.map(nameOf).join("")}`)
        : Effect.void
    )
  yield* Effect.forEach(ids, follow, { concurrency: "unbounded" })
})

program.pipe(Effect.scoped, Effect.provide(FetchHttpClient.layer), NodeRuntime.runMain)
