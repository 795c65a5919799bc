/** The box in which a message is written or edited. */
import { convertFileListToFileUIParts, type FileUIPart } from "ai"
import { type ReactNode, useRef, useState } from "react"

export interface Draft {
  readonly text: string
  readonly files: Array<FileUIPart>
}

interface Props {
  readonly label: string
  readonly initial?: Draft
  /** Says whether the draft was taken. If not, it comes back to the box. */
  readonly onSend: (draft: Draft) => Promise<boolean>
  /** More buttons, beside the one that sends. */
  readonly children?: ReactNode
}

const EMPTY: Draft = { text: "", files: [] }

export const Composer = ({ children, initial = EMPTY, label, onSend }: Props) => {
  const [draft, setDraft] = useState(initial)
  const picker = useRef<HTMLInputElement>(null)
  const isBlank = draft.text.trim() === ""

  const send = async () => {
    if (isBlank) return
    setDraft(EMPTY)
    if (!(await onSend(draft))) setDraft(draft)
  }

  const attach = async (input: HTMLInputElement) => {
    const files = await convertFileListToFileUIParts(input.files ?? undefined)
    setDraft((draft) => ({ ...draft, files }))
    // Otherwise choosing the same file again would not count as a change.
    input.value = ""
  }

  return (
    <div className="composer card stack">
      <textarea
        aria-label={label}
        placeholder={label}
        autoFocus
        dir="auto"
        value={draft.text}
        onChange={({ target }) => setDraft({ ...draft, text: target.value })}
        onKeyDown={(event) => {
          if (event.key !== "Enter" || event.shiftKey || event.nativeEvent.isComposing) return
          event.preventDefault()
          void send()
        }}
      />
      <div className="row">
        {draft.files.length === 0 ? (
          <button className="quiet" onClick={() => picker.current?.click()}>
            Attach an image or a PDF
          </button>
        ) : (
          <button className="quiet" onClick={() => setDraft({ ...draft, files: [] })}>
            Remove {draft.files[0].filename}
          </button>
        )}
        <input
          ref={picker}
          type="file"
          hidden
          accept="image/png,image/jpeg,image/webp,image/gif,application/pdf"
          onChange={({ target }) => void attach(target)}
        />
        {children}
        <button className="primary" disabled={isBlank} onClick={() => void send()}>
          Send
        </button>
      </div>
    </div>
  )
}
