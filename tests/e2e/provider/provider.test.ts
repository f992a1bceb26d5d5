import { afterEach, beforeEach, describe, expect, test } from "bun:test"
import { divergence } from "./prompt.ts"
import type { Model } from "./protocol.ts"
import { type Exchange, Provider } from "./provider.ts"

const LIMITS = { window: 1_000, maxOutput: 100 }
const MODELS: Model[] = [
  { ...LIMITS, id: "claude", protocol: "anthropic" },
  { ...LIMITS, id: "binding", protocol: "anthropic", bindsThinking: true, acceptsSystemMessages: true },
  { ...LIMITS, id: "chat", protocol: "chat" },
  { ...LIMITS, id: "reasoner", protocol: "chat", requiresReasoning: true },
  { ...LIMITS, id: "gpt", protocol: "responses", requiresReasoning: true },
  { ...LIMITS, id: "gemini", protocol: "gemini", requiresReasoning: true },
]

const ENDPOINTS = {
  anthropic: ["messages", "messages"],
  chat: ["chat/completions", "messages"],
  responses: ["responses", "input"],
  gemini: ["models/gemini:streamGenerateContent", "contents"],
} as const

let provider: Provider
beforeEach(() => {
  provider = new Provider(MODELS)
})
afterEach(() => provider.stop())

async function send(model: string, messages: object[], extra = {}, headers = {}): Promise<Exchange> {
  const [path, field] = ENDPOINTS[(MODELS.find(({ id }) => id === model) as Model).protocol]
  const body = JSON.stringify({ model, max_tokens: LIMITS.maxOutput, [field]: messages, ...extra })
  const response = await fetch(`${provider.url}/v1/${path}`, { method: "POST", body, headers })
  const exchange = provider.exchanges.at(-1) as Exchange
  expect(response.status).toBe(exchange.violations.length > 0 ? 400 : 200)
  return exchange
}

async function refusal(...request: Parameters<typeof send>): Promise<string> {
  return (await send(...request)).violations.join("\n")
}

const message =
  (role: string) =>
  (...content: object[]) => ({ role, content })
const [user, assistant, system] = [message("user"), message("assistant"), message("system")]
const text = (text: string, cache_control?: object) => ({ type: "text", text, cache_control })
const use = (id: string, input: unknown = {}) => ({ type: "tool_use", id, name: "read", input })
const result = (id: string) => ({ type: "tool_result", tool_use_id: id, content: "ok" })
const hello = user(text("Hello"))
const marked = (ttl?: string) => text("Hello", { type: "ephemeral", ttl })

describe("Anthropic refuses", () => {
  test.each<[string, object[]]>([
    ["no low surrogate", [user(text("\ud83d"))]],
    ["ids were found without", [hello, assistant(use("a")), user(text("first"), result("a"))]],
    ["unexpected `tool_use_id`", [hello, assistant(text("Hi")), user(result("a"))]],
    ["ids must be unique", [hello, assistant(use("a")), user(result("a")), assistant(use("a")), user(result("a"))]],
    ["should match pattern", [hello, assistant(use("a.b")), user(result("a.b"))]],
    ["must be a JSON object", [hello, assistant(use("a", [])), user(result("a"))]],
    ["non-empty content", [hello, assistant(), hello]],
    ["non-whitespace text", [user(text(" "))]],
    ["first message", [assistant(text("Hi")), hello]],
    ["prefill", [hello, assistant(text("Hi"))]],
    ["maximum of 4", [user(marked(), marked(), marked(), marked(), marked())]],
    ["must not come after", [user(marked(), marked("1h"))]],
    ["Invalid `signature`", [hello, assistant({ type: "thinking", thinking: "Hm", signature: "x" }), hello]],
    ["not supported on this model", [hello, system(text("Note"))]],
    ["must follow a user message", [hello, assistant(text("Hi")), system(text("Note")), hello]],
    ["prompt is too long", [user(text("x".repeat(4_000)))]],
    ["exceed context limit", [user(text("x".repeat(3_700)))]],
  ])("%s", async (error, messages) => expect(await refusal("claude", messages)).toContain(error))
})

describe("Chat refuses", () => {
  const calling = (id: string) => ({
    role: "assistant",
    tool_calls: [{ id, function: { name: "f", arguments: "{}" } }],
  })
  const answering = (id: string) => ({ role: "tool", tool_call_id: id, content: "ok" })
  test.each<[string, string, object[]]>([
    ["must be followed by tool messages", "chat", [hello, calling("a"), hello, answering("a")]],
    ["must be a response to", "chat", [hello, calling("a"), answering("a"), answering("a")]],
    ["string too long", "chat", [hello, calling("a".repeat(41)), answering("a".repeat(41))]],
    ["content or tool_calls", "chat", [hello, { role: "assistant", content: "" }, hello]],
    ["last message", "chat", [hello, assistant(text("Hi"))]],
    ["maximum context length", "chat", [user(text("x".repeat(4_000)))]],
    ["must be passed back", "reasoner", [hello, calling("a"), answering("a")]],
  ])("%s", async (error, model, messages) => expect(await refusal(model, messages)).toContain(error))
})

describe("Responses refuses", () => {
  const calling = (call_id: string, id?: string) => ({ type: "function_call", id, call_id, name: "f", arguments: "{}" })
  const answering = (call_id: string) => ({ type: "function_call_output", call_id, output: "ok" })
  const reasoning = (encrypted_content?: string) => ({ type: "reasoning", id: "rs_1", summary: [], encrypted_content })
  test.each<[string, object[]]>([
    ["No tool output found", [hello, calling("a"), hello]],
    ["No tool call found", [hello, answering("a")]],
    ["string too long", [hello, calling("a".repeat(65)), answering("a".repeat(65))]],
    ["required following item", [hello, reasoning("x"), hello]],
    ["required 'reasoning' item", [hello, calling("a", "fc_1_after_rs_1"), answering("a")]],
    ["not persisted", [hello, reasoning(), calling("a"), answering("a")]],
    ["Invalid `signature`", [hello, reasoning("x"), calling("a"), answering("a")]],
  ])("%s", async (error, items) => expect(await refusal("gpt", items)).toContain(error))

  test("a step that has lost its reasoning", async () => {
    provider.play([{ thinking: "Hm", calls: [{ tool: "f", input: {} }] }])
    const id = (await send("gpt", [hello])).answer?.calls[0]?.id ?? ""
    expect(await refusal("gpt", [hello, calling(id), answering(id)])).toContain("must be passed back")
  })
})

describe("Gemini refuses", () => {
  const [asking, replying] = ["user", "model"].map((role) => (...parts: object[]) => ({ role, parts }))
  const call = (thoughtSignature?: string) => ({ functionCall: { name: "f" }, thoughtSignature })
  const [words, response] = [{ text: "Hello" }, { functionResponse: { name: "f", response: {} } }]
  const foreign = call("skip_thought_signature_validator")
  test.each<[string, object[]]>([
    ["number of function response parts", [asking(words), replying(foreign, call()), asking(response)]],
    ["number of function response parts", [asking(words), replying(foreign), asking(response, words)]],
    ["comes immediately after a user turn", [asking(words), replying(words), replying(foreign), asking(response)]],
    ["ending with a model turn", [asking(words), replying(words)]],
    ["missing a thought_signature", [asking(words), replying(call()), asking(response)]],
    ["Invalid thought signature", [asking(words), replying(call("x")), asking(response)]],
  ])("%s", async (error, contents) => expect(await refusal("gemini", contents)).toContain(error))
})

describe("thinking", () => {
  /** A history of three steps that think, with each step's thinking passed through `keep`. */
  async function threeSteps(model: string) {
    const steps: { thinking: object; id: string }[] = []
    const history = (keep: (thinking: object, step: number) => object | false = (thinking) => thinking) => [
      hello,
      ...steps.flatMap(({ thinking, id }, step) => [
        assistant(...[keep(thinking, step) || []].flat(), use(id)),
        user(result(id)),
      ]),
    ]
    while (steps.length < 3) {
      provider.play([{ thinking: "Hm", calls: [{ tool: "read", input: {} }] }])
      const { answer } = await send(model, history())
      const thinking = { type: "thinking", thinking: "Hm", signature: answer?.thinking?.signature }
      steps.push({ thinking, id: answer?.calls[0]?.id ?? "" })
    }
    return history
  }

  test("may go from older steps, but not from the latest, and may never change", async () => {
    const history = await threeSteps("claude")
    const check = (keep: Parameters<typeof history>[0]) => refusal("claude", history(keep))
    expect(await check((thinking, step) => step !== 1 && thinking)).toBe("")
    expect(await check((thinking, step) => step !== 2 && thinking)).toContain("cannot be modified")
    expect(await check((thinking) => ({ ...thinking, thinking: "Other" }))).toContain("Invalid `signature`")
    expect(await check((thinking) => ({ ...thinking, cache_control: {} }))).toContain("thinking.cache_control")
  })

  test("when bound, may lose a leading run, but allows no gap and no edit before it", async () => {
    const history = await threeSteps("binding")
    const check = (keep: Parameters<typeof history>[0]) => refusal("binding", history(keep))
    expect(await check((thinking, step) => step > 0 && thinking)).toBe("")
    expect(await check(() => false)).toBe("")
    expect(await check((thinking, step) => step !== 1 && thinking)).toContain("bound to a different conversation")
    expect(await refusal("binding", history().with(0, user(text("Edited"))))).toContain("bound to a different")
  })

  test("when bound, is dropped instead on request, which needs the beta", async () => {
    const edited = (await threeSteps("binding"))().with(0, user(text("Edited")))
    const drop = { thinking: { block_binding: { prefix_mismatch_behavior: "drop_block" } } }
    const beta = { "anthropic-beta": "thinking-binding-controls-2026-08-01" }
    expect(await send("binding", edited, drop, beta)).toMatchObject({ violations: [], droppedThinking: 3 })
    expect(await refusal("binding", edited, drop)).toContain("Extra inputs are not permitted")
  })
})

test("a request that only moves a marker and appends is an extension, and is read from the cache", async () => {
  const first = await send("claude", [user(marked())])
  const extended = await send("claude", [hello, assistant(text("Hi")), user(marked())])
  const edited = await send("claude", [user(text("Hullo")), assistant(text("Hi")), hello])
  expect(divergence(first.prompt, extended.prompt)).toBeUndefined()
  expect(extended.usage?.cached).toBe(first.usage?.prompt)
  expect(divergence(extended.prompt, edited.prompt)).toStartWith("block 0 changed")
  expect(divergence(extended.prompt, first.prompt)).toStartWith("block 1 changed")
  expect(edited.usage?.cached).toBeLessThan(first.usage?.prompt ?? 0)
})
