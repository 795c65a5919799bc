// What each provider refuses, and how its replies differ, in Chat Completions terms. Every rule gives its source.
// A rule gets the request's body and gives the provider's complaint, or nothing.
import { createHash } from "node:crypto"

const callsIn = (messages) => messages.flatMap((message) => message.tool_calls ?? [])
const unless = (holds, complaint) => (holds ? undefined : complaint)

// https://github.com/FoundationAgents/OpenManus/issues/744 and https://github.com/microsoft/promptflow/pull/3130
const resultsFollowCalls = ({ messages }) => {
  const open = []
  for (const message of messages) {
    if (message.role === "tool") {
      if (open.shift() !== message.tool_call_id) return "A tool message must answer a preceding call"
    } else if (open.length > 0) break
    else open.push(...callsIn([message]).map(({ id }) => id))
  }
  return unless(open.length === 0, "Tool calls must be followed by their results")
}

// In declarations: https://github.com/hackers365/xiaozhi-esp32-server-golang/issues/268
// In the history: https://github.com/mcp-use/mcp-use/issues/90
const plainNames = ({ messages, tools = [] }) =>
  unless(
    [...tools, ...callsIn(messages)].every((tool) => /^[\w-]{1,64}$/.test(tool.function.name)),
    "A function's name does not match the pattern"
  )

// https://github.com/deepseek-ai/DeepSeek-V3/issues/1376 and https://codersera.com/blog/claude-opus-5-5-migration-guide-2026/
const noForcing = ({ tool_choice = "auto" }) =>
  unless(["auto", "none"].includes(tool_choice), "Thinking mode does not support this tool_choice")

// https://github.com/anthropics/claude-code/issues/3196
const noEmptyMessage = ({ messages }) =>
  unless(
    messages.every(({ content, role, tool_calls }) => role !== "assistant" || tool_calls || content?.trim()),
    "All messages must have non-empty content"
  )

// Claude on Bedrock, where a call's input is also an object: https://github.com/langgenius/dify/issues/17545 and
// https://github.com/ankit373/hydra/issues/964
const toolsDeclared = ({ messages, tools }) =>
  unless(tools || callsIn(messages).length === 0, "The toolConfig field must be defined")
const objectArguments = ({ messages }) =>
  unless(
    callsIn(messages).every((call) => call.function.arguments.startsWith("{")),
    "A call's input must be an object"
  )

// https://platform.claude.com/docs/build-with-claude/preserved-thinking
const sign = ({ messages, tools }, length = messages.length) =>
  createHash("sha1")
    .update(JSON.stringify([tools, messages.slice(0, length)]))
    .digest("hex")
const unchangedPrefix = (body) =>
  unless(
    body.messages.every(({ reasoning_details = [] }, index) =>
      reasoning_details.every(({ signature }) => signature === sign(body, index))
    ),
    "The thinking block is bound to a different conversation"
  )

// https://github.com/google-gemini/gemini-cli/issues/11814
const callFollowsUser = ({ messages }) =>
  unless(
    messages.every(({ tool_calls }, index) => !tool_calls || ["user", "tool"].includes(messages[index - 1]?.role)),
    "A function call turn must come immediately after a user turn or a function response turn"
  )

// https://ai.google.dev/gemini-api/docs/thought-signatures
const signaturesReturned = ({ messages }) =>
  unless(
    messages
      .slice(messages.findLastIndex(({ role }) => role === "user"))
      .every(({ reasoning_details, tool_calls }) => !tool_calls || tool_calls[0].extra_content || reasoning_details),
    "Function call is missing a thought_signature"
  )

// https://api-docs.deepseek.com/guides/thinking_mode
const reasoningReturned = ({ messages }) =>
  unless(
    messages.every(({ reasoning, reasoning_content, tool_calls }) => !tool_calls || reasoning_content || reasoning),
    "The reasoning_content in the thinking mode must be passed back"
  )

// https://github.com/livekit/agents/issues/3114
const choiceNeedsTools = ({ tool_choice, tools }) =>
  unless(tools || !tool_choice, "A tool_choice was set on the request but no tools were specified")

const thought = (body) => `Thought ${sign(body).slice(0, 6)}`
const error = (message, more) => ({ error: { message, ...more } })

/**
 * `reasoning` gives the fields that a reply carries directly and through OpenRouter, and `index` a streamed call's index.
 * The wordings of `tooLong` are those collected in https://github.com/badlogic/pi-mono, packages/ai/src/utils/overflow.ts.
 */
export const PROVIDERS = {
  OpenAI: {
    model: "openai/gpt-5",
    rules: [resultsFollowCalls, plainNames],
    tooLong: error("Your input exceeds the context window of this model")
  },
  Anthropic: {
    model: "anthropic/claude-opus-5.5",
    rules: [resultsFollowCalls, plainNames, noForcing, noEmptyMessage, toolsDeclared, objectArguments, unchangedPrefix],
    reasoning: (body) => ({
      openRouter: {
        reasoning_details: [
          { type: "reasoning.text", format: "anthropic-claude-v1", text: thought(body), signature: sign(body) }
        ]
      }
    }),
    tooLong: error("prompt is too long: 213462 tokens > 200000 maximum")
  },
  Gemini: {
    model: "google/gemini-3-pro",
    rules: [resultsFollowCalls, callFollowsUser, signaturesReturned],
    reasoning: (body) => ({
      firstCall: { extra_content: { google: { thought_signature: sign(body) } } },
      openRouter: { reasoning_details: [{ type: "reasoning.encrypted", format: "google-gemini-v1", data: sign(body) }] }
    }),
    // https://github.com/NousResearch/hermes-agent/issues/62937
    index: () => undefined,
    finishWithCalls: "stop",
    tooLong: [error("The input token count (1196265) exceeds the maximum number of tokens allowed (1048575)")]
  },
  DeepSeek: {
    model: "deepseek/deepseek-v4-pro",
    rules: [resultsFollowCalls, noForcing, reasoningReturned],
    reasoning: (body) => ({ direct: { reasoning_content: thought(body) }, openRouter: { reasoning: thought(body) } }),
    tooLong: error("This model's maximum context length is 131072 tokens")
  },
  xAI: {
    model: "x-ai/grok-4",
    rules: [resultsFollowCalls, choiceNeedsTools],
    tooLong: {
      code: "Client specified an invalid argument",
      error: "This model's maximum prompt length is 131072 but the request contains 537812 tokens"
    }
  },
  // It cuts a prompt that is too long, without an error.
  Ollama: {
    model: "qwen3",
    selfHosted: true,
    rules: [],
    // https://github.com/ollama/ollama/issues/15457
    index: () => 0
  },
  // https://docs.vllm.ai/en/latest/features/tool_calling/
  vLLM: {
    model: "Qwen/Qwen3-8B",
    selfHosted: true,
    rules: [],
    tooLong: error("This model's maximum context length is 4096 tokens and your request has 5104 input tokens")
  }
}
