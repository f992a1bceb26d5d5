import type { Block } from "./prompt.ts"
import { type Answer, type Model, namedInBody, type Protocol, type Usage } from "./protocol.ts"

type Part = { type: string; text?: string; image_url?: string }
type Item =
  | { type?: "message"; id?: string; role: "system" | "developer" | "user" | "assistant"; content: string | Part[] }
  | { type: "reasoning"; id?: string; summary: { text: string }[]; encrypted_content?: string | null }
  | { type: "function_call"; id?: string; call_id: string; name: string; arguments: string }
  | { type: "function_call_output"; id?: string; call_id: string; output: string | Part[] }
  | { type: "item_reference"; id: string }
type Body = {
  instructions?: string
  input: Item[]
  tools?: { name: string; description?: string; parameters: unknown }[]
  max_output_tokens?: number
}

const MAX_CALL_ID_LENGTH = 64
const NOT_PERSISTED = "Items are not persisted when `store` is set to false."

/** OpenAI Responses, storing nothing. An item's id ends in its place after its reasoning, if it had any. */
export const responses: Protocol = {
  modelOf: namedInBody("/v1/responses"),
  callIdPrefix: "call_",
  signs: "thinking",
  read(json) {
    const body = json as Body
    const history = [...body.input]
    const system = body.instructions ? [body.instructions] : []
    while (isSystem(history[0])) system.push(textOf((history.shift() as { content: string }).content))
    let message = -1
    const blocks = history.flatMap((item, index) => {
      if (!isModels(item) || !isModels(history[index - 1])) message++
      return toBlocks(item, message)
    })
    const tools = (body.tools ?? []).map(({ name, description, parameters }) => ({
      name,
      description,
      schema: parameters,
    }))
    return {
      prompt: { system, tools, blocks },
      maxOutput: body.max_output_tokens ?? 0,
      dropsUnboundThinking: false,
      violations: [...itemViolations(history)],
    }
  },
  stream,
  errorBody: (message) => ({
    error: {
      message,
      type: "invalid_request_error",
      param: "input",
      code: message.includes("context window") ? "context_length_exceeded" : null,
    },
  }),
  wording: {
    unanswered: (ids) => `No tool output found for function call ${ids}.`,
    orphan: (id) => `No tool call found for function call output with call_id ${id}.`,
    overflow: () => "Your input exceeds the context window of this model.",
  },
}

function isSystem(item?: Item): boolean {
  return item !== undefined && "role" in item && (item.role === "system" || item.role === "developer")
}

function isModels(item?: Item): boolean {
  return (
    item?.type === "reasoning" || item?.type === "function_call" || (item as { role?: string })?.role === "assistant"
  )
}

function partsOf(content: string | Part[]): Part[] {
  return typeof content === "string" ? [{ type: "input_text", text: content }] : content
}

function textOf(content: string | Part[]): string {
  return partsOf(content)
    .map((part) => part.text ?? part.image_url)
    .join("\n")
}

function toBlocks(item: Item, message: number): Block[] {
  switch (item.type) {
    case "reasoning": {
      const text = item.summary.map((part) => part.text).join("")
      return [{ kind: "thinking", message, text, signature: item.encrypted_content ?? undefined }]
    }
    case "function_call":
      return [{ kind: "call", message, text: item.arguments, callId: item.call_id, tool: item.name }]
    case "function_call_output":
      return [{ kind: "result", message, text: textOf(item.output), callId: item.call_id }]
    case "item_reference":
      return []
    default: {
      const kind = item.role === "developer" ? "system" : item.role
      return partsOf(item.content).map((part) => ({
        kind: part.image_url ? "image" : kind,
        message,
        text: textOf([part]),
      }))
    }
  }
}

function* itemViolations(items: Item[]): Iterable<string> {
  const ids = new Set<string>()
  for (const [index, item] of items.entries()) {
    if (item.type === "item_reference" || (item.type === "reasoning" && !item.encrypted_content)) yield NOT_PERSISTED
    const next = items[index + 1]
    const isSuccessor = isModels(next) && (!item.id || !next.id || next.id.endsWith(`_1_after_${item.id}`))
    if (item.type === "reasoning" && !isSuccessor) {
      yield `Item '${item.id}' of type 'reasoning' was provided without its required following item.`
    }
    if (item.type === "function_call" && item.call_id.length > MAX_CALL_ID_LENGTH) {
      yield `input[${index}].call_id: string too long. Expected a string with maximum length ${MAX_CALL_ID_LENGTH}`
    }
    if ("content" in item && item.content.length === 0) yield `input[${index}].content: empty`
    if (!item.id) continue
    const reasoning = item.id.match(/_after_(rs_\w+)$/)?.[1]
    if (reasoning && !ids.has(reasoning)) {
      yield `Item '${item.id}' was provided without its required 'reasoning' item: '${reasoning}'.`
    }
    if (ids.has(item.id)) yield `Duplicate item found with id ${item.id}.`
    ids.add(item.id)
  }
}

function stream(answer: Answer, usage: Usage, model: Model): string[] {
  const response = { id: `resp_${token()}`, object: "response", created_at: 0, model: model.id }
  const events = [...streamedItems(answer)].flatMap(({ start, deltas, end }, output_index) => [
    { type: "response.output_item.added", output_index, item: start },
    ...deltas.map((delta) => ({ ...delta, output_index, item_id: start.id })),
    { type: "response.output_item.done", output_index, item: { ...start, ...end, status: "completed" } },
  ])
  const tokens = {
    input_tokens: usage.prompt,
    input_tokens_details: { cached_tokens: usage.cached },
    output_tokens: usage.output,
    output_tokens_details: { reasoning_tokens: 0 },
    total_tokens: usage.prompt + usage.output,
  }
  return [
    { type: "response.created", response: { ...response, status: "in_progress" } },
    ...events,
    { type: "response.completed", response: { ...response, status: "completed", usage: tokens } },
  ].map((event, sequence_number) => `event: ${event.type}\ndata: ${JSON.stringify({ ...event, sequence_number })}`)
}

type Streamed = { start: { id: string } & Record<string, unknown>; deltas: { type: string }[]; end: object }

function* streamedItems({ thinking, text, calls }: Answer): Iterable<Streamed> {
  const reasoning = thinking && `rs_${token()}`
  let place = 0
  const id = (kind: string) => `${kind}_${token()}${reasoning ? `_${++place}_after_${reasoning}` : ""}`
  if (thinking && reasoning) {
    const part = { type: "summary_text", text: thinking.text }
    yield {
      start: { type: "reasoning", id: reasoning, summary: [], encrypted_content: null },
      deltas: [
        { type: "response.reasoning_summary_part.added", summary_index: 0, part: { ...part, text: "" } },
        { type: "response.reasoning_summary_text.delta", summary_index: 0, delta: thinking.text },
        { type: "response.reasoning_summary_part.done", summary_index: 0, part },
      ],
      end: { summary: [part], encrypted_content: thinking.signature },
    }
  }
  if (text) {
    const phase = calls.length ? "commentary" : "final_answer"
    yield {
      start: { type: "message", id: id("msg"), role: "assistant", phase, content: [] },
      deltas: [{ type: "response.output_text.delta", content_index: 0, delta: text }],
      end: { content: [{ type: "output_text", text, annotations: [] }] },
    }
  }
  for (const call of calls) {
    const json = JSON.stringify(call.input)
    yield {
      start: { type: "function_call", id: id("fc"), call_id: call.id, name: call.tool, arguments: "" },
      deltas: [{ type: "response.function_call_arguments.delta", delta: json }],
      end: { arguments: json },
    }
  }
}

function token(): string {
  return crypto.randomUUID().slice(0, 8)
}
