import type { Block } from "./prompt.ts"
import { type Answer, type Model, namedInBody, type Protocol, type Usage } from "./protocol.ts"

type Part = { type: "text"; text: string } | { type: "image_url"; image_url: { url: string } }
type Message = {
  role: "system" | "user" | "assistant" | "tool"
  content?: string | Part[] | null
  reasoning_content?: string
  tool_calls?: { id: string; function: { name: string; arguments: string } }[]
  tool_call_id?: string
}
type Body = {
  max_tokens?: number
  max_completion_tokens?: number
  tools?: { function: { name: string; description?: string; parameters: unknown } }[]
  messages: Message[]
}

const MAX_CALL_ID_LENGTH = 40

export const chat: Protocol = {
  modelOf: namedInBody("/v1/chat/completions"),
  callIdPrefix: "call_",
  read(json, _headers, model) {
    const body = json as Body
    const history = [...body.messages]
    const system: string[] = []
    while (history[0]?.role === "system") system.push(textOf(history.shift() as Message))
    return {
      prompt: {
        system,
        tools: (body.tools ?? []).map(({ function: { name, description, parameters } }) => ({
          name,
          description,
          schema: parameters,
        })),
        blocks: history.flatMap((message, index) => [...toBlocks(message, index)]),
      },
      maxOutput: body.max_completion_tokens ?? body.max_tokens ?? 0,
      dropsUnboundThinking: false,
      violations: body.messages.flatMap((message, index) =>
        [...messageViolations(message, model)].map((violation) => `messages[${index}]: ${violation}`),
      ),
    }
  },
  stream,
  errorBody: (message) => ({
    error: {
      message,
      type: "invalid_request_error",
      param: "messages",
      code: message.includes("maximum context length") ? "context_length_exceeded" : null,
    },
  }),
  wording: {
    unanswered: (ids) =>
      `An assistant message with 'tool_calls' must be followed by tool messages responding to each id. Missing: ${ids}`,
    orphan: (id) => `Messages with role 'tool' must be a response to a preceeding message with 'tool_calls': ${id}`,
    overflow: (prompt, output, window) =>
      `This model's maximum context length is ${window} tokens. However, you requested ${prompt + output} tokens ` +
      `(${prompt} in the messages, ${output} in the completion).`,
  },
}

function partsOf({ content }: Message): Part[] {
  if (!content) return []
  return typeof content === "string" ? [{ type: "text", text: content }] : content
}

function dataOf(part: Part): string {
  return part.type === "text" ? part.text : part.image_url.url
}

function textOf(message: Message): string {
  return partsOf(message).map(dataOf).join("\n")
}

function* toBlocks(source: Message, message: number): Iterable<Block> {
  if (source.role === "tool") {
    yield { kind: "result", message, text: textOf(source), callId: source.tool_call_id }
    return
  }
  if (source.reasoning_content) yield { kind: "thinking", message, text: source.reasoning_content }
  for (const part of partsOf(source)) {
    yield { kind: part.type === "text" ? source.role : "image", message, text: dataOf(part) }
  }
  for (const call of source.tool_calls ?? []) {
    yield { kind: "call", message, text: call.function.arguments, callId: call.id, tool: call.function.name }
  }
}

function* messageViolations(message: Message, model: Model): Iterable<string> {
  const calls = message.tool_calls ?? []
  if (partsOf(message).length === 0 && calls.length === 0) yield "content or tool_calls must be set"
  if (calls.some((call) => call.id.length > MAX_CALL_ID_LENGTH)) {
    yield `tool_calls.id: string too long. Expected a string with maximum length ${MAX_CALL_ID_LENGTH}`
  }
  if (model.requiresReasoning && message.role === "assistant" && message.reasoning_content === undefined) {
    yield "The `reasoning_content` in the thinking mode must be passed back to the API."
  }
}

function stream({ thinking, text, calls }: Answer, usage: Usage, model: Model): string[] {
  const id = `chatcmpl-${crypto.randomUUID()}`
  const chunk = (fields: object) =>
    `data: ${JSON.stringify({ id, object: "chat.completion.chunk", created: 0, model: model.id, ...fields })}`
  const choice = (delta: object, finish: string | null = null) =>
    chunk({ choices: [{ index: 0, delta, finish_reason: finish }] })
  return [
    choice({ role: "assistant" }),
    ...(thinking ? [choice({ reasoning_content: thinking.text })] : []),
    ...(text ? [choice({ content: text })] : []),
    ...calls.map(({ id, tool, input }, index) =>
      choice({
        tool_calls: [{ index, id, type: "function", function: { name: tool, arguments: JSON.stringify(input) } }],
      }),
    ),
    choice({}, calls.length ? "tool_calls" : "stop"),
    chunk({
      choices: [],
      usage: {
        prompt_tokens: usage.prompt,
        completion_tokens: usage.output,
        total_tokens: usage.prompt + usage.output,
        prompt_tokens_details: { cached_tokens: usage.cached },
      },
    }),
    "data: [DONE]",
  ]
}
