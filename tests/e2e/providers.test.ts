// Each provider's rules, on the wire. A session fails its test as soon as the provider refuses a request.
import { describe, expect, test } from "bun:test"
import { existsSync } from "node:fs"
import { random, seeds } from "../random.ts"
import { blocksOf, occurrences, type Prompt } from "./provider/prompt.ts"
import type { Model } from "./provider/protocol.ts"
import type { Exchange, Step } from "./provider/provider.ts"
import { FAMILIES, LENIENT_RESPONSES } from "./support/models.ts"
import { HOSTS, type Rig, useRig } from "./support/rig.ts"
import type { Session } from "./support/session.ts"
import { checkpointOf, prefixBreaks, STUB_PREFIX } from "./support/view.ts"
import { IMAGE } from "./support/work.ts"

const TASK = "Audit every module under src."
const imageUrl = `data:image/png;base64,${IMAGE}`
/** A window that is full every few steps, and that the hosts know nothing of. */
const SETTINGS = { models: { "*": { window: 26_000 } } }

/** Parallel calls, one of which fails, an image in a result, and steps with and without thinking. */
function awkwardSteps({ work, host, sandbox }: Rig): Step[] {
  const read = () => host.tools.read(work.file({ bytes: 7_000 }).path)
  const picture = sandbox.writeProjectFile(`shots/${work.files.length}.png`, Buffer.from(IMAGE, "base64"))
  return [
    { thinking: "Three at once.", calls: [read(), host.tools.read(`${picture}.missing`), read()] },
    { thinking: "A picture helps.", text: "Looking at it.", calls: [host.tools.read(picture), read()] },
    { calls: [read()] },
    { thinking: "One more.", calls: [read(), read()] },
  ]
}

type Mishap = (rig: Rig, session: Session, model: Model) => Promise<Exchange[]>

const abortedAfter =
  (after: string): Mishap =>
  ({ provider }, session, model) => {
    const before = provider.exchanges.length
    const step = { thinking: "Let me think.", text: "I was about to", stops: { after } }
    return session.abort(`Try ${before}.`, [step], () => provider.exchanges.length > before, { model })
  }

const abortedInTool: Mishap = ({ host, sandbox, work }, session, model) => {
  const started = `${sandbox.project}/started-${work.files.length}`
  const calls = [host.tools.read(work.file().path), host.tools.shell(`touch ${started}; sleep 99`)]
  const step = { thinking: "This is slow.", calls, aborted: true }
  return session.abort("Run the slow one.", [step], () => existsSync(started), { model })
}

const brokenOff: Mishap = ({ work }, session, model) => {
  const step = { thinking: "Nearly there.", text: "The upshot is", stops: { after: "The upshot is", fails: true } }
  return session.attempt("Read one more, and sum up.", [work.read(), step], { model })
}

/** The user stops the model while it thinks, while it speaks, and while a tool runs. */
const ABORTS = [abortedAfter("Let me think."), abortedAfter("I was about to"), abortedInTool]

/** Each result that is not a stub belongs to the call in its place, whatever the ids say. */
function expectOwnResults({ work }: Rig, prompt: Prompt): void {
  const results = blocksOf(prompt, "result")
  for (const [at, call] of blocksOf(prompt, "call").entries()) {
    const file = work.files.find(({ path }) => call.text.includes(`${path}"`))
    const text = results[at]?.text ?? ""
    if (file && !text.includes(STUB_PREFIX)) expect(text).toContain(file.marker)
  }
}

function expectSound(rig: Rig, exchanges: Exchange[]): void {
  const steps = exchanges.filter(({ purpose }) => purpose === "step")
  for (const exchange of steps) {
    const name = `request ${rig.provider.exchanges.indexOf(exchange)}`
    expect([occurrences(exchange.prompt, TASK), exchange.droppedThinking], name).toEqual([1, 0])
    expectOwnResults(rig, exchange.prompt)
  }
  expect(new Set(steps.map(({ prompt }) => checkpointOf(prompt))).size).toBeGreaterThan(3)
  expect(rig.server.warnings).toEqual([])
}

for (const host of HOSTS) {
  describe(host.name, () => {
    const rig = useRig("providers", host, (box) => box.writeConfigFile("secateur.jsonc", JSON.stringify(SETTINGS)))
    const fold = (session: Session) => rig().secateur.json("now", "--session", session.id)

    test.each(Object.entries(FAMILIES))(
      "%s takes every request through parallel calls, images, aborts, rewrites and a compaction",
      async (_, model) => {
        const session = await rig().session(model)
        const { exchanges } = await session.prompt(TASK, awkwardSteps(rig()), { imageUrl })
        for (const abort of ABORTS) exchanges.push(...(await abort(rig(), session, model)))
        for (const text of ["Go on.", "And on."])
          exchanges.push(...(await session.prompt(text, awkwardSteps(rig()), { imageUrl })).exchanges)
        const breaks = prefixBreaks(exchanges.map(({ prompt }) => prompt))
        expect(rig().secateur.status(session.id).rewrites, breaks.join("\n")).toHaveLength(breaks.length)
        await session.compact()
        expectSound(rig(), [...exchanges, ...(await session.prompt("Finish.", awkwardSteps(rig()))).exchanges])
      },
    )

    test("Claude takes a rewrite that follows a step which broke off", async () => {
      const session = await rig().session(FAMILIES.claude)
      await session.prompt(TASK, awkwardSteps(rig()))
      await brokenOff(rig(), session, FAMILIES.claude)
      fold(session)
      await session.prompt("Again.")
      expect(rig().secateur.status(session.id).rewrites.at(-1)?.reason).toBeOneOf(["edit", "window"])
    })

    test("a Responses step that loses its reasoning or its text loses its ids, rebuilt or not", async () => {
      const { work } = rig()
      const session = await rig().session(LENIENT_RESPONSES)
      const steps = () => [1, 2].map(() => work.read(work.file({ bytes: 600 })))
      const wrong = { ...steps()[0], text: "The port is 80." }
      const correction = { action: "replace", target: "m1.1", text: "It is 8080." }
      await session.prompt(TASK, [
        wrong,
        ...[1, 2, 3, 4, 5].flatMap(steps),
        { calls: [{ tool: "context", input: correction }] },
      ])
      rig().secateur.json("pin", "m1.2", "--session", session.id)
      const { first } = await session.prompt("Go on.", steps())
      expect([occurrences(first, wrong.text, "assistant"), blocksOf(first, "call")[0]?.text]).toEqual([
        0,
        JSON.stringify(wrong.calls?.[0]?.input),
      ])
      fold(session)
      await session.prompt("Claude's turn.", [], { model: FAMILIES.claude })
      await session.prompt("And back.")
      await session.compact()
      await session.prompt("Finish.")
    })

    test("a binding model gets none of its thinking back after another model's rewrite", async () => {
      const { work } = rig()
      const session = await rig().session(FAMILIES.binding)
      await session.prompt(TASK, work.reads(6))
      fold(session)
      const other = await session.prompt("Go on.", [], { model: FAMILIES.deepseek })
      const back = await session.prompt("Finish.")
      await session.undoLastTurn()
      const again = await session.prompt("Finish now.")
      expect(checkpointOf(other.first)).toBeDefined()
      expect([...back.exchanges, ...again.exchanges].map(({ droppedThinking }) => droppedThinking)).toEqual([0, 0])
    })

    test.each(seeds(process.env.SEEDS ?? 1))(
      "every provider takes what the others have left, under seed %d",
      async (seed) => {
        const { chat: _, ...withUniqueIds } = FAMILIES
        const [pick, models] = [random(seed), Object.values(withUniqueIds) as Model[]]
        const session = await rig().session(FAMILIES.claude)
        const { exchanges } = await session.prompt(TASK, awkwardSteps(rig()))
        for (let turn = 0; turn < 20; turn++) {
          const [model, event] = [models[pick(models.length)] as Model, pick(12)]
          const steps = awkwardSteps(rig()).filter(() => pick(2))
          const options = { model, imageUrl: pick(4) ? undefined : imageUrl }
          exchanges.push(...(await session.prompt(`Turn ${turn}.`, steps, options)).exchanges)
          if (event < ABORTS.length) exchanges.push(...(await (ABORTS[event] as Mishap)(rig(), session, model)))
          if (event === 3 || event === 4) await session.compact()
          if (event === 5) await session.undoLastTurn()
          if (event === 6 || pick(4) === 0) fold(session)
        }
        expectSound(rig(), exchanges)
      },
    )
  })
}
