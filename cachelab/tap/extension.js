// cachelab tap for Pi. `cachelab tap install` writes this file and `cachelab tap uninstall` removes it.
//
// It only passes events to one cachelab process and shows what comes back. No handler waits, throws or returns a
// value, so no request depends on it.
import { spawn } from "node:child_process";
import { createInterface } from "node:readline";

const PYTHON = "python";
const MAX_BACKLOG = 16 << 20;
const STOPPED = "cachelab: the tap has stopped; /reload starts it, `cachelab tap install` repairs it";

const quietly = (action) => (event, ctx) => {
  try {
    action(event, ctx);
  } catch {}
};

// The history stays in Pi: of its messages, only the roles are passed on.
function withoutHistory(payload) {
  const trim = (item) => (item?.role === "system" || item?.role === "developer" ? item : { role: item?.role });
  const roles = (items) => (Array.isArray(items) ? items.map(trim) : typeof items === "string" ? "" : items);
  const { system, instructions, tools, messages, input } = payload;
  return { system, instructions, tools, messages: roles(messages), input: roles(input) };
}

export default function (pi) {
  let child;
  let enabled = true;
  let deltas = new Set();

  function send(type, fields) {
    if (child?.stdin.writableLength > MAX_BACKLOG) child.kill("SIGKILL");
    else child?.stdin.write(`${JSON.stringify({ type, time: Date.now(), ...fields })}\n`);
  }

  function show(reply, ctx) {
    const paint = ([text, tone]) => (ctx.mode === "tui" && !process.env.NO_COLOR ? ctx.ui.theme.fg(tone, text) : text);
    if (reply.notice) ctx.ui.notify(reply.notice, "info");
    if (reply.footer) ctx.ui.setStatus("cachelab", reply.footer.map(paint).join(" ") || undefined);
  }

  const on = (name, action) => pi.on(name, quietly(action));

  on("session_start", (_, ctx) => {
    child?.stdin.end();
    // -P keeps the project's own files off Python's import path.
    const own = spawn(PYTHON, ["-P", "-m", "cachelab.live.tap"], { stdio: ["pipe", "pipe", "ignore"], windowsHide: true });
    const stopped = quietly(() => {
      if (child !== own) return;
      child = undefined;
      show({ footer: [[STOPPED, "dim"]] }, ctx);
    });
    [child, enabled] = [own, true];
    own.on("error", stopped).on("exit", stopped).unref();
    for (const pipe of [own.stdin, own.stdout]) pipe.on("error", stopped).unref?.();
    createInterface({ input: own.stdout })
      .on("line", quietly((line) => child === own && show(JSON.parse(line), ctx)))
      .on("error", stopped);
    send("run", { session: ctx.sessionManager.getSessionId(), file: ctx.sessionManager.getSessionFile() });
  });

  on("session_shutdown", () => {
    const own = child;
    child = undefined;
    own?.stdin.end();
    setTimeout(() => own?.stdin.destroy(), 500).unref(); // A process that no longer reads must not keep Pi open.
  });

  on("before_provider_request", (event, ctx) => {
    if (!child || !enabled) return;
    const { provider, api, id, baseUrl, contextWindow } = ctx.model ?? {};
    const payload = withoutHistory(event.payload);
    send("request", { payload, provider, api, model: id, endpoint: baseUrl, context_window: contextWindow });
  });

  on("after_provider_response", (event) => send("http", { status: event.status }));

  on("message_update", ({ assistantMessageEvent: { type } }) => {
    if (!type.endsWith("_delta") || deltas.has(type)) return;
    deltas.add(type);
    send("delta", { thinking: type === "thinking_delta" });
  });

  on("message_end", ({ message }) => {
    if (message.role !== "assistant") return;
    deltas = new Set();
    const { timestamp, provider, model, usage } = message;
    send("end", { start: timestamp, provider, model, reasoning: usage?.reasoning });
  });

  // By each of these, Pi has written to its log.
  for (const name of ["tool_execution_start", "turn_end", "agent_end", "session_compact", "session_tree"]) {
    on(name, () => send("written"));
  }

  pi.registerCommand("cachelab", {
    description: "Show cache statistics; or prefix, reset, enable, disable",
    handler: async (args, ctx) => {
      const word = args.trim();
      if (word === "enable" || word === "disable") enabled = word === "enable";
      if (child) send("command", { word });
      else ctx.ui.notify(STOPPED, "warning");
    },
  });
}
