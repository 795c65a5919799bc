/** `useChat` on a stored thread, which can also change without this page: by an approval, a queued message or a crash. */
import { useChat } from "@ai-sdk/react"
import { DefaultChatTransport } from "ai"
import { useEffect, useRef, useState } from "react"
import type { ChatState, Inbox, Summary } from "../../wire.ts"
import type { Draft } from "./Composer.tsx"
import { headers, request, usePolled } from "./server.ts"
import type { ChatMessage, ChatPage } from "./types.ts"

const transport = new DefaultChatTransport<ChatMessage>({
  headers,
  // The server has the conversation, so there is no need to upload all of it each time.
  prepareSendMessagesRequest: ({ id, messageId, messages, trigger }) => ({
    body: { id, messageId, trigger, messages: messages.slice(-3) }
  })
})

/** `summary` is the thread's entry in the polled list. It is absent until the thread exists, and while offline. */
export const useThread = (id: string, summary: Summary | undefined) => {
  const [state, setState] = useState<ChatState>({ cart: [] })
  const [before, setBefore] = useState<string>()
  const [problem, setProblem] = useState<Error>()
  const chat = useChat<ChatMessage>({
    id,
    transport,
    onData: (part) => {
      if (part.type === "data-state") setState(part.data)
    }
  })
  const { clearError, resumeStream, setMessages } = chat
  const isStreaming = chat.status === "submitted" || chat.status === "streaming"

  // Between streams, load the thread whenever the list says that it has moved on, and join a turn that is running.
  const version = summary && `${summary.status} ${summary.updatedAt}`
  const loaded = useRef<string>(undefined)
  useEffect(() => {
    if (isStreaming || version === undefined || version === loaded.current) return
    let isWanted = true
    const show = (page: ChatPage) => {
      if (!isWanted) return
      loaded.current = page.status === "running" ? undefined : version
      setMessages(page.messages)
      setBefore(page.before)
      setProblem(undefined)
      if (page.state) setState(page.state)
      // Resuming a turn that has failed gives its error.
      if (page.status === "done" || page.status === "paused") clearError()
      else void resumeStream()
    }
    // A lost connection is shown beside the list, and this runs again when the list is back.
    request("GET", `/chat/${id}`).then(show, (error) => error instanceof TypeError || setProblem(error))
    return () => void (isWanted = false)
  }, [clearError, id, isStreaming, resumeStream, setMessages, version])

  const inbox = usePolled<Inbox>(summary ? `/threads/${id}/inbox` : null)

  /** Says whether the server accepted the request. */
  const act = async (method: "POST" | "DELETE", path: string, body?: object) => {
    setProblem(undefined)
    const accepted = await request(method, `/threads/${id}${path}`, body).catch(setProblem)
    void inbox.mutate()
    return accepted !== undefined
  }

  /** A message to a thread that is busy waits in its inbox on the server, so it outlives this page. */
  const send = async ({ files, text }: Draft) => {
    if (isStreaming || summary?.status === "paused") {
      const attachments = files.map(({ filename, mediaType, url }) => ({ fileName: filename, mediaType, data: url }))
      return act("POST", "/send", { input: { messages: text }, attachments })
    }
    void chat.sendMessage({ text, files })
    return true
  }

  const showEarlier = (before: string) =>
    request("GET", `/chat/${id}?${new URLSearchParams({ before })}`).then((page: ChatPage) => {
      setMessages((later) => [...page.messages, ...later])
      setBefore(page.before)
    }, setProblem)

  return {
    chat,
    state,
    isStreaming,
    problem,
    queued: inbox.data?.items ?? [],
    isQueueHeld: inbox.data?.blockedBy === "stopped" || inbox.data?.blockedBy === "failed",
    send,
    // useChat's own `stop` only closes the stream, as a reload does. The turn would run on.
    stop: () => void act("POST", "/cancel", {}),
    withdraw: (item: number) => void act("DELETE", `/inbox/${item}`),
    showEarlier: before === undefined ? undefined : () => void showEarlier(before)
  }
}
