/**
 * The arguments and flags that several subcommands share.
 */
import * as Argument from "effect/cli/Argument"
import * as Flag from "effect/cli/Flag"
import * as Console from "effect/Console"
import type * as Effect from "effect/Effect"
import * as Option from "effect/Option"
import * as Schema from "effect/Schema"

export const optional = <A>(flag: Flag.Flag<A>, description: string): Flag.Flag<A | undefined> =>
  flag.pipe(Flag.withDescription(description), Flag.optional, Flag.map(Option.getOrUndefined))

export const integer = (name: string, minimum: number, maximum = 2 ** 31 - 1): Flag.Flag<number> =>
  Flag.withSchema(Flag.Int(name), Schema.Int.check(Schema.isBetween({ minimum, maximum })))

export const json = Flag.Boolean("json").pipe(
  Flag.withDescription("Prints the result, or the error, as JSON"),
  Flag.withDefault(false)
)

export const store = Argument.String("store").pipe(Argument.withDescription("A SQLite file or a postgres:// URL"))

export const output = <A>(asJson: boolean, value: A, toText: (value: A) => string): Effect.Effect<void> =>
  Console.log(asJson ? JSON.stringify(value, null, 2) : toText(value))

export const ofThread = {
  store,
  id: Argument.String("thread").pipe(Argument.withDescription("The thread's id")),
  graph: optional(Flag.String("graph"), "Which graph's, if several have a thread with this id"),
  json
}
