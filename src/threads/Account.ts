/**
 * An account is a budget that is kept in the store, and shared by all the threads and processes that name it. `Thread`
 * exports these types.
 */
import type { Amounts } from "../control/Budget.ts"

/** The account that a turn draws on. */
export interface AccountOptions {
  /** Names the account among those of every graph in the store. It follows the rules of a thread's id. */
  readonly key: string
  /** The most that may be spent in one period. Limits set with `setAccountLimits` replace these, unit by unit. */
  readonly limits: Amounts
  /** When the spend starts again from zero. Without it, never. */
  readonly period?: "day" | "month" | undefined
  /** The IANA name of the time zone in which a day or a month begins. `"UTC"` by default. */
  readonly timeZone?: string | undefined
}

/** Where an account stands. */
export interface AccountState {
  /** What has been spent in this period, by unit, counting what is reserved. */
  readonly spent: Readonly<Record<string, number>>
  readonly limits: Readonly<Record<string, number>>
  /** When this period ends, in milliseconds since the epoch. */
  readonly resetsAt: number | undefined
}
