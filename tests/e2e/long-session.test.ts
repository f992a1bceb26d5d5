import { beforeAll, describe } from "bun:test"
import { compactionTests } from "./long-session/compaction.ts"
import { engineLifetimeTests, missingEngineTests } from "./long-session/engine.ts"
import { LongSession } from "./long-session/fixture.ts"
import { foldingTests } from "./long-session/folding.ts"
import { historyTests } from "./long-session/history.ts"
import { planModeTests } from "./long-session/plan-mode.ts"
import { recallTests } from "./long-session/recall.ts"
import { LARGE_MODELS } from "./support/models.ts"
import { HOSTS, useRig } from "./support/rig.ts"

for (const host of HOSTS) {
  for (const model of Object.values(LARGE_MODELS)) {
    describe(`${host.name} ${model.protocol}`, () => {
      const rig = useRig(`long-session-${model.protocol}`, host)
      let opened: LongSession
      const long = () => opened
      beforeAll(async () => {
        opened = await LongSession.open(rig(), model)
      })

      foldingTests(long)
      recallTests(long)
      historyTests(long)
      engineLifetimeTests(long)
      // After plan mode, 1.x itself breaks the prefix at every turn, so the tests of the prefix come before it.
      planModeTests(long)
      compactionTests(long)
      missingEngineTests(long)
    })
  }
}
