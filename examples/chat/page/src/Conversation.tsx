/** One thread: its messages, those that wait, the box for the next one, and the cart. */
import type { ReactNode } from "react"
import type { ChatState, Summary } from "../../wire.ts"
import { Composer } from "./Composer.tsx"
import { euros } from "./format.ts"
import { Reply, UserMessage } from "./Message.tsx"
import { explain } from "./server.ts"
import { useThread } from "./useThread.ts"

const SUGGESTIONS = ["Add 2 sencha to my cart", "Remember that I like green tea", "How do returns work?"]

const Cart = ({ cart }: ChatState) => (
  <section className="stack" aria-label="Cart">
    <h2>Cart</h2>
    {cart.map(({ cents, product, quantity }) => (
      <p key={product} className="row">
        {quantity} × {product} <span>{euros(cents)}</span>
      </p>
    ))}
    {cart.length === 0 ? (
      <p className="faint">Nothing yet.</p>
    ) : (
      <strong className="row">
        Total <span>{euros(cart.reduce((total, { cents }) => total + cents, 0))}</span>
      </strong>
    )}
  </section>
)

interface Props {
  readonly id: string
  readonly summary: Summary | undefined
  /** Shown below the cart. */
  readonly children: ReactNode
}

export const Conversation = ({ children, id, summary }: Props) => {
  const thread = useThread(id, summary)
  const { chat, isQueueHeld, isStreaming, problem, queued, send, showEarlier, state, stop, withdraw } = thread
  const last = chat.messages.at(-1)
  return (
    <>
      <main>
        <div className="scroller">
          <div className="transcript stack" role="log" aria-busy={isStreaming}>
            {chat.messages.length === 0 && summary === undefined && (
              <div className="welcome stack">
                <h1>How can we help?</h1>
                {SUGGESTIONS.map((text) => (
                  <button key={text} onClick={() => void send({ text, files: [] })}>
                    {text}
                  </button>
                ))}
              </div>
            )}
            {showEarlier && (
              <button className="quiet" onClick={showEarlier}>
                Show earlier messages
              </button>
            )}
            {chat.messages.map((message) =>
              message.role === "user" ? (
                <UserMessage
                  key={message.id}
                  message={message}
                  onEdit={
                    isStreaming ? undefined : (draft) => void chat.sendMessage({ ...draft, messageId: message.id })
                  }
                />
              ) : (
                <Reply
                  key={message.id}
                  message={message}
                  isLive={isStreaming && message === last}
                  onRegenerate={isStreaming ? undefined : () => void chat.regenerate({ messageId: message.id })}
                />
              )
            )}
            {isStreaming && last?.role === "user" && <div className="step running">Thinking</div>}
            {chat.error && (
              <p className="card row" role="alert">
                {explain(chat.error)}
                <button onClick={() => void chat.regenerate()}>Try again</button>
              </p>
            )}
            {queued.map(({ id, input }) => (
              <div key={id} className="message user queued stack">
                <p dir="auto">{input.messages}</p>
                <button className="quiet" onClick={() => withdraw(id)}>
                  Withdraw from the queue
                </button>
              </div>
            ))}
            {isQueueHeld && <small role="status">The queue waits until you regenerate the reply or write again.</small>}
            {problem && <p role="alert">{explain(problem)}</p>}
          </div>
        </div>
        <Composer label="Write a message" onSend={send}>
          {isStreaming && <button onClick={stop}>Stop</button>}
        </Composer>
      </main>
      <aside>
        <Cart {...state} />
        {children}
      </aside>
    </>
  )
}
