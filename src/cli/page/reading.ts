/**
 * Reads from the server for a component. A value is kept with the subject that it was read for, and is given only for
 * that subject, so the page cannot show one thing under another's heading.
 */
import { useEffect, useRef, useState } from "preact/hooks"
import { get, messageOf, NO_ANSWER, type Query } from "./server.ts"

const RETRY_MILLIS = 1000
const PATIENCE_MILLIS = 5000

export interface Reading<A> {
  readonly value: A | undefined
  /** Why the latest read failed, or that it is overdue. It is tried again until it works. */
  readonly problem: string | undefined
  readonly refresh: () => void
}

export interface Options {
  /** Reads again this many milliseconds after each read, while the page is in sight. */
  readonly every?: number | undefined
  /** Reads again when this changes. The old value stays meanwhile. */
  readonly version?: string | undefined
}

interface Held<A> {
  readonly subject: string
  readonly value?: A | undefined
  readonly problem?: string | undefined
}

/** `read` gets the subject's last value, and may give it back to say that nothing changed. */
export const useReading = <A>(
  subject: string,
  read: (last: A | undefined, signal: AbortSignal) => Promise<A>,
  { every, version }: Options = {}
): Reading<A> => {
  const [held, setHeld] = useState<Held<A>>({ subject })
  const wake = useRef(() => {})
  const latest = useRef({ subject, read })
  latest.current = { subject, read }

  useEffect(() => {
    const controller = new AbortController()
    const { signal } = controller
    let now: Held<A> = { subject }
    let timer: ReturnType<typeof setTimeout> | undefined
    let phase: "idle" | "reading" | "outdated" = "idle"

    const hold = (value: A | undefined, problem?: string): void => {
      if (!signal.aborted && (value !== now.value || problem !== now.problem))
        setHeld((now = { subject, value, problem }))
    }
    const later = (millis: number): void => {
      timer = setTimeout(() => (document.hidden ? later(millis) : start()), millis)
    }
    const finish = (): void => {
      const again = phase === "outdated"
      phase = "idle"
      clearTimeout(timer)
      if (signal.aborted) return
      if (again) start()
      else if (now.problem !== undefined) later(RETRY_MILLIS)
      else if (every !== undefined) later(every)
    }
    // Calls that come during a read share one more read, so a slow one is never cut short or queued behind.
    const start = (): void => {
      if (phase !== "idle") return void (phase = "outdated")
      phase = "reading"
      clearTimeout(timer)
      timer = setTimeout(() => hold(now.value, NO_ANSWER), PATIENCE_MILLIS)
      void (latest.current.subject === subject ? latest.current.read : read)(now.value, signal)
        .then(hold, (error) => hold(now.value, messageOf(error)))
        .then(finish)
    }

    wake.current = start
    start()
    return () => {
      controller.abort()
      clearTimeout(timer)
    }
  }, [subject, every])

  const seen = useRef({ subject, version })
  useEffect(() => {
    if (seen.current.subject === subject && seen.current.version !== version) wake.current()
    seen.current = { subject, version }
  }, [subject, version])

  const { problem, value } = held.subject === subject ? held : { value: undefined, problem: undefined }
  return { value, problem, refresh: () => wake.current() }
}

/** Reads one of the server's routes, or nothing if none is named. */
export const useRoute = <A>(name: string | undefined, query: Query = {}, options?: Options): Reading<A | undefined> =>
  useReading<A | undefined>(
    JSON.stringify([name, query]),
    async (_, signal) => (name === undefined ? undefined : get<A>(name, query, signal)),
    options
  )
