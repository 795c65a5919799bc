// The two fields that a case's `messages` channel can be, each with the way from the case's data to it and back.
import { Data, Effect, Schema } from "effect"
import { Messages, State } from "effect-stategraph"

class UnknownMessage extends Data.TaggedError("UnknownMessage") {}

const Message = Schema.Struct({ id: Schema.String, text: Schema.Json })

const combine = (current, writes) => {
  const list = [...current]
  for (const write of writes) {
    const index = list.findIndex(({ id }) => id === (write.remove ?? write.id))
    if (!("remove" in write)) list[index < 0 ? list.length : index] = write
    else if (index < 0) return Effect.fail(new UnknownMessage())
    else list.splice(index, 1)
  }
  return list
}

const update = Schema.Array(Schema.Union([Message, Schema.Struct({ remove: Schema.String })]))

/** A reducer of the test's own, on the case's data as it is. */
export const plainMessages = {
  field: State.reduce(Schema.Array(Message), { initial: [], update, combine }),
  write: (values) => values,
  read: (values) => values
}

/** Every case calls its `messages` channel `chat`. */
const inChat = (change) => (values) => (values?.chat ? { ...values, chat: values.chat.map(change) } : values)

export const realMessages = {
  field: Messages.field,
  write: inChat((item) =>
    "remove" in item ? item : Messages.withId(Messages.user(JSON.stringify(item.text)), item.id)
  ),
  read: inChat((message) => ({ id: Messages.idOf(message), text: JSON.parse(Messages.text(message)) }))
}
