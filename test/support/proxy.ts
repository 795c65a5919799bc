import { Deferred, Effect } from "effect"
import { once } from "node:events"
import { type AddressInfo, connect, createServer, type Socket } from "node:net"

/** A loopback proxy in front of a test database, until the Scope closes. It can delay bytes, or stop passing them. */
export const proxyTo = Effect.fnUntraced(function* (database: string) {
  const url = new URL(database)
  const target = Number(url.port)
  const sockets = new Set<Socket>()
  let roundTrip = 0
  let trap: { text: string; lose: "request" | "reply"; sprung: Deferred.Deferred<void> } | undefined

  const server = createServer({ noDelay: true }, (client) => {
    const upstream = connect({ port: target, host: "127.0.0.1", noDelay: true })
    let stalled = false
    client.on("data", (bytes: Buffer) => {
      if (stalled) return
      const at = trap ? bytes.indexOf(trap.text) : -1
      if (trap && at >= 0) {
        stalled = true
        upstream.write(trap.lose === "request" ? bytes.subarray(0, at) : bytes)
        Deferred.doneUnsafe(trap.sprung, Effect.void)
        trap = undefined
      } else if (roundTrip > 0) setTimeout(() => upstream.write(bytes), roundTrip)
      else upstream.write(bytes)
    })
    upstream.on("data", (bytes) => stalled || client.write(bytes))
    for (const socket of [client, upstream]) {
      sockets.add(socket)
      // Neither end of a stalled connection hears that the other has closed it.
      socket.on("error", () => {}).on("close", () => stalled || (client.destroy(), upstream.destroy()))
    }
  }).listen(0, "127.0.0.1")
  yield* Effect.addFinalizer(() => Effect.sync(() => (server.close(), sockets.forEach((socket) => socket.destroy()))))
  yield* Effect.promise(() => once(server, "listening"))
  url.port = String((server.address() as AddressInfo).port)

  return {
    url: url.href,
    /** Adds this much to each round trip from now on. */
    delay: (millis: number) => void (roundTrip = millis),
    /** Stalls the next connection that sends `text`: at that byte, or after the request. Gives a wait for that moment. */
    stallAt: (text: string, lose: "request" | "reply" = "request") => {
      trap = { text, lose, sprung: Deferred.makeUnsafe() }
      return Deferred.await(trap.sprung)
    }
  }
})
