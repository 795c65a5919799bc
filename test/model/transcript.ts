/** Records what went over the wire, so that a failed run can be read. */

export interface Exchange {
  readonly request: unknown
  /** 0 if the server did not answer. */
  readonly status: number
  /** The JSON reply, or the chunks of a streamed one. */
  readonly reply: unknown
}

const replyIn = async (response: Response): Promise<unknown> =>
  response.headers.get("content-type")?.includes("event-stream")
    ? (await response.text()).match(/(?<=^data: )\{.*/gm)?.map((line) => JSON.parse(line).choices?.[0] ?? line)
    : response.json()

export const recorder = () => {
  const exchanges: Array<Promise<Exchange>> = []
  const record: typeof fetch = async (url, init) => {
    const request = await new Response(init?.body).json()
    const response = fetch(url, init)
    exchanges.push(
      response.then(
        async (received) => ({
          request,
          status: received.status,
          reply: await replyIn(received.clone()).catch(String)
        }),
        (error) => ({ request, status: 0, reply: String(error) })
      )
    )
    return response
  }
  return { fetch: record, exchanges: () => Promise.all(exchanges) }
}
