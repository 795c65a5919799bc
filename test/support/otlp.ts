import { Effect, Layer } from "effect"
import { FetchHttpClient } from "effect/http"
import { OtlpSerialization, OtlpTracer } from "effect/observability"
import { once } from "node:events"
import { createServer } from "node:http"
import { json } from "node:stream/consumers"

const ERROR = 2

const plain = (attributes) =>
  Object.fromEntries(
    attributes.map(({ key, value }) => [key, "intValue" in value ? Number(value.intValue) : Object.values(value)[0]])
  )

/**
 * The spans that an OTLP receiver on the loopback interface gets from the work, in the order of their starts. Each has
 * its `parent`, its `attributes` as a record, and if it failed, its `error` and its `exception`.
 */
export const exported = Effect.fnUntraced(function* (work) {
  const received = []
  const server = createServer((request, response) => {
    void json(request).then((body) => {
      received.push(...body.resourceSpans[0].scopeSpans[0].spans)
      return response.end("{}")
    })
  })
  yield* Effect.addFinalizer(() => Effect.sync(() => server.close()))
  yield* Effect.promise(() => once(server.listen(0, "127.0.0.1"), "listening"))
  const url = `http://127.0.0.1:${server.address().port}/v1/traces`
  const tracer = OtlpTracer.layer({ url, resource: { serviceName: "test" }, shutdownTimeout: "1 minute" })
  yield* Effect.provide(
    Effect.scoped(work),
    Layer.provide(tracer, [OtlpSerialization.layerJson, FetchHttpClient.layer])
  )

  received.sort((a, b) => Number(BigInt(a.startTimeUnixNano) - BigInt(b.startTimeUnixNano)))
  const spans = new Map(
    received.map(({ attributes, events, name, spanId, status, traceId }) => [
      spanId,
      {
        name,
        traceId,
        attributes: plain(attributes),
        error: status.code === ERROR ? (status.message ?? "") : undefined,
        exception: events.map((event) => plain(event.attributes)).find((event) => "exception.type" in event)
      }
    ])
  )
  for (const { parentSpanId, spanId } of received) spans.get(spanId).parent = spans.get(parentSpanId)
  return [...spans.values()]
})

/** The spans whose names start so. */
export const named = (spans, start) => spans.filter(({ name }) => name.startsWith(start))

/** The names of a span and of those around it, from the outermost. */
export const lineage = (span) => (span ? [...lineage(span.parent), span.name] : [])
