/** A customer's page: their threads, the one that the address names, and what the shop knows about them. */
import { useEffect, useSyncExternalStore } from "react"
import type { Profile, Summary, User } from "../../wire.ts"
import { Conversation } from "./Conversation.tsx"
import { signOut, usePolled } from "./server.ts"

const onHashChange = (notify: () => void) => {
  addEventListener("hashchange", notify)
  return () => removeEventListener("hashchange", notify)
}

/** The page chooses a new thread's id, and keeps it in the address so that a reload finds the thread again. */
const useThreadId = () => {
  const id = useSyncExternalStore(onHashChange, () => /^#([\w-]+)$/.exec(location.hash)?.[1])
  useEffect(() => {
    if (id === undefined) location.replace(`#${crypto.randomUUID()}`)
  }, [id])
  return id
}

const About = ({ calls, dailyCalls, facts, orders }: Profile) => (
  <>
    <section className="stack" aria-label="Orders">
      <h2>Orders</h2>
      {orders.map(({ id, product }) => (
        <p key={id} className="row">
          {id} <span>{product}</span>
        </p>
      ))}
      <p className="faint">Ask where one is, or for a refund.</p>
    </section>
    <section className="stack" aria-label="Memory">
      <h2>What we remember</h2>
      {facts.map((fact) => (
        <p key={fact}>{fact}</p>
      ))}
      {facts.length === 0 && <p className="faint">Nothing yet.</p>}
    </section>
    <section className="stack" aria-label="Daily cap">
      <h2>Daily cap</h2>
      <progress value={calls} max={dailyCalls} />
      <small>
        {calls} of {dailyCalls} model calls
      </small>
    </section>
  </>
)

export const Desk = ({ user }: { readonly user: User }) => {
  const id = useThreadId()
  const { data: threads = [], error: offline } = usePolled<ReadonlyArray<Summary>>("/threads?order=updated")
  const { data: profile } = usePolled<Profile>("/profile")
  return (
    <div className="desk">
      <nav>
        <h1>Leaf &amp; Kettle</h1>
        <a className="button" href="#">
          New conversation
        </a>
        <ul className="threads">
          {threads.map((thread) => (
            <li key={thread.id}>
              <a href={`#${thread.id}`} aria-current={thread.id === id} dir="auto">
                {thread.metadata?.title || "Untitled"}
              </a>
            </li>
          ))}
        </ul>
        {offline && <p role="alert">The server does not answer. Trying again…</p>}
        <p className="row">
          <small>{user.name} (demo sign-in)</small>
          <button className="quiet" onClick={signOut}>
            Sign out
          </button>
        </p>
      </nav>
      {id && (
        <Conversation key={id} id={id} summary={offline ? undefined : threads.find((thread) => thread.id === id)}>
          {profile && <About {...profile} />}
        </Conversation>
      )}
    </div>
  )
}
