// A mod that lends the session's own login to the listener. correction_memory/capture/ decides everything.
// The hooks in hooks.json do not need it: a host that cannot load it goes on with the detector alone.
const LAST_MESSAGES = 40;
const END_OF_TURN_MS = 5_000;
const BEFORE_COMMAND_MS = 8_000; // The host allows a handler ten seconds of waiting.
const COMMAND = /^\/(correction-memory:)?(keep|reflect)(\s|$)/;
const REFUSAL = "user said:";

const underWay = new Map();

// Tells the hooks beneath that there is a bridge.
const bridged = (event) => ({ ...event, correction_memory_bridge: true });

async function step($, event, fields) {
  const { stdout } = await $.process.run(["sh", `${$.plugin.root}/hooks/launch.sh`, "hook", "listen"], {
    stdin: JSON.stringify({ ...bridged(event), ...fields }),
    env: { CLAUDE_PROJECT_DIR: await $.session.root() },
  });
  const reply = JSON.parse(stdout || "{}");
  if (reply.systemMessage) $.ui.log(reply.systemMessage);
  return reply;
}

async function lastMessages($) {
  try {
    return (await $.session.messages()).slice(-LAST_MESSAGES).map(({ role, text, toolUses }) => ({
      role,
      text,
      calls: toolUses.map(({ tool, input }) => ({ tool, input })),
    }));
  } catch {
    return [];
  }
}

async function complete($, { prompt, ticket }, { model, maxTokens, timeoutMs }) {
  try {
    const { text, usage, reason } = await $.model.complete({ model: model || "haiku", prompt, maxTokens, timeoutMs });
    return { text, usage, error: reason, ticket };
  } catch (error) {
    return { error: String(error), ticket };
  }
}

async function listen($, event, messages) {
  try {
    const { questions, ...options } = await step($, event, { step: "ask", messages: await messages });
    if (!questions?.length) return;
    const replies = await Promise.all(questions.map((question) => complete($, question, options)));
    await step($, event, { step: "answer", replies });
  } catch (error) {
    $.ui.log(String(error), { to: "debug" });
  }
}

// From a timer, since what a handler starts is aborted when the user interrupts the turn.
function listenInBackground($, event, messages) {
  const done = new Promise((resolve) => $.clock.after(0, () => listen($, event, messages).then(resolve)));
  underWay.set(done, event);
  done.then(() => underWay.delete(done));
}

async function catchUp($, milliseconds) {
  if (!underWay.size) return;
  let timer;
  const timeUp = new Promise((resolve) => (timer = $.clock.after(milliseconds, resolve)));
  await Promise.race([Promise.all(underWay.keys()), timeUp]);
  timer.cancel();
  const [overdue] = underWay.values();
  if (overdue) await step($, overdue, { step: "overdue" }).catch(() => {});
}

export function register(on) {
  on("classic.SessionStart", ($, event, next) => next(bridged(event)));

  on("classic.UserPromptSubmit", async ($, event, next) => {
    const messages = lastMessages($);
    if (COMMAND.test(event.prompt)) {
      await catchUp($, BEFORE_COMMAND_MS);
      await listen($, event, messages);
      return next(bridged(event));
    }
    const result = await next(bridged(event));
    listenInBackground($, event, messages);
    return result;
  });

  on("classic.PostToolBatch", async ($, event, next) => {
    if (!JSON.stringify(event.tool_calls).includes(REFUSAL)) return next(event);
    const result = await next(bridged(event));
    listenInBackground($, event, event.agent_id ? [] : lastMessages($));
    return result;
  });

  on("turn.complete", async ($, event, next) => {
    if (!event.agentId && !event.isAborted) await catchUp($, END_OF_TURN_MS);
    return next(event);
  });
}
