/** Shows the demo's sign-in, and then the page for the user's role. */
import { StrictMode } from "react"
import { createRoot } from "react-dom/client"
import useSWRImmutable from "swr/immutable"
import type { User } from "../../wire.ts"
import { Desk } from "./Desk.tsx"
import { Refunds } from "./Refunds.tsx"
import { request, signedIn, signIn } from "./server.ts"

const SignIn = ({ users }: { readonly users: ReadonlyArray<User> }) => (
  <main className="narrow stack">
    <h1>Leaf &amp; Kettle support</h1>
    <p className="faint">
      This sign-in is a demo: there are no passwords, and anyone can be anyone. Each tab has its own user, so open a
      second one to approve a refund.
    </p>
    {users.map(({ id, name, role }) => (
      <button key={id} className="card row" onClick={() => signIn(id)}>
        {name} <small>{role}</small>
      </button>
    ))}
  </main>
)

const App = () => {
  const { data: users } = useSWRImmutable<ReadonlyArray<User>>("/users", () => request("GET", "/users"))
  if (users === undefined) return null
  const user = users.find(({ id }) => id === signedIn)
  if (user === undefined) return <SignIn users={users} />
  return user.role === "staff" ? <Refunds user={user} /> : <Desk user={user} />
}

createRoot(document.body.appendChild(document.createElement("div"))).render(
  <StrictMode>
    <App />
  </StrictMode>
)
