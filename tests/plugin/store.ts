// The store of a scratch home, from outside the plugin.
import { Database } from "bun:sqlite"
import { join } from "node:path"
import { SECATEUR_BINARY } from "../e2e/host/binaries.ts"

export const storeFile = () => join(process.env.XDG_DATA_HOME, "secateur/secateur.db")

/** Runs a statement, and returns the first column of its rows. */
export function inStore(sql: string): unknown[] {
  const store = new Database(storeFile(), { readwrite: true })
  try {
    store.run("PRAGMA busy_timeout = 10000")
    return (store.query(sql).values() ?? []).map(([value]) => value)
  } finally {
    store.close()
  }
}

/** Runs a command as a shell would, and returns its JSON. */
export async function shell(...words: string[]) {
  const options = { cwd: process.env.HOME, env: process.env, stderr: "pipe" }
  const command = Bun.spawn([SECATEUR_BINARY, "--json", ...words], options)
  const output = await command.stdout.text()
  if (!output) throw new Error(await command.stderr.text())
  return JSON.parse(output)
}

/** What `doctor` says of the store. */
export async function storeFindings(): Promise<string[]> {
  const findings = (await shell("doctor")).findings.map(({ level, message }) => `${level}: ${message}`)
  return findings.filter((finding) => /store|secateur\.db/.test(finding))
}
