/**
 * Gives a turn the services of its context.
 */
import * as Effect from "effect/Effect"
import type * as Schema from "effect/Schema"
import type { Erased } from "../../../graph/internal.ts"
import { Current, type CurrentThread } from "../../Current.ts"
import type { Host } from "../host.ts"
import { decodeContext } from "../log/context.ts"
import { reading } from "../read/log.ts"

/** The services are built each time, so that credentials are looked up and never stored. */
export const underContext = <A>(
  { provide, spec }: Host,
  id: string,
  json: Schema.Json | undefined,
  work: (current: CurrentThread) => Erased<A>
): Erased<A> =>
  Effect.flatMap(
    reading(id, () => ({ id, context: decodeContext(id, spec, json) })),
    (current) =>
      Effect.provideService(
        provide ? Effect.provide(work(current), provide(current), { local: true }) : work(current),
        Current,
        current
      )
  )
