/**
 * A turn that keeps dying runs alone among such turns. If it kills its process again, the others have not started, and
 * so are not blamed.
 */
import * as Deferred from "effect/Deferred"
import * as Effect from "effect/Effect"
import { type Erased, whenAborted } from "../../../graph/internal.ts"
import * as Unsafe from "../../../unsafe.ts"
import type { Host } from "../host.ts"
import type { Loaded } from "../read/head.ts"
import type { Controls } from "./run.ts"
import type { LogWriter } from "./writer.ts"

/** How long a suspect that neither dies nor makes progress keeps the next one waiting. */
const LONGEST_TRIAL = "1 minute"

export const alone = <A>(
  { suspects }: Host,
  writer: LogWriter,
  loaded: Loaded | undefined,
  controls: Controls,
  run: (controls: Controls) => Erased<A>
): Erased<A> =>
  Effect.gen(function* () {
    // With this lease named in the head, `cancel` can reach the turn while it waits.
    if (loaded?.head.status === "running")
      yield* writer.write({ head: writer.headFor("running", loaded.meta, loaded.meta.last) })

    const admitted = Unsafe.makeDeferred<void>()
    const cleared = Unsafe.makeDeferred<void>()
    yield* Deferred.succeed(admitted, undefined).pipe(
      Effect.andThen(Effect.timeoutOption(Deferred.await(cleared), LONGEST_TRIAL)),
      suspects.withPermits(1),
      Effect.forkScoped({ startImmediately: true })
    )
    yield* Effect.raceFirst(Deferred.await(admitted), whenAborted(controls.abort.signal))
    return yield* run({ ...controls, onProgress: () => Unsafe.complete(cleared, Effect.void) })
  }).pipe(Effect.scoped)
