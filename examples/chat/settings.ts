/** What the environment may change. The model's variables are read in ../model.ts. */
import { Config, Duration, Effect } from "effect"

export const settings = await Effect.runPromise(
  Config.all({
    port: Config.withDefault(Config.Int("PORT"), 3000),
    database: Config.withDefault(Config.String("CHAT_DATABASE"), "chat.db"),
    dailyCalls: Config.withDefault(Config.Int("CHAT_DAILY_CALLS"), 100),
    refundExpiry: Config.withDefault(Config.Duration("CHAT_REFUND_EXPIRY"), Duration.minutes(5))
  })
)
