/**
 * Finds the turns that nothing else would go on with: a turn that was sent directly has no stored message if its caller
 * died at once, and its runner may die too. One runner looks for all.
 */
import * as Clock from "effect/Clock"
import * as Effect from "effect/Effect"
import * as FiberMap from "effect/FiberMap"
import * as Option from "effect/Option"
import * as Schedule from "effect/Schedule"
import type { Head } from "../../threads/Checkpointer.ts"
import { type Host, isOrphaned, metaOf } from "../../threads/internal.ts"
import type { Client } from "./protocol.ts"

const INTERVAL = "1 second"

/** A turn that could not be taken over, as when the runner's graph is too old for it, is left alone for this long. */
const REST = "1 minute"

const HEADS = 1000

export const adoptOrphans = Effect.fnUntraced(function* ({ spec, store }: Host, client: Client) {
  const asked = yield* FiberMap.make<string>()

  const adopt = Effect.fnUntraced(function* (head: Head) {
    // A turn without a request id is not one that was sent directly.
    const requestId = Option.getOrUndefined(yield* Effect.option(metaOf(head)))?.request?.id
    if (requestId === undefined) return
    const ask = Effect.flatMap(client(head.id).Adopt({ requestId }), (refused) =>
      refused ? Effect.sleep(REST) : Effect.void
    )
    // The head's text changes with each takeover, so a runner that dies or freezes on this is not waited for.
    yield* FiberMap.run(asked, JSON.stringify([head.id, head.meta]), Effect.exit(Effect.timeoutOption(ask, REST)), {
      onlyIfMissing: true
    })
  })

  const sweep = Effect.gen(function* () {
    for (let after: string | undefined; ;) {
      const now = yield* Clock.currentTimeMillis
      const page: ReadonlyArray<Head> = yield* store.list({ graph: spec.name, status: "running", after, limit: HEADS })
      for (const head of page) if (isOrphaned(head, now)) yield* adopt(head)
      if (page.length < HEADS) return
      after = page.at(-1)!.id
    }
  })
  // The turns themselves report a store that is down.
  yield* Effect.repeat(Effect.exit(sweep), Schedule.spaced(INTERVAL))
})
