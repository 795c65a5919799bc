/**
 * An account is a budget that is kept in the store, and shared by all the threads and processes that name it. `Thread`
 * exports these types.
 */
import type { Amounts } from "../control/Budget.ts"

/** The account that a turn's spending is charged to. */
export interface AccountOptions {
  /** The account's name, which all the graphs in the store share. It follows the same rules as a thread's id. */
  readonly key: string
  /** The most that may be spent in one period. Limits set with `setAccountLimits` replace these, unit by unit. */
  readonly limits: Amounts
  /** How often the spend is reset to zero. By default it never is. */
  readonly period?: "day" | "month" | undefined
  /** The IANA name of the time zone in which a day or a month begins. `"UTC"` by default. */
  readonly timeZone?: string | undefined
}

/** An account's current spend and limits. */
export interface AccountState {
  /** What has been spent in this period, by unit, including what is reserved. */
  readonly spent: Readonly<Record<string, number>>
  readonly limits: Readonly<Record<string, number>>
  /** When this period ends, in milliseconds since the epoch. */
  readonly resetsAt: number | undefined
}
