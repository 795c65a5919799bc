/**
 * The signals and messages that a thread has been sent and has not used yet.
 */
import type { ComponentChildren } from "preact"
import type { InboxEntry } from "../internal/views.ts"
import { Value } from "./Messages.tsx"
import { Problem } from "./Problem.tsx"
import type { Reading } from "./reading.ts"
import * as words from "./words.ts"

const titleOf = (entry: InboxEntry): string =>
  "signal" in entry
    ? `Signal "${entry.signal}"`
    : `Message (${entry.whenBusy})${entry.schedule === undefined ? "" : `, from the schedule "${entry.schedule}"`}`

export const Inbox = ({
  children,
  inbox: { problem, value }
}: {
  readonly children: ComponentChildren
  readonly inbox: Reading<ReadonlyArray<InboxEntry> | undefined>
}) => (
  <section id="inbox" class="pane" aria-label="Inbox" tabIndex={0}>
    <Problem text={problem} />
    {value?.length === 0 && <p class="quiet">No signal or message waits to be used.</p>}
    {value?.map((entry) => (
      <div key={entry.id} class="inset">
        <p>
          <strong>{titleOf(entry)}</strong> <span class="label">{words.time(entry.at)}</span>
        </p>
        <Value value={entry.value} />
      </div>
    ))}
    {children}
  </section>
)
