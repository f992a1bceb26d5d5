// OpenCode 2's messages. A step and the tool messages after it count as one, as they do in OpenCode 1.
import { losesReasoning, mix, type Shapes } from "./patch.ts"

type Part = {
  type: string
  id?: string
  text?: string
  result?: { type: string; value: unknown }
  providerMetadata?: unknown
  providerExecuted?: boolean
}
export type Message = { id?: string; role: string; content: Part[]; metadata?: unknown }
export type Group = { id: string; message: Message; results: Message[]; model?: string; tokens?: unknown }

export function grouped(messages: Message[], model: string, usage: Map<string, unknown>): Group[] {
  const groups: Group[] = []
  let last: Group | undefined
  for (const message of messages) {
    if (message.role === "tool" && last) {
      last.results.push(message)
      continue
    }
    // System messages have no id, so each is known by its place after the last message that has one.
    const [anchor, place = 0] = message.id ? [] : (last?.id ?? "").split("~")
    const id = message.id ?? `${anchor}~${Number(place) + 1}`
    last = { id, message, results: [], model, tokens: usage.get(id) }
    groups.push(last)
  }
  return groups
}

export const flattened = (groups: Group[]): Message[] => groups.flatMap(({ message, results }) => [message, ...results])

function withStub(result: Part, stub: string): Part {
  const failure = { type: "error", value: { error: { type: "tool.execution", message: stub }, content: [] } }
  return { ...result, result: result.result?.type === "error" ? failure : { type: "text", value: stub } }
}

/** Later versions of the host call the metadata `native`. */
const untied = (part: Part) =>
  part.providerExecuted ? part : { ...part, providerMetadata: undefined, native: undefined }

export const shapes: Shapes<Group> = {
  id: (group) => group.id,
  isUser: (group) => group.message.role === "user",
  slim: ({ id, message: { role, content, metadata }, results, model, tokens }) => {
    return { v2: { id, role, content, metadata, results: results.flatMap((result) => result.content), model, tokens } }
  },

  adopt(inserted) {
    const [message, ...results] = inserted as [Message, ...Message[]]
    return { id: message.id ?? "", message, results }
  },

  fingerprint({ message, results, tokens }) {
    let fingerprint = mix(results.length, tokens ? 1 : 0)
    for (const part of message.content)
      fingerprint = mix(mix(fingerprint, part.text?.length), part.providerMetadata ? 1 : 0)
    return fingerprint
  },

  edit(group, keep) {
    const { covers, append } = keep
    if (covers.length === 0 && append === null) return group
    const original = group.message.content
    const content: (Part | undefined)[] = losesReasoning(original, keep) ? original.map(untied) : [...original]
    const results = group.results.map((message) => ({ ...message, content: [...message.content] }))
    for (const [at, stub] of covers) {
      const part = original[at]
      if (part?.type !== "tool-call") {
        if (part) content[at] = stub === null ? undefined : { type: "text", text: stub }
        continue
      }
      // Some providers give parallel calls one id, and then results go by their order.
      let earlier = original.slice(0, at).filter((other) => other.type === "tool-call" && other.id === part.id).length
      for (const message of results) {
        message.content = message.content.map((result) =>
          result.id === part.id && earlier-- === 0 && stub !== null ? withStub(result, stub) : result,
        )
      }
    }
    if (append !== null) content.push({ type: "text", text: append })
    return { ...group, message: { ...group.message, content: content.filter((part) => part !== undefined) }, results }
  },
}
