// Lends the Gateway's own model: it answers the questions that correction_memory/ask/ leaves in a folder.
import { randomUUID } from "node:crypto";
import { existsSync } from "node:fs";
import { readFile, readdir, writeFile } from "node:fs/promises";
import { homedir } from "node:os";
import { join } from "node:path";

const POLL_MS = 200;
const LONGEST_WORK_MS = 15 * 60_000;
const LAST_MESSAGES = 20;
const MOST_SESSIONS = 50;

// One Gateway may load this file several times. What was said is held in memory only.
const shared = (globalThis[Symbol.for("correction-memory.model")] ??= {
  prefix: `${randomUUID()}-`,
  taken: new Set(),
  talks: new Map(),
});
const folder = () => join(homedir(), ".local", "share", "correction-memory", "questions");

async function complete({ prompt, model, maxTokens, timeoutMs }) {
  try {
    const { text, usage } = await shared.llm.complete({
      messages: [{ role: "user", content: prompt }],
      purpose: "correction-memory.listener",
      model: model || undefined,
      maxTokens,
      signal: AbortSignal.timeout(timeoutMs),
    });
    return { text, input_tokens: usage?.inputTokens, output_tokens: usage?.outputTokens };
  } catch (error) {
    return { error: String(error) };
  }
}

// The answer takes the question's place. A file that has gone was given up on.
async function answer(path) {
  const reply = await complete(JSON.parse(await readFile(path, "utf8")));
  if (existsSync(path)) await writeFile(path, JSON.stringify({ reply }));
}

async function poll() {
  if (Date.now() < shared.until) setTimeout(poll, POLL_MS).unref();
  else shared.until = undefined;
  const names = await readdir(folder()).catch(() => []);
  for (const name of names.filter((name) => name.startsWith(shared.prefix) && name.endsWith(".json"))) {
    if (shared.taken.has(name)) continue;
    shared.taken.add(name);
    answer(join(folder(), name)).catch(() => {});
  }
}

// Returns the variables for a Python that is about to start. The folder is watched for a while after each.
export function lendModel(api) {
  if (!api.runtime?.llm?.complete) return {};
  const isPolling = shared.until !== undefined;
  shared.llm = api.runtime.llm;
  shared.until = Date.now() + LONGEST_WORK_MS;
  if (!isPolling) poll();
  return { CORRECTION_MEMORY_BRIDGE_OPENCLAW: shared.prefix };
}

// Returns the session's last messages, this one included.
export function remember(message, { sessionKey }) {
  const talk = [...(shared.talks.get(sessionKey) ?? []), ...(message ? [message] : [])].slice(-LAST_MESSAGES);
  shared.talks.delete(sessionKey);
  shared.talks.set(sessionKey, talk);
  if (shared.talks.size > MOST_SESSIONS) shared.talks.delete(shared.talks.keys().next().value);
  return talk;
}
