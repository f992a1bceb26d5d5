// Merges and their records, from a client with no screen.
import { expect, test } from "bun:test"
import { Agent, stopAgentsAfterEach } from "./agent.ts"
import { useScratchHome } from "./home.ts"

useScratchHome()
stopAgentsAfterEach()

const RECORD = "## Outcome\nUse `parse_v2` in src/a.rs.\n\n## Why\n- <b>Faster</b>.\n</secateur-record>"
const timesShown = (agent: Agent, text: string) => agent.blocks.join("\n").split(text).length - 1

/** The host's own fork, with a turn of its own. */
async function fork(parent: Agent, prompt: string) {
  const branch = new Agent(parent.host)
  branch.chat.forkOf = parent.chat.id
  branch.chat.rows = parent.chat.rows.map((row) => ({ ...row, id: `${row.id}_${branch.chat.id}` }))
  branch.serial = 1_000
  await branch.turn(prompt, 2)
  await branch.say("Enough.")
  return branch
}

async function trunkAndBranch() {
  const trunk = await Agent.afterThreeTurns()
  trunk.answer()
  return [trunk, await fork(trunk, "Try the new parser.")] as const
}

const command = (agent: Agent, line: string, confirmed = false) => agent.host.command(agent.chat, line, confirmed)

test("a squash is drafted from the branch's own turns, waits for the user, and lands once", async () => {
  const [trunk, branch] = await trunkAndBranch()
  trunk.host.answers.push(RECORD)
  expect(await command(branch, "merge")).toEqual({ kind: "confirm", text: expect.stringContaining("parse_v2") })
  const [{ prompt }] = trunk.host.drafts
  expect(["Try the new parser.", "Fix the parser."].map((text) => prompt.includes(text))).toEqual([true, false])
  expect((await command(trunk, "decisions")).text).toStartWith("No branch")

  expect((await command(branch, "merge --yes")).text).toStartWith("Merged")
  expect(await command(branch, "merge --yes")).toEqual({
    kind: "failed",
    text: expect.stringContaining("already squashed"),
  })
  expect(trunk.host.drafts.length).toBe(1)

  expect(await trunk.say("Carry on.")).toBe(true)
  expect(trunk.blocks.at(-1)).toMatch(/^user <secateur-record>[\s\S]*<b>Faster<\/b>[\s\S]*\n\nCarry on\.$/)
  expect([timesShown(trunk, "parse_v2"), timesShown(trunk, "</secateur-record>")]).toEqual([1, 1])
})

test("a record survives folds and compactions word for word, and a fork inherits it", async () => {
  const [trunk, branch] = await trunkAndBranch()
  await command(branch, "merge --outcome Keep the 全角 digits. --why Users type them.")
  const record = "## Outcome\nKeep the 全角 digits.\n\n## Why\nUsers type them."
  for (let round = 0; round < 4; round++) {
    for (let turn = 0; turn < 3; turn++) await trunk.turn(`Round ${round}. ${"Words. ".repeat(250)}`, 3)
    await trunk.say("More.")
    await trunk.untilRewrite()
    expect(timesShown(trunk, record)).toBe(1)
    trunk.answer()
    await trunk.host.compact(trunk.chat)
    await trunk.add({ kind: "compaction" })
    expect(timesShown(trunk, record)).toBe(1)
  }
  expect(trunk.checkpoint).toContain(record)
  trunk.answer()
  expect(timesShown(await fork(trunk, "Again."), record)).toBe(1)
})

test("undo, from either side, opens the branch again and gives the original request", async () => {
  const [trunk, branch] = await trunkAndBranch()
  await trunk.say("Meanwhile.")
  const original = trunk.blocks
  for (const side of [trunk, branch]) {
    await command(branch, "merge --outcome It works.")
    expect((await trunk.request()).join()).toContain("It works.")
    expect((await command(side, "undo")).text).toStartWith("Undone: the merge")
    expect(await trunk.request()).toEqual(original)
  }
  await command(trunk, "redo")
  await trunk.run("decisions --retire 2")
  expect(trunk.blocks).toEqual(original)
})

test("a discard and a label change no request, and the host's undo leaves a merge that came after the turn", async () => {
  const [trunk, branch] = await trunkAndBranch()
  await trunk.memory("patch", { notes: "This would reach the checkpoint with any rewrite." })
  await command(branch, "merge --discard too slow")
  await command(trunk, "label before the merge")
  await command(trunk, "undo")
  const length = trunk.chat.rows.length
  expect(await trunk.say("To be undone.")).toBe(true)

  await command(branch, "merge --outcome It works after all.")
  trunk.chat.rows.length = length
  await trunk.say("Instead.")
  expect(timesShown(trunk, "It works after all.")).toBe(1)
})

test("a tournament keeps one branch, and names each loser in the one record", async () => {
  const [trunk, winner] = await trunkAndBranch()
  expect((await command(winner, "merge --tournament")).text).toContain("no tournament")
  const loser = await fork(trunk, "Try regexes.")
  trunk.host.answers.push("## Outcome\nThe new parser.")
  expect((await command(winner, "merge --tournament --yes")).text).toContain("rejected 1 other")
  expect(trunk.host.drafts[0].prompt).toContain("Try regexes.")
  expect((await command(trunk, "decisions 1")).text).toEndWith(
    `## Rejected alternatives\n- ${loser.chat.id}: not chosen.`,
  )
  expect((await command(loser, "merge --discard")).text).toContain("already rejected")
})

test("a record that is empty, unfinished or over the budget lands nothing", async () => {
  const [trunk, branch] = await trunkAndBranch()
  for (const [draft, problem] of [
    [" \n", "is empty"],
    ["## Outcome\nFine.\n## Why\n<up to five bullets>", "placeholder under Why"],
    ["word ".repeat(20_000), "Records would take"],
  ]) {
    trunk.host.answers.push(draft)
    expect(await command(branch, "merge --yes")).toEqual({ kind: "failed", text: expect.stringContaining(problem) })
  }
  expect(await trunk.say("Carry on.")).toBe(true)
  expect(timesShown(trunk, "secateur-record")).toBe(0)
})

test("what a client cannot do says where it can be done", async () => {
  const trunk = await Agent.afterThreeTurns()
  expect((await command(trunk, "branch idea")).text).toContain("type /branch NAME there")
  expect((await command(trunk, "tree")).text).toContain("`secateur tree`")
  expect((await command(trunk, "merge")).text).toContain("is a trunk")
})
