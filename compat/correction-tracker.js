// correction-tracker's four functions, answered by correction-memory. Synchronous CommonJS.
// The installer puts this in <workspace>/lib/. Run it with `node` to check that it works.
"use strict";

const { spawnSync } = require("child_process");
const fs = require("fs");
const os = require("os");
const path = require("path");

const STATE = path.join(os.homedir(), ".local", "share", "correction-memory");
const TIMEOUT_MS = 120000; // The first call may wait for the Python packages to be installed.

function recorded(file) {
  return fs.existsSync(file) ? fs.readFileSync(file, "utf8").replace(/[\r\n]+$/, "") : "";
}

// Beside this file once installed, above it in a checkout, or else wherever the installer put it.
function findBundle() {
  const workspace = recorded(path.join(STATE, "workspace"));
  const bundle = [
    path.join(__dirname, "correction-memory"),
    path.dirname(__dirname),
    workspace && path.join(workspace, "lib", "correction-memory"),
    recorded(path.join(STATE, "plugin-root")),
  ].find((folder) => folder && fs.existsSync(path.join(folder, "correction_memory", "api.py")));
  if (!bundle) throw new Error("correction-memory is not installed; run its install.sh.");
  return bundle;
}

function launcher(bundle) {
  if (fs.existsSync("/bin/sh")) return ["/bin/sh", path.join(bundle, "hooks", "launch.sh")];
  const python = recorded(path.join(bundle, ".python")) || recorded(path.join(STATE, "python")) || "python";
  return [python, "-I", "-S", path.join(bundle, "hooks", "entry.py")];
}

// A text that was cut in the middle of an emoji is not valid Unicode until it has been through a Buffer.
const wellFormed = (_, value) => (typeof value === "string" ? Buffer.from(value).toString() : value);

function call(name, parameters) {
  const [program, ...rest] = launcher(findBundle());
  const run = spawnSync(program, [...rest, "cli", "tracker", name], {
    input: JSON.stringify(parameters, wellFormed),
    encoding: "utf8",
    timeout: TIMEOUT_MS,
    maxBuffer: 1 << 26,
    windowsHide: true,
  });
  if (run.status === 0) return JSON.parse(run.stdout);
  const cause = run.error ? run.error.message : `exit status ${run.status}`;
  throw new Error((run.stderr || "").trim() || `correction-memory failed (${cause}); run its doctor command.`);
}

/** Stores an approved rule and returns its record. Throws if it was not stored. */
function logCorrection(agentType, issue, correction, workspaceRoot, options) {
  const channel = options && options.session_channel;
  return call("log", {
    agent_type: agentType,
    issue: issue || "",
    correction,
    workspace_root: workspaceRoot,
    session_channel: channel ? String(channel) : undefined,
  });
}

/** That agent's live rules, newest first. */
function getCorrections(agentType, workspaceRoot, limit) {
  const most = limit === Infinity ? Number.MAX_SAFE_INTEGER : (limit ?? undefined);
  return call("get", { agent_type: agentType, workspace_root: workspaceRoot, limit: most });
}

/** The text to put before that agent's task, or "". A failure is a warning, so that the spawn goes ahead. */
function buildCorrectionPreamble(agentType, workspaceRoot) {
  try {
    return call("preamble", { agent_type: agentType, workspace_root: workspaceRoot });
  } catch (error) {
    process.emitWarning(error.message);
    return "";
  }
}

/** Adds one to the `applied_count` of the rule with this `ts`. False if there is none. */
function markApplied(agentType, ts, workspaceRoot) {
  return call("mark", { agent_type: agentType, ts, workspace_root: workspaceRoot });
}

// In a scratch workspace, so that the user's own rules are left alone.
function selfCheck() {
  const scratch = fs.mkdtempSync(path.join(os.tmpdir(), "correction-tracker-"));
  try {
    const { ts, correction } = logCorrection("CoderAgent", "Used var", "Use const", scratch);
    const works =
      markApplied("CoderAgent", ts, scratch) &&
      getCorrections("CoderAgent", scratch)[0].applied_count === 1 &&
      buildCorrectionPreamble("CoderAgent", scratch).includes(correction);
    if (!works) throw new Error("a logged rule did not come back; run `correction-memory doctor`.");
    console.log("correction-tracker: OK. Logged, marked, read and rendered a rule in a scratch workspace.");
  } catch (error) {
    console.error(`correction-tracker: ${error.message}`);
    process.exitCode = 1;
  } finally {
    fs.rmSync(scratch, { recursive: true, force: true });
  }
}

module.exports = { logCorrection, getCorrections, buildCorrectionPreamble, markApplied };

if (require.main === module) selfCheck();
