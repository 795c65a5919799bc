/** The page for staff: the refunds that wait, each of which is an open question of a customer's thread. */
import useSWRMutation from "swr/mutation"
import type { Decision, Refund, User } from "../../wire.ts"
import { euros, time } from "./format.ts"
import { request, signOut, usePolled } from "./server.ts"

const Card = ({ customer, expiresAt, order, orderId, question, thread }: Refund) => {
  const { error, isMutating, trigger } = useSWRMutation(
    [thread, question],
    (_, { arg }: { arg: Decision }) =>
      request("POST", `/threads/${encodeURIComponent(thread)}/answer`, { answers: { [question]: arg } }),
    { throwOnError: false }
  )
  return (
    <li className="card stack">
      <p className="row">
        <strong>
          {orderId}, {order ? order.product : "no such order"}
        </strong>
        {order && euros(order.cents)}
      </p>
      <div className="row">
        <small>
          Asked by {customer}. {expiresAt && `Expires at ${time(expiresAt)}.`}
        </small>
        <span className="row">
          <button disabled={isMutating} onClick={() => void trigger({ decision: "reject" })}>
            Reject
          </button>
          <button className="primary" disabled={isMutating} onClick={() => void trigger({ decision: "approve" })}>
            Approve
          </button>
        </span>
      </div>
      {error && <p role="alert">{error.message}</p>}
    </li>
  )
}

export const Refunds = ({ user }: { readonly user: User }) => {
  const { data: refunds } = usePolled<ReadonlyArray<Refund>>("/refunds")
  return (
    <main className="narrow stack">
      <header className="row">
        <h1>Refunds to approve</h1>
        <button className="quiet" onClick={signOut}>
          Sign {user.name} out
        </button>
      </header>
      {refunds?.length === 0 && <p className="faint">No refund is waiting.</p>}
      <ul className="stack">
        {refunds?.map((refund) => (
          <Card key={`${refund.thread} ${refund.question}`} {...refund} />
        ))}
      </ul>
    </main>
  )
}
