/** What a file in suites/ exports, and the ways it can take a sample. */
import { setImmediate } from "node:timers/promises"

/** A figure in the suite's unit, where lower is better, and others to show beside it. */
export interface Figures {
  readonly figure: number
  readonly beside: Readonly<Record<string, number>>
}

/** Does the work, checks its result, and gives its figure. */
export type Sample = () => Promise<number | Figures>

/** Sets a subject up in its own process. It imports its library here, so that no other process loads it. */
export type Subject = () => Promise<Sample>

/** The ratio of two subjects' medians, and the target it is held to, if it has one. */
export interface Ratio {
  readonly of: string
  readonly to: string
  readonly atMost?: number
}

/** A target for one of the figures beside a subject's main one. */
export interface Limit {
  readonly of: string
  readonly figure: string
  readonly atMost: number
}

/** One workload, done by several subjects. */
export interface Suite {
  readonly title: string
  readonly unit: string
  /** Fewer than the usual nine, for long samples. An odd number. */
  readonly rounds?: number
  /** Starts something for all the subjects, who find its `value` in `BENCH_SHARED`. */
  readonly share?: () => Promise<{ readonly value: string; readonly stop: () => Promise<void> }>
  readonly subjects: Readonly<Record<string, Subject>>
  readonly ratios: ReadonlyArray<Ratio>
  readonly limits?: ReadonlyArray<Limit>
}

/** One long workload with several figures, taken once. */
export interface Survey {
  readonly title: string
  /** An environment variable that it cannot run without. */
  readonly needs?: string
  readonly measure: () => Promise<Readonly<Record<string, number>>>
  /** Whether the figures meet each target. */
  readonly targets?: (figures: Readonly<Record<string, number>>) => Readonly<Record<string, boolean>>
}

const sampleMillis = 250

/**
 * A sample of the mean time of `run`, repeated until the sample is long enough. `check` sees every result, untimed.
 * The figure is in microseconds divided by `per`: the steps or tasks in a run, or 1,000 for milliseconds.
 */
export const timed =
  <A>(options: { readonly per: number; readonly run: () => Promise<A>; readonly check: (result: A) => void }): Sample =>
  async () => {
    let millis = 0
    let runs = 0
    while (millis < sampleMillis) {
      const start = performance.now()
      const result = await options.run()
      millis += performance.now() - start
      runs++
      options.check(result)
    }
    return (millis * 1000) / runs / options.per
  }

/** The bytes of heap that survive a full collection. */
export const liveHeap = async (): Promise<number> => {
  // Weakly held objects are kept until the current job ends.
  await setImmediate()
  gc!()
  gc!()
  return process.memoryUsage().heapUsed
}

/** Does `job` for each index below `count`, with `callers` of them under way at a time. */
export const atOnce = async (callers: number, count: number, job: (index: number) => Promise<void>): Promise<void> => {
  let next = 0
  const caller = async () => {
    while (next < count) await job(next++)
  }
  await Promise.all(Array.from({ length: callers }, caller))
}
