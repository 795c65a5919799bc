/** The file adapter: a task's two directories as a service. It keeps nothing in memory. */
import { Context, Effect, FileSystem, Layer, Option, Path, PlatformError } from "effect"
import type { Sandbox } from "effect-stategraph"
import { randomUUID } from "node:crypto"
import { BriefTools } from "../tools.ts"
import { fileError } from "./files.ts"
import * as Handlers from "./handlers.ts"
import * as Lock from "./lock.ts"
import { recover } from "./recover.ts"
import { Sources } from "./Sources.ts"
import * as Store from "./store.ts"

/** A task's directories. The output's parent must exist. */
export interface Directories {
  readonly inputDirectory: string
  readonly outputDirectory: string
}

/** The run on whose behalf `brief_open` claims the directory that it creates. */
export class CurrentRun extends Context.Service<CurrentRun, Store.Run>()("release-brief/CurrentRun") {}

const placesOf = ({ inputDirectory, outputDirectory }: Directories): Effect.Effect<Store.Places, never, Path.Path> =>
  Path.Path.useSync((path) => {
    const output = path.resolve(outputDirectory)
    const staging = path.join(path.dirname(output), `.${path.basename(output)}.brief-staging`)
    return { input: path.resolve(inputDirectory), output, staging }
  })

/** What a task needs of its sandbox, and no more. */
export const policy = (directories: Directories): Effect.Effect<Sandbox.Policy, never, Path.Path> =>
  Effect.map(placesOf(directories), ({ input, output, staging }) => ({
    tools: Object.keys(BriefTools.tools),
    read: [input, output, staging],
    write: [output, staging]
  }))

const make = Effect.fnUntraced(function* (directories: Directories) {
  const places = yield* placesOf(directories)
  const own = Context.pick(
    FileSystem.FileSystem,
    Path.Path,
    Sources
  )(yield* Effect.context<FileSystem.FileSystem | Path.Path>())
  const onDisk = <A, E>(work: Effect.Effect<A, E | PlatformError.PlatformError, FileSystem.FileSystem | Path.Path>) =>
    // The caller's Sources, such as a worker's, win over those that the adapter was built with.
    Effect.flatMap(Effect.serviceOption(Sources), (sources) =>
      Effect.provideContext(Option.isSome(sources) ? Effect.provideService(work, Sources, sources.value) : work, own)
    ).pipe(Effect.catchIf(PlatformError.isPlatformError, fileError))

  // A claim that cannot be removed does no harm once its process has ended.
  const release = ({ id }: Store.Run) =>
    Effect.forEach([places.staging, places.output], (place) => Effect.ignore(onDisk(Lock.release(place, id))), {
      discard: true
    })

  const open = Effect.flatMap(Effect.serviceOption(CurrentRun), (current) => {
    const run = Option.getOrElse(current, () => ({ id: randomUUID(), runner: null }))
    return Effect.ensuring(onDisk(Handlers.open(places, run)), Option.isSome(current) ? Effect.void : release(run))
  })
  const inspect = onDisk(Store.inspect(places))

  return {
    /** The absolute path of the output directory. */
    directory: places.output,
    /** The handlers of `BriefTools`. */
    tools: BriefTools.of({
      brief_open: () => open,
      brief_search: (args) => onDisk(Handlers.search(places, args)),
      brief_patch: (args) => onDisk(Handlers.patch(places, args)),
      brief_check: () => inspect,
      brief_record: (args) => onDisk(Handlers.record(places, args)),
      brief_finish: (args) => onDisk(Handlers.finish(places, args))
    }),
    /** The current Snapshot, from the files alone. */
    inspect,
    /** Begins a run. Whatever claim it takes lasts until the Scope closes. */
    begin: (runner: string) =>
      Effect.acquireRelease(
        Effect.sync((): Store.Run => ({ id: randomUUID(), runner })),
        release
      ),
    /** Claims an existing task for `run`, clears what a kill left behind, and says where the task stood. */
    recover: (run: Store.Run) => onDisk(recover(places, run)),
    /** Saves the total of model calls, before the last of them is made. */
    charge: (modelCalls: number) =>
      onDisk(Effect.flatMap(Store.readTask(places), (task) => Store.writeTask(places.output, { ...task, modelCalls }))),
    /** Removes `result.json` and `brief.md`. */
    retract: onDisk(Store.retract(places))
  }
})

/** The task that the surrounding code works on. */
export class Adapter extends Context.Service<Adapter, Effect.Success<ReturnType<typeof make>>>()(
  "release-brief/Adapter"
) {}

/** The adapter and its tools' handlers. Building it does not touch the disk. */
export const layer = (directories: Directories) =>
  BriefTools.toLayer(Adapter.useSync(({ tools }) => tools)).pipe(
    Layer.provideMerge(Layer.effect(Adapter, make(directories)))
  )
