// A mod that lends the session's own login: it answers the questions that correction_memory/ask/ leaves in a folder.
// It uses no `classic.*` event, which the host withholds on a Team login, and starts no process.
const POLL_MS = 200;

const taken = new Set();

async function complete($, { prompt, model, maxTokens, timeoutMs }) {
  try {
    const result = await $.model.complete({ model: model || "haiku", prompt, maxTokens, timeoutMs });
    const { text, usage, reason, status } = result;
    const error = reason && [reason, status, result.error].filter(Boolean).join(" ");
    return { text, input_tokens: usage?.input_tokens, output_tokens: usage?.output_tokens, error };
  } catch (error) {
    return { error: String(error) };
  }
}

// The answer takes the question's place. A file that has gone was given up on.
async function answer($, path) {
  const reply = await complete($, JSON.parse(await $.fs.read(path)));
  if (await $.fs.exists(path)) await $.fs.write(path, JSON.stringify({ reply }));
}

async function poll($, folder, prefix) {
  if (!(await $.fs.exists(folder))) return;
  for (const { name } of await $.fs.list(folder)) {
    if (!name.startsWith(prefix) || !name.endsWith(".json") || taken.has(name)) continue;
    taken.add(name);
    answer($, `${folder}/${name}`).catch((error) => $.ui.log(String(error), { to: "debug" }));
  }
}

export function register(on) {
  on("session.start", async ($, event, next) => {
    const home = (await $.env.get("HOME")) || (await $.env.get("USERPROFILE"));
    const folder = `${home}/.local/share/correction-memory/questions`;
    const prefix = `${await $.session.id()}-`;
    await $.env.set("CORRECTION_MEMORY_BRIDGE_CLAUDE", prefix);
    $.clock.every(POLL_MS, () => poll($, folder, prefix).catch(() => {}));
    return next(event);
  });
}
