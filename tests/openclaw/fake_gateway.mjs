// Loads the bridge with a stand-in for OpenClaw's plugin API, makes the calls on stdin, and prints their results.
import { readFileSync } from "node:fs";
import plugin from "../../hooks/openclaw.js";

const { rootDir, workspace, sessions, calls } = JSON.parse(readFileSync(0, "utf8"));
const handlers = {};
const warnings = [];
plugin.register({
  rootDir,
  config: {},
  logger: { warn: (text) => warnings.push(text) },
  runtime: {
    agent: {
      resolveAgentWorkspaceDir: () => workspace,
      session: { getSessionEntry: ({ sessionKey }) => sessions[sessionKey] },
    },
  },
  on: (hook, handler) => (handlers[hook] = handler),
  registerAgentToolResultMiddleware: (handler) => (handlers.tool_result = handler),
  registerCommand: ({ name, handler }) => (handlers[name] = (_event, ctx) => handler(ctx)),
});

const results = [];
for (const { hook, event, ctx } of calls) results.push((await handlers[hook](event, ctx)) ?? null);
console.log(JSON.stringify({ results, warnings }));
