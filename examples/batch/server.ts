/** A stand-in for an OpenAI-compatible server, on loopback. It answers by a rule, and with 429 above its rate. */
import { Effect } from "effect"
import { createServer } from "node:http"
import { text } from "node:stream/consumers"

/** The documents are made up too. One in a thousand has no total. */
export const document = (index: number): string =>
  `Invoice ${index}. ${index % 1000 === 123 ? "The rest is smudged." : `Total: ${100 + (index % 900)} cents.`}`

/** Gives the server's URL. `onAnswer` is told each invoice number that it answers for. */
export const serve = (perSecond: number, onAnswer: (invoice: number) => void = () => {}) => {
  let window = { second: 0, used: 0 }
  const server = createServer((request, response) => {
    const second = Math.floor(Date.now() / 1000)
    if (window.second !== second) window = { second, used: 0 }
    if (++window.used > perSecond)
      return void response.writeHead(429, { "retry-after": "1" }).end('{"error":{"message":"Slow down"}}')
    text(request).then(
      (body) => {
        const [number, cents] = [/Invoice (\d+)/, /Total: (\d+)/].map((pattern) => Number(pattern.exec(body)?.[1]))
        onAnswer(number)
        const choices = [
          {
            index: 0,
            finish_reason: "stop",
            message: { role: "assistant", content: JSON.stringify({ number, cents }) }
          }
        ]
        response.writeHead(200, { "content-type": "application/json" })
        response.end(
          JSON.stringify({ id: "r", object: "chat.completion", created: second, model: "stand-in", choices })
        )
      },
      () => response.destroy()
    )
  })
  const listening = Effect.callback<string>((resume) => {
    server.listen(0, "127.0.0.1", () => {
      const address = server.address()
      resume(Effect.succeed(`http://127.0.0.1:${typeof address === "object" && address?.port}/v1`))
    })
  })
  return Effect.acquireRelease(listening, () => Effect.sync(() => server.close().closeAllConnections()))
}
