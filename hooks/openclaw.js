// The bridge from OpenClaw to correction_memory/hosts/openclaw/, which makes every decision.
// It never throws and never waits long: OpenClaw blocks a tool call whose hook fails or takes 15 seconds.
import { execFile } from "node:child_process";
import { existsSync, readFileSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { lendModel, remember } from "./openclaw-listener.js";

const HOOK_MS = 6_000;
const FINALIZE_MS = 14_500;
const REPLY_MS = 10_000;
const CATCH_UP_MS = 4_000;
const CAPTURE_MS = 30_000;
const COMMAND_MS = 180_000;
const REMARK_MS = 15 * 60_000;
const MOST_ANCESTORS = 8;
const COMMANDS = {
  reflect: "Review your corrections",
  keep: "Keep the correction you just made",
  allow: "Let the call that a guard stopped run",
};
const DAY_MS = 86_400_000;
const FAILED =
  "correction-memory could not run, so your rules and guards were off. Run `correction-memory doctor` in a terminal.";
const NO_ANSWER = "correction-memory did not answer. Run `correction-memory doctor` in a terminal.";

// One Gateway may load this file several times, and route a run's hooks to different copies.
const shared = (globalThis[Symbol.for("correction-memory")] ??= { heard: Promise.resolve(), remarks: new Map() });
shared.followed ??= new Set();
shared.owners ??= new Set();

const pick = (from, ...keys) =>
  Object.fromEntries(keys.filter((key) => from?.[key] !== undefined).map((key) => [key, from[key]]));

function launcher(root) {
  if (existsSync("/bin/sh")) return ["/bin/sh", join(root, "hooks", "launch.sh")];
  const pointers = [join(root, ".python"), join(homedir(), ".local", "share", "correction-memory", "python")];
  return [readFileSync(pointers.find(existsSync), "utf8").trim(), "-I", "-S", join(root, "hooks", "entry.py")];
}

function runPython(root, payload, timeout, variables) {
  return new Promise((resolve, reject) => {
    const [program, ...rest] = launcher(root);
    const env = { ...process.env, ...variables };
    const options = { cwd: homedir(), env, timeout, killSignal: "SIGKILL", maxBuffer: 1 << 24, windowsHide: true };
    const child = execFile(program, [...rest, "hook", "openclaw"], options, (error, stdout) =>
      error ? reject(error) : resolve(stdout),
    );
    child.stdin.on("error", () => {}); // It ended without reading, which the callback reports.
    child.stdin.end(JSON.stringify(payload));
  });
}

function withRemarks(toolCallId, key, output) {
  // A call made through the `tool_call` wrapper has the wrapper's id inside its own.
  const ids = [...shared.remarks.keys()].filter((id) => `:${id}:`.includes(`:${toolCallId}:`));
  if (!ids.length) return;
  const remarks = ids.map((id) => ({ type: "text", text: shared.remarks.get(id) }));
  ids.forEach((id) => shared.remarks.delete(id));
  return { [key]: { ...output, content: [...remarks, ...output.content] } };
}

// Python words every other notice. This one is for when it cannot, and comes once a day at most.
function takeFailure() {
  if (!shared.hasFailed || Date.now() - (shared.toldAt ?? 0) < DAY_MS) return;
  shared.hasFailed = false;
  shared.toldAt = Date.now();
  return FAILED;
}

function bridge(api) {
  const warn = (problem) => void api.logger?.warn?.(`correction-memory: ${problem}`);
  const config = () => api.runtime?.config?.current?.() ?? api.config;

  // What the host cannot tell us is left out, and Python does without it.
  function attempt(action) {
    try {
      return action();
    } catch (error) {
      return warn(error);
    }
  }

  function sessionEntries(sessionKey) {
    const entries = [];
    for (let key = sessionKey; key && entries.length <= MOST_ANCESTORS; key = entries.at(-1).spawnedBy) {
      const agentId = key.match(/^agent:([^:]+):/)?.[1];
      const entry = attempt(() => api.runtime.agent.session.getSessionEntry({ agentId, sessionKey: key }));
      const identity = pick(entry, "sessionId", "sessionStartedAt", "compactionCount");
      entries.push({ ...identity, ...pick(entry, "chatType", "label", "spawnedBy", "spawnedCwd") });
    }
    return entries;
  }

  function agent(id) {
    const { defaults, entries, list } = config()?.agents ?? {};
    const settings = { ...defaults, ...(entries?.[id] ?? list?.find((entry) => entry.id === id)) };
    return {
      workspaceDir: attempt(() => api.runtime.agent.resolveAgentWorkspaceDir(config(), id)),
      ...pick(settings, "contextInjection", "bootstrapMaxChars", "bootstrapTotalMaxChars"),
    };
  }

  function workspaces(ownId) {
    const { entries = {}, list = [] } = config()?.agents ?? {};
    const ids = [ownId, ...Object.keys(entries), ...list.map((entry) => entry.id)];
    return Object.fromEntries(ids.map((id) => [id, agent(id).workspaceDir]));
  }

  async function ask(hook, event, ctx, timeout = HOOK_MS) {
    const [sessionEntry, ...ancestors] = sessionEntries(ctx.sessionKey);
    const known = pick(ctx, "agentId", "sessionKey", "workspaceDir", "trigger", "channel", "senderId");
    const more = pick(ctx, "senderIsOwner", "args", "from", "runId", "inputProvenance");
    const payload = { hook, event, ctx: { ...known, ...more }, sessionEntry, ancestors };
    if (ctx.agentId) payload.agent = agent(ctx.agentId);
    payload.owners = config()?.commands?.ownerAllowFrom;
    let reply = {};
    try {
      reply = JSON.parse((await runPython(api.rootDir, payload, timeout, lendModel(api))) || "{}") ?? {};
    } catch (error) {
      shared.hasFailed = true;
      warn(error);
    }
    if (reply.systemMessage) warn(reply.systemMessage);
    shared.hasFailed ||= /needs Python/.test(reply.systemMessage);
    if (reply.remark) {
      shared.remarks.set(event.toolCallId, [shared.remarks.get(event.toolCallId), reply.remark].join("\n\n").trim());
      setTimeout(() => shared.remarks.delete(event.toolCallId), REMARK_MS).unref();
    }
    return reply;
  }

  // Messages are heard in order and in the background. What depends on them waits a little.
  function hear(hook, event, ctx) {
    shared.heard = shared.heard.then(() => ask(hook, event, ctx, CAPTURE_MS)).catch(warn);
  }
  const caughtUp = () => Promise.race([shared.heard, sleep(CATCH_UP_MS, undefined, { ref: false })]);

  function noteEnd({ toolName, toolCallId, result, error, isError }, ctx) {
    if (!shared.followed.delete(toolCallId)) return;
    const text = result?.content?.map?.((part) => part.text ?? "").join("\n");
    const details = pick(result?.details, "exitCode", "status", "sessionId");
    hear("after_tool_call", { toolName, toolCallId, error: error ?? isError, result: { text, details } }, ctx);
  }

  const now = (handler) => (event, ctx) => attempt(() => handler(event, ctx));
  const later = (handler) => (event, ctx) => handler(event, ctx).catch(warn);

  return {
    received: now((event, ctx) => {
      if (event.content?.trimStart().startsWith("/")) hear("message_received", pick(event, "messageId"), ctx);
    }),

    written: now(({ message }, ctx) => {
      if (message.role === "assistant") remember(message, ctx);
      if (message.role !== "user") return;
      const { senderIsOwner, senderId, transport } = message.__openclaw ?? {};
      if (senderIsOwner) shared.owners.add(`${transport?.channel}:${senderId}`);
      const { content } = message;
      const withoutImages = Array.isArray(content) ? content.map((part) => pick(part, "type", "text")) : content;
      const said = { ...message, content: withoutImages };
      hear("before_message_write", { message: said, talk: remember(said, ctx) }, ctx);
    }),

    prompt: later(async (event, ctx) => {
      await caughtUp();
      const { result } = await ask("before_prompt_build", pick(event, "prompt"), ctx);
      const inTerminal = ctx.channel === "webchat" && ctx.trigger === "user" && !ctx.inputProvenance;
      const failure = inTerminal && takeFailure();
      if (!failure) return result;
      const request = `End your reply with this line for the user, as it is: ${failure}`;
      return { prependContext: `${request}\n${result?.prependContext ?? ""}` };
    }),

    tool: later(async (event, ctx) => {
      if (event.toolName === "tool_call") return; // The host asks again about the tool inside it.
      await caughtUp();
      const call = pick(event, "toolName", "params", "toolKind", "toolCallId");
      const { result, follow } = await ask("before_tool_call", call, ctx);
      if (follow) shared.followed.add(event.toolCallId);
      return result;
    }),

    toolEnded: now(noteEnd),

    finalize: later(async (event, ctx) => {
      const deadline = Date.now() + FINALIZE_MS;
      await caughtUp();
      const turn = pick(event, "lastAssistantMessage", "runId");
      return (await ask("before_agent_finalize", turn, ctx, deadline - Date.now())).result;
    }),

    // This comes before `toolEnded`, and can still tell the agent of a forbidden change that the call made.
    toolResult: later(async (event, ctx) => {
      if (ctx?.sessionKey) noteEnd(event, ctx);
      await caughtUp();
      return withRemarks(event.toolCallId, "result", event.result);
    }),

    // A call that the owner denied passes no middleware. Its remark can still go into the transcript.
    toolRecord: now(({ toolCallId, message }) => withRemarks(toolCallId, "message", message)),

    reply: later(async ({ payload, kind, channel, sessionKey }, ctx) => {
      if (kind !== "final" || !payload.text) return;
      await caughtUp();
      const reply = await ask("reply_payload_sending", {}, { channel, sessionKey, ...ctx }, REPLY_MS);
      const isToOwner = shared.owners.has(`${channel}:${ctx.senderId}`) && !/:(group|channel):/.test(sessionKey);
      const footer = [reply.footer, isToOwner && takeFailure()].filter(Boolean).join("\n");
      return footer ? { payload: { ...payload, text: `${payload.text}\n\n${footer}` } } : undefined;
    }),

    command: (name) => async (ctx) => {
      const answer = later(async () => {
        await caughtUp();
        const event = { name, workspaces: workspaces(ctx.agentId), talk: remember(undefined, ctx) };
        return ask("command", event, ctx, COMMAND_MS);
      });
      const reply = await answer();
      return reply?.result ?? { text: reply?.systemMessage ?? NO_ANSWER };
    },
  };
}

export default {
  id: "correction-memory",
  register(api) {
    const handlers = bridge(api);
    api.on("message_received", handlers.received);
    api.on("before_message_write", handlers.written);
    api.on("before_prompt_build", handlers.prompt);
    api.on("before_tool_call", handlers.tool);
    api.on("after_tool_call", handlers.toolEnded);
    api.on("before_agent_finalize", handlers.finalize);
    api.on("tool_result_persist", handlers.toolRecord);
    api.on("reply_payload_sending", handlers.reply);
    api.registerAgentToolResultMiddleware?.(handlers.toolResult, { runtimes: ["openclaw"] });
    for (const [name, description] of Object.entries(COMMANDS)) {
      // With this scope, the host refuses everyone but the owner.
      const requiredScopes = ["operator.admin"];
      api.registerCommand({ name, description, acceptsArgs: true, requiredScopes, handler: handlers.command(name) });
    }
  },
};
