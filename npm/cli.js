#!/usr/bin/env node
// The npm package's `secateur` command. It runs the binary from this platform's package.
import { spawnSync } from "node:child_process"
import { createRequire } from "node:module"

const { platform, arch } = process
const name = `opencode-secateur-${platform}-${arch}`
try {
  const binary = createRequire(import.meta.url).resolve(`${name}/bin/secateur${platform === "win32" ? ".exe" : ""}`)
  const { status, signal, error } = spawnSync(binary, process.argv.slice(2), { stdio: "inherit" })
  if (error) throw error
  if (signal) process.kill(process.pid, signal)
  process.exitCode = status ?? 1
} catch (error) {
  const cause = error.code === "MODULE_NOT_FOUND" ? "is not installed" : `does not run (${error.message})`
  console.error(`secateur: ${name} ${cause}. Install again with optional dependencies, or build it with cargo.`)
  process.exitCode = 1
}
