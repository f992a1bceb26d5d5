import type { Block } from "./prompt.ts"
import type { Answer, Model, Protocol, Usage } from "./protocol.ts"

type Part = {
  text?: string
  thought?: boolean
  thoughtSignature?: string
  inlineData?: { data: string }
  functionCall?: { name: string; args?: unknown }
  functionResponse?: { name: string; response: { content?: unknown }; parts?: Part[] }
}
type Content = { role: "user" | "model"; parts: Part[] }
type Body = {
  systemInstruction?: { parts: Part[] }
  tools?: { functionDeclarations: { name: string; description?: string; parameters?: unknown }[] }[]
  contents: Content[]
  generationConfig?: { maxOutputTokens?: number }
}

/** What a client may send for a call that another model made. */
const UNSIGNED = "skip_thought_signature_validator"
const MISCOUNTED =
  "Please ensure that the number of function response parts is equal to the number of function call parts"

/** Gemini 3. Calls have no ids, and the first call of a step carries the step's signature. */
export const gemini: Protocol = {
  modelOf: (path) => path.match(/^\/v1\/models\/(.+):streamGenerateContent$/)?.[1],
  callIdPrefix: "",
  signs: "steps",
  read(json) {
    const { systemInstruction, tools = [], contents, generationConfig } = json as Body
    return {
      prompt: {
        system: systemInstruction?.parts.map((part) => part.text ?? "") ?? [],
        tools: tools
          .flatMap((tool) => tool.functionDeclarations)
          .map(({ name, description, parameters }) => ({ name, description, schema: parameters })),
        blocks: contents.flatMap((content, message) => [...toBlocks(content, message)]),
      },
      maxOutput: generationConfig?.maxOutputTokens ?? 0,
      dropsUnboundThinking: false,
      violations: [...turnViolations(contents)],
    }
  },
  stream,
  errorBody: (message) => ({ error: { code: 400, message, status: "INVALID_ARGUMENT" } }),
  wording: {
    unanswered: () => MISCOUNTED,
    orphan: () => MISCOUNTED,
    overflow: (prompt, _, window) =>
      `The input token count (${prompt}) exceeds the maximum number of tokens allowed (${window}).`,
  },
}

function* toBlocks({ role, parts }: Content, message: number): Iterable<Block> {
  let [calls, results] = [0, 0]
  for (const { text = "", thought, thoughtSignature, inlineData, functionCall, functionResponse } of parts) {
    const signature = thoughtSignature === UNSIGNED ? undefined : thoughtSignature
    if (functionCall) {
      const { name: tool, args = {} } = functionCall
      yield { kind: "call", message, text: JSON.stringify(args), callId: `${message}.${calls++}`, tool, signature }
    } else if (functionResponse) {
      const { response, parts: media = [] } = functionResponse
      const body = typeof response.content === "string" ? response.content : JSON.stringify(response)
      const text = [body, ...media.map((part) => part.inlineData?.data)].join("\n")
      yield { kind: "result", message, text, callId: `${message - 1}.${results++}` }
    } else if (inlineData) yield { kind: "image", message, text: inlineData.data }
    else yield { kind: thought ? "thinking" : role === "user" ? "user" : "assistant", message, text, signature }
  }
}

function* turnViolations(contents: Content[]): Iterable<string> {
  const currentTurn = contents.findLastIndex(({ role, parts }) => role === "user" && parts.some((part) => part.text))
  const names = (content: Content | undefined, kind: "functionCall" | "functionResponse") =>
    content?.parts.flatMap((part) => part[kind]?.name ?? []) ?? []
  for (const [index, content] of contents.entries()) {
    const [previous, answered] = [contents[index - 1], names(content, "functionResponse")]
    if (content.parts.length === 0) yield `contents[${index}].parts must not be empty`
    if (answered.length > 0) {
      const isAlone = answered.length === content.parts.length
      if (!isAlone || `${answered}` !== `${names(previous, "functionCall")}`) yield MISCOUNTED
    }
    const call = content.parts.find((part) => part.functionCall)
    if (call && previous?.role !== "user") {
      yield "Please ensure that function call turn comes immediately after a user turn or after a function response turn."
    }
    if (call && index > currentTurn && !call.thoughtSignature) {
      yield `Function call is missing a thought_signature in functionCall parts, position ${index}.`
    }
  }
  if (contents.at(-1)?.role === "model") yield "Requests ending with a model turn are not supported."
}

function stream({ thinking, text, calls }: Answer, usage: Usage, model: Model): string[] {
  const thoughtSignature = thinking?.signature
  const parts: Part[] = [
    ...(thinking?.text ? [{ text: thinking.text, thought: true }] : []),
    ...(text ? [{ text, ...(calls.length === 0 && { thoughtSignature }) }] : []),
    ...calls.map(({ tool, input }, index) => ({
      functionCall: { name: tool, args: input },
      ...(index === 0 && { thoughtSignature }),
    })),
  ]
  const usageMetadata = {
    promptTokenCount: usage.prompt,
    cachedContentTokenCount: usage.cached,
    candidatesTokenCount: usage.output,
    totalTokenCount: usage.prompt + usage.output,
  }
  const chunk = (parts: Part[], finishReason?: string) => ({
    candidates: [{ content: { role: "model", parts }, finishReason, index: 0 }],
    modelVersion: model.id,
  })
  return [...parts.map((part) => chunk([part])), { ...chunk([], "STOP"), usageMetadata }].map(
    (event) => `data: ${JSON.stringify(event)}`,
  )
}
