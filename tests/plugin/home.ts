import { afterEach, beforeEach, setDefaultTimeout } from "bun:test"
import { mkdtempSync, rmSync } from "node:fs"
import { tmpdir } from "node:os"
import { join } from "node:path"
import { SECATEUR_BINARY } from "../e2e/host/binaries.ts"

/** A bound for a test that hangs. Bun's own five seconds are too few on a busy machine. */
const TIMEOUT_MS = 60_000

/** Gives each test's engines a home of their own. */
export function useScratchHome(): () => string {
  const saved = { ...process.env }
  let home = ""
  setDefaultTimeout(TIMEOUT_MS)
  beforeEach(() => {
    home = mkdtempSync(join(tmpdir(), "secateur-"))
    const folders = {
      HOME: home,
      XDG_DATA_HOME: join(home, "data"),
      XDG_CONFIG_HOME: join(home, "config"),
      OPENCODE_CONFIG_DIR: "",
    }
    Object.assign(process.env, folders, { SECATEUR_BIN: SECATEUR_BINARY })
  })
  afterEach(() => {
    for (const name of Object.keys(process.env)) if (!(name in saved)) delete process.env[name]
    Object.assign(process.env, saved)
    rmSync(home, { recursive: true, force: true, maxRetries: 5 })
  })
  return () => home
}
