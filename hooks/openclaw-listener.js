// Lends the Gateway's own model to the listener. correction_memory/capture/ decides everything.
import { setTimeout as sleep } from "node:timers/promises";

const LAST_MESSAGES = 20;
const MOST_SESSIONS = 50;
const STEP_MS = 30_000;
const END_OF_TURN_MS = 4_000;
const BEFORE_COMMAND_MS = 30_000;

// One Gateway may load this file several times. What was said is held in memory only.
const { talks, underWay } = (globalThis[Symbol.for("correction-memory.listener")] ??= {
  talks: new Map(),
  underWay: new Map(),
});

// `ask(hook, event, ctx, timeout)` runs Python.
export function listener(api, ask, warn) {
  const step = (name, fields, ctx) => ask("listen", { step: name, ...fields }, ctx, STEP_MS);

  async function complete({ prompt, ticket }, { model, maxTokens, timeoutMs }) {
    try {
      const { text, usage } = await api.runtime.llm.complete({
        messages: [{ role: "user", content: prompt }],
        purpose: "correction-memory.listener",
        model: model || undefined,
        maxTokens,
        signal: AbortSignal.timeout(timeoutMs),
      });
      return { text, usage: { input_tokens: usage?.inputTokens, output_tokens: usage?.outputTokens }, ticket };
    } catch (error) {
      return { error: String(error), ticket };
    }
  }

  async function listen(about, messages, ctx) {
    const { questions, ...options } = await step("ask", { ...about, messages }, ctx);
    if (!questions?.length) return;
    const replies = await Promise.all(questions.map((question) => complete(question, options)));
    await step("answer", { ...about, replies }, ctx);
  }

  async function catchUp(sessionKey, milliseconds) {
    const ours = () => [...underWay].filter(([, { ctx }]) => ctx.sessionKey === sessionKey);
    const all = Promise.all(ours().map(([done]) => done));
    await Promise.race([all, sleep(milliseconds, undefined, { ref: false })]);
    const [[, overdue] = []] = ours();
    if (overdue) await step("overdue", { message: overdue.message }, overdue.ctx).catch(warn);
  }

  return {
    isAvailable: () => Boolean(api.runtime?.llm?.complete),

    // Returns the talk so far.
    remember(message, { sessionKey }) {
      const talk = [...(talks.get(sessionKey) ?? []), message].slice(-LAST_MESSAGES);
      talks.delete(sessionKey);
      talks.set(sessionKey, talk);
      if (talks.size > MOST_SESSIONS) talks.delete(talks.keys().next().value);
      return talk;
    },

    inBackground(message, talk, ctx) {
      const done = listen({ message }, talk, ctx).catch(warn);
      underWay.set(done, { message, ctx });
      done.then(() => underWay.delete(done));
    },

    beforeReply: (sessionKey) => catchUp(sessionKey, END_OF_TURN_MS),

    async beforeCommand(command, ctx) {
      await catchUp(ctx.sessionKey, BEFORE_COMMAND_MS);
      if (this.isAvailable()) await listen({ command }, talks.get(ctx.sessionKey) ?? [], ctx).catch(warn);
    },
  };
}
