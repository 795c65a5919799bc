import { StoreError } from "../../threads/Checkpointer.ts"

/** What SQLite says of a file that is corrupt or something else. */
const DAMAGE = /malformed|not a database/

/** The driver's own words are at the bottom of the chain. A bad URL's error holds the URL, so only messages are kept. */
export const storeError = (error: unknown): StoreError => {
  if (error instanceof StoreError) return error
  const messages = new Set<string>()
  for (let cause = error; cause instanceof Error && messages.size < 4 && cause.cause !== cause; cause = cause.cause)
    messages.add(cause.message)
  const said = [...messages]
    .filter(Boolean)
    .join(": ")
    .replace(/(\w+:\/\/)\S+/g, "$1...")
  return new StoreError({ reason: DAMAGE.test(said) ? "damaged" : "unavailable", message: `The store failed: ${said}` })
}
