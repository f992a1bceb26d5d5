// Models quote numbers and lists, and give `data` as an object. The engine takes all that, but OpenCode 2 checks first.

/** What cannot be mended stays, for the host to refuse. */
export function inDeclaredTypes(input: unknown, properties: object): unknown {
  if (typeof input !== "object" || input === null) return input
  const declared = properties as Record<string, { type: string } | undefined>
  const given = Object.entries(input).filter(([, value]) => value !== null)
  return Object.fromEntries(given.map(([name, value]) => [name, inType(value, declared[name]?.type)]))
}

function inType(value: unknown, type?: string): unknown {
  if (type === "string") return typeof value === "string" ? value : JSON.stringify(value)
  try {
    return type && typeof value === "string" ? JSON.parse(value) : value
  } catch {
    return value
  }
}
