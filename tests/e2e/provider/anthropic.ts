import type { Block } from "./prompt.ts"
import { type Answer, type Model, namedInBody, type Protocol, type Usage } from "./protocol.ts"

type Marked = { cache_control?: { ttl?: string } }
type Text = Marked & { type: "text"; text: string }
type Image = Marked & { type: "image"; source: { data: string } }
type Content =
  | Text
  | Image
  | (Marked & { type: "thinking"; thinking: string; signature: string })
  | (Marked & { type: "tool_use"; id: string; name: string; input: unknown })
  | (Marked & { type: "tool_result"; tool_use_id: string; content?: string | (Text | Image)[]; is_error?: boolean })
type Role = "user" | "assistant" | "system"
type Message = { role: Role; content: Content[] }
type Body = Marked & {
  max_tokens: number
  system?: string | Text[]
  tools?: (Marked & { name: string; description?: string; input_schema: unknown })[]
  messages: { role: Role; content: string | Content[] }[]
  thinking?: { block_binding?: { prefix_mismatch_behavior?: string } }
}

const BINDING_BETA = "thinking-binding-controls-2026-08-01"
const MAX_CACHE_MARKERS = 4

export const anthropic: Protocol = {
  modelOf: namedInBody("/v1/messages"),
  callIdPrefix: "toolu_",
  signs: "thinking",
  read(json, headers, model) {
    const body = json as Body
    const messages = mergeByRole(body.messages)
    const binding = body.thinking?.block_binding
    const violations = [...contentViolations(body), ...markerViolations(body), ...systemViolations(messages, model)]
    if (binding && !headers.get("anthropic-beta")?.includes(BINDING_BETA)) {
      violations.push("thinking.block_binding: Extra inputs are not permitted")
    }
    if (messages.at(-1)?.role === "assistant") violations.push("This model does not support assistant message prefill.")
    return {
      prompt: {
        system: asList(body.system).map((part) => part.text),
        tools: (body.tools ?? []).map(({ name, description, input_schema }) => ({
          name,
          description,
          schema: input_schema,
        })),
        blocks: messages.flatMap(({ role, content }, index) => content.map((part) => toBlock(part, role, index))),
      },
      maxOutput: body.max_tokens,
      dropsUnboundThinking: binding?.prefix_mismatch_behavior === "drop_block",
      violations,
    }
  },
  stream,
  errorBody: (message) => ({ type: "error", error: { type: "invalid_request_error", message } }),
  wording: {
    unanswered: (ids) => `\`tool_use\` ids were found without \`tool_result\` blocks immediately after: ${ids}`,
    orphan: (id) => `unexpected \`tool_use_id\` found in \`tool_result\` blocks: ${id}`,
    overflow: (prompt, output, window) =>
      prompt > window
        ? `prompt is too long: ${prompt} tokens > ${window} maximum`
        : `input length and \`max_tokens\` exceed context limit: ${prompt} + ${output} > ${window}`,
  },
}

function asList<Part>(content: string | Part[] = []): (Part | Text)[] {
  return typeof content === "string" ? [{ type: "text", text: content }] : content
}

function mergeByRole(messages: Body["messages"]): Message[] {
  const merged: Message[] = []
  for (const { role, content } of messages) {
    const previous = merged.at(-1)
    if (previous?.role === role) previous.content.push(...asList(content))
    else merged.push({ role, content: [...asList(content)] })
  }
  return merged
}

function toBlock(part: Content, role: Role, message: number): Block {
  switch (part.type) {
    case "text":
      return { kind: role, message, text: part.text }
    case "image":
      return { kind: "image", message, text: part.source.data }
    case "thinking":
      return { kind: "thinking", message, text: part.thinking, signature: part.signature }
    case "tool_use":
      return { kind: "call", message, text: JSON.stringify(part.input) ?? "", callId: part.id, tool: part.name }
    case "tool_result": {
      const text = asList(part.content)
        .map((inner) => (inner.type === "text" ? inner.text : inner.source.data))
        .join("\n")
      return { kind: "result", message, text, callId: part.tool_use_id, isError: part.is_error ?? false }
    }
    default:
      throw new Error(`unknown content block: ${JSON.stringify(part)}`)
  }
}

function* contentViolations({ messages }: Body): Iterable<string> {
  for (const [index, { content }] of messages.entries()) {
    if (content.length === 0) yield `messages.${index}: all messages must have non-empty content`
    for (const part of asList(content)) {
      if (part.type === "tool_use" && !/^[\w-]+$/.test(part.id)) {
        yield `messages.${index}: tool_use.id: String should match pattern '^[a-zA-Z0-9_-]+$'`
      }
    }
  }
}

function* markerViolations(body: Body): Iterable<string> {
  const content = body.messages.flatMap((message) => asList(message.content))
  const nested = content.flatMap<Marked>((part) =>
    part.type === "tool_result" ? [...asList(part.content), part] : [part],
  )
  const markers = [...(body.tools ?? []), ...asList(body.system), ...nested, body].flatMap(
    (part) => part.cache_control ?? [],
  )
  if (markers.length > MAX_CACHE_MARKERS) {
    yield `A maximum of ${MAX_CACHE_MARKERS} blocks with cache_control may be provided. Found ${markers.length}.`
  }
  if (content.some((part) => part.type === "thinking" && part.cache_control)) {
    yield "thinking.cache_control: Extra inputs are not permitted"
  }
  const lastsAnHour = markers.map((marker) => marker.ttl === "1h")
  if (lastsAnHour.some((long, index) => long && lastsAnHour[index - 1] === false)) {
    yield "a ttl='1h' cache_control block must not come after a ttl='5m' cache_control block"
  }
}

function* systemViolations(messages: Message[], model: Model): Iterable<string> {
  for (const [index, { role }] of messages.entries()) {
    if (role !== "system") continue
    if (!model.acceptsSystemMessages) yield `messages.${index}: role 'system' is not supported on this model`
    if (messages[index - 1]?.role !== "user" || messages[index + 1]?.role === "user") {
      yield `messages.${index}: role 'system' must follow a user message and precede an assistant message or end the list`
    }
  }
}

function stream(answer: Answer, usage: Usage, model: Model): string[] {
  const event = (type: string, fields = {}) => `event: ${type}\ndata: ${JSON.stringify({ type, ...fields })}`
  const tokens = {
    input_tokens: 0,
    cache_read_input_tokens: usage.cached,
    cache_creation_input_tokens: usage.prompt - usage.cached,
    output_tokens: usage.output,
  }
  return [
    event("message_start", {
      message: {
        id: `msg_${crypto.randomUUID()}`,
        type: "message",
        role: "assistant",
        model: model.id,
        content: [],
        usage: { ...tokens, output_tokens: 1 },
      },
    }),
    ...[...streamedBlocks(answer)].flatMap(([start, ...deltas], index) => [
      event("content_block_start", { index, content_block: start }),
      ...deltas.map((delta) => event("content_block_delta", { index, delta })),
      event("content_block_stop", { index }),
    ]),
    event("message_delta", { delta: { stop_reason: answer.calls.length ? "tool_use" : "end_turn" }, usage: tokens }),
    event("message_stop"),
  ]
}

/** Each block as its empty start followed by its deltas. */
function* streamedBlocks({ thinking, text, calls }: Answer): Iterable<object[]> {
  if (thinking) {
    yield [
      { type: "thinking", thinking: "" },
      { type: "thinking_delta", thinking: thinking.text },
      { type: "signature_delta", signature: thinking.signature },
    ]
  }
  if (text) {
    yield [
      { type: "text", text: "" },
      { type: "text_delta", text },
    ]
  }
  for (const { id, tool, input } of calls) {
    yield [
      { type: "tool_use", id, name: tool, input: {} },
      { type: "input_json_delta", partial_json: JSON.stringify(input) },
    ]
  }
}
